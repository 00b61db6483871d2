//! Verifies that a webhook comes from its forge, and reads which pull request it is about.
//!
//! Nothing else is taken from a webhook, and not even the host in its links. Whoever acts on one asks the forge for the
//! present state, so the order of deliveries and their repetition do not matter.

use std::borrow::Cow;

use reqwest::header::HeaderMap;
use ring::digest::{SHA256, digest};

use crate::api::header;
pub use crate::compat::webhook::*;
use crate::forges::Forges;
use crate::kind::ForgeKind;
pub use crate::webhook_spec::Event;
use crate::webhook_spec::WebhookRequest;

/// The size of the largest body to accept. GitHub sends none that is larger.
pub const MAX_BYTES: usize = 25 << 20;

/// A webhook that has been verified and read.
#[derive(Debug, PartialEq, Eq)]
pub struct Delivery {
    /// A hash that stays the same when the forge repeats the delivery.
    pub id: String,
    pub event: Event,
}

/// The reason why a webhook is not accepted.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WebhookError {
    /// The settings have no secret for this forge.
    #[error("this gateway has no `{}.webhook_secret`", .0.name())]
    NotConfigured(ForgeKind),
    /// The sender has not proved that it knows the secret.
    #[error("the signature or token does not fit `{}.webhook_secret`", .0.name())]
    BadSignature(ForgeKind),
    /// The body is no JSON object, or lacks a field that its event needs. The text says which, and quotes no value.
    #[error("the body is not this forge's JSON: {0}")]
    InvalidPayload(String),
}

impl Forges {
    /// Verifies and reads a webhook from the forge of this kind. The payload is parsed only if it is authentic.
    pub fn receive_webhook(&self, kind: ForgeKind, headers: &HeaderMap, body: &[u8]) -> Result<Delivery, WebhookError> {
        let site = self.site(kind).ok_or(WebhookError::NotConfigured(kind))?;
        let secret = site.webhook_secret.as_ref().ok_or(WebhookError::NotConfigured(kind))?;
        let spec = &site.spec.webhook;

        let form_payload = form_payload(headers, body);
        let payload = form_payload.as_deref().map_or(body, str::as_bytes);
        let request = WebhookRequest { headers, body, payload };
        if !(spec.is_authentic)(&request, secret.expose()) {
            return Err(WebhookError::BadSignature(kind));
        }

        let event = (spec.parse_event)(&request).map_err(|error| WebhookError::InvalidPayload(error.to_string()))?;
        let event = match event {
            Event::Changed(path) => Event::Changed(format!("{}/{path}", site.url)),
            Event::Edited(path) => Event::Edited(format!("{}/{path}", site.url)),
            Event::Discussed(path) => Event::Discussed(format!("{}/{path}", site.url)),
            Event::Installed(_) | Event::Other => event,
        };

        // An older GitLab sends no id, and its deliveries are told apart by their content.
        let delivery_id = request.header(spec.delivery_id_header);
        let identity = if delivery_id.is_empty() { payload } else { delivery_id.as_bytes() };
        Ok(Delivery { id: hex::encode(digest(&SHA256, identity)), event })
    }
}

/// Returns the `payload` field, if the body is a form.
fn form_payload<'a>(headers: &HeaderMap, body: &'a [u8]) -> Option<Cow<'a, str>> {
    if !header(headers, "content-type")?.starts_with("application/x-www-form-urlencoded") {
        return None;
    }
    url::form_urlencoded::parse(body).find(|(name, _)| name == "payload").map(|(_, value)| value)
}

#[cfg(test)]
mod tests {
    use ring::hmac;
    use serde_json::json;

    use super::*;
    use crate::test_support::{headers, settings};

    const SECRET: &str = "s";

    fn receive(kind: ForgeKind, pairs: &[(&str, &str)], body: &str) -> Result<Event, WebhookError> {
        let settings = settings(&[
            ("gitea.url", "https://example.com/git"),
            ("gitea.token", "t"),
            ("gitea.webhook_secret", SECRET),
            ("github.token", "t"),
            ("github.webhook_secret", SECRET),
        ]);
        let forges = Forges::configured(&settings).unwrap();
        Ok(forges.receive_webhook(kind, &headers(pairs), body.as_bytes())?.event)
    }

    /// Receives a `pull_request` event with the signature of `signed_text`.
    fn receive_signed(
        kind: ForgeKind,
        content_type: &str,
        body: &str,
        signed_text: &str,
    ) -> Result<Event, WebhookError> {
        let key = hmac::Key::new(hmac::HMAC_SHA256, SECRET.as_bytes());
        let signature = hex::encode(hmac::sign(&key, signed_text.as_bytes()));
        let pairs = [
            ("content-type", content_type),
            ("x-gitea-event", "pull_request"),
            ("x-github-event", "pull_request"),
            ("x-gitea-signature", &signature),
            ("x-hub-signature-256", &format!("sha256={signature}")),
        ];
        receive(kind, &pairs, body)
    }

    #[test]
    fn a_form_is_signed_as_json_by_gitea_and_whole_by_github() {
        let repository = json!({"full_name": "a/b", "html_url": "https://elsewhere.invalid/a/b"});
        let json = json!({"action": "opened", "pull_request": {"number": 3}, "repository": repository}).to_string();
        let form = url::form_urlencoded::Serializer::new(String::new()).append_pair("payload", &json).finish();
        let check = |kind, signed_text| receive_signed(kind, "application/x-www-form-urlencoded", &form, signed_text);

        assert_eq!(check(ForgeKind::Gitea, &json), Ok(Event::Changed("https://example.com/git/a/b/pulls/3".into())));
        assert_eq!(check(ForgeKind::GitHub, &form), Ok(Event::Changed("https://github.com/a/b/pulls/3".into())));
        assert_eq!(check(ForgeKind::GitHub, &json), Err(WebhookError::BadSignature(ForgeKind::GitHub)));
    }

    #[test]
    fn an_empty_signature_or_token_is_refused() {
        let unsigned = receive(ForgeKind::Gitea, &[("x-gitea-signature", "")], "{}");
        assert_eq!(unsigned, Err(WebhookError::BadSignature(ForgeKind::Gitea)));
        let without_secret = receive(ForgeKind::GitLab, &[("x-gitlab-token", "")], "{}");
        assert_eq!(without_secret, Err(WebhookError::NotConfigured(ForgeKind::GitLab)));
    }

    #[test]
    fn an_invalid_payload_is_refused_with_its_cause() {
        for (body, cause) in [
            (r#"{"action": "opened", "pull_request": {"number": 3}}"#, "it has no `repository`"),
            ("[]", "it has the wrong shape"),
            ("{", "it is not valid JSON"),
        ] {
            let error = receive_signed(ForgeKind::GitHub, "application/json", body, body).unwrap_err();
            assert_eq!(error.to_string(), format!("the body is not this forge's JSON: {cause}"));
        }
    }
}
