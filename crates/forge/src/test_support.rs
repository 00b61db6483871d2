//! Helpers for this crate's tests, and a stand-in for a forge's API.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{Method, StatusCode, Uri};
use parking_lot::Mutex;
use precedent_settings::{Settings, Sources};
use reqwest::header::HeaderMap;
use serde_json::Value;
use tokio::time::Instant;

use crate::forges::Forges;
use crate::json::JsonError;
use crate::kind::ForgeKind;
use crate::project::Project;
use crate::webhook_spec::{Event, WebhookRequest, WebhookSpec};

pub(crate) fn settings(pairs: &[(&'static str, &str)]) -> Settings {
    let flags = pairs.iter().map(|&(key, value)| (key, value.to_owned())).collect();
    Sources { flags, ..Sources::default() }.load().unwrap()
}

pub(crate) fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
    pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}

pub(crate) fn parse_webhook(spec: &WebhookSpec, pairs: &[(&str, &str)], payload: &Value) -> Result<Event, JsonError> {
    let body = payload.to_string().into_bytes();
    (spec.parse_event)(&WebhookRequest { headers: &headers(pairs), body: &body, payload: &body })
}

/// Returns `json` without the field at a dotted `path`.
pub(crate) fn without(mut json: Value, path: &str) -> Value {
    let mut keys = path.split('.');
    let field = keys.next_back().unwrap();
    let parent = keys.fold(&mut json, |object, key| &mut object[key]);
    parent.as_object_mut().unwrap().remove(field).unwrap();
    json
}

/// A forge on a local port that has the repository `acme/widgets`.
pub(crate) struct StandIn {
    pub(crate) project: Project,
    posted: Arc<Mutex<Vec<Value>>>,
}

impl StandIn {
    /// Serves each answer to the requests whose path ends with its key, and 404 to all others.
    pub(crate) async fn start(kind: ForgeKind, answers: Vec<(&'static str, Value)>) -> Self {
        let posted = Arc::new(Mutex::new(Vec::new()));
        let log = posted.clone();
        let answer = move |method: Method, uri: Uri, body: String| {
            if method == Method::POST {
                log.lock().push(serde_json::from_str(&body).unwrap());
            }
            let found = answers.iter().find(|(ending, _)| uri.path().ends_with(ending));
            std::future::ready(found.map(|(_, json)| json.to_string()).ok_or(StatusCode::NOT_FOUND))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());

        let key = format!("{}.url", kind.name()).leak();
        let forges = Forges::configured(&settings(&[(key, &url)])).unwrap();
        let deadline = Instant::now() + Duration::from_secs(60);
        Self { project: forges.project(&format!("{url}/acme/widgets"), deadline).unwrap(), posted }
    }

    /// Returns the body of the last POST.
    pub(crate) fn last_posted(&self) -> Value {
        self.posted.lock().last().unwrap().clone()
    }
}
