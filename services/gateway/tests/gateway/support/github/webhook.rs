//! A signed delivery of one of GitHub's events.

use axum::http::{HeaderMap, HeaderName};
use ring::hmac;
use serde_json::Value;
use uuid::Uuid;

pub(crate) const WEBHOOK_SECRET: &str = "a-secret-for-webhooks";

#[derive(Clone)]
pub(crate) struct Webhook {
    pub(crate) headers: HeaderMap,
    pub(crate) body: String,
}

impl Webhook {
    /// Signs a payload, and gives it a new delivery id.
    pub(crate) fn new(event: &str, payload: &Value) -> Self {
        let body = payload.to_string();
        let key = hmac::Key::new(hmac::HMAC_SHA256, WEBHOOK_SECRET.as_bytes());
        let signature = hex::encode(hmac::sign(&key, body.as_bytes()));
        let headers = [
            ("content-type", "application/json"),
            ("x-github-event", event),
            ("x-github-delivery", &Uuid::new_v4().to_string()),
            ("x-hub-signature-256", &format!("sha256={signature}")),
        ];
        let headers = headers.map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap()));
        Self { headers: HeaderMap::from_iter(headers), body }
    }
}
