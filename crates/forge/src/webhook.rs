//! Checking that a webhook is its forge's, and reading which pull request it is about.
//!
//! Nothing else is taken from it. Whoever acts on one asks the forge how things stand, so order and repeats do not matter.

use precedent_history::OWN_MARK;
use precedent_platform::grpc::bearer::digest;
use reqwest::header::HeaderMap;
use ring::hmac;
use serde_json::Value;

use crate::answer::header;
pub use crate::compat::webhook::*;
use crate::row::{number, text};
use crate::{ForgeKind, Forges};

/// GitHub sends none that is larger.
pub const MAX_BYTES: usize = 25 << 20;

#[derive(Debug, PartialEq, Eq)]
pub struct Delivery {
    /// The same for a redelivery.
    pub id: String,
    pub event: Event,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    /// The pull request at this address may have something new to review.
    Changed(String),
    /// People have commented, reacted or resolved there, or have closed it.
    Discussed(String),
    /// The app has been installed for this account.
    Installed(String),
    Other,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WebhookError {
    #[error("this gateway has no `{}.webhook_secret`", .0.name())]
    NotConfigured(ForgeKind),
    #[error("the signature or token does not fit `{}.webhook_secret`", .0.name())]
    BadSignature(ForgeKind),
    #[error("the body is not this forge's JSON: {0}")]
    InvalidPayload(String),
}

impl Forges {
    pub fn receive_webhook(&self, kind: ForgeKind, headers: &HeaderMap, body: &[u8]) -> Result<Delivery, WebhookError> {
        let site = self.site(kind).and_then(|site| Some((&site.url, site.webhook_secret.as_ref()?.expose())));
        let (url, secret) = site.ok_or(WebhookError::NotConfigured(kind))?;
        let get = |name| header(headers, name).unwrap_or_default();
        let is_form = get("content-type").starts_with("application/x-www-form-urlencoded");
        let field = is_form.then(|| url::form_urlencoded::parse(body).find(|it| it.0 == "payload")).flatten();
        let payload = field.as_ref().map_or(body, |it| it.1.as_bytes());
        let signs = |signature: &str, signed| {
            let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
            hex::decode(signature).is_ok_and(|tag| hmac::verify(&key, signed, &tag).is_ok())
        };
        let (is_genuine, id) = match kind {
            ForgeKind::GitHub => {
                (signs(get("x-hub-signature-256").trim_start_matches("sha256="), body), "x-github-delivery")
            }
            ForgeKind::GitLab => (digest(get("x-gitlab-token")) == digest(secret), "idempotency-key"),
            ForgeKind::Gitea => (signs(get("x-gitea-signature"), payload), "x-gitea-delivery"),
        };
        is_genuine.then_some(()).ok_or(WebhookError::BadSignature(kind))?;
        let row =
            crate::payload::read(payload).ok_or(WebhookError::InvalidPayload("it is not an object".to_owned()))?;
        let event = match kind {
            ForgeKind::GitHub => github_or_gitea(get("x-github-event"), &row),
            ForgeKind::GitLab => gitlab(&row),
            ForgeKind::Gitea => github_or_gitea(get("x-gitea-event"), &row),
        };
        // The host is the configured one, whatever the payload says.
        let page = |part: &str| format!("{url}/{part}");
        let event = match event {
            Event::Changed(part) => Event::Changed(page(&part)),
            Event::Discussed(part) => Event::Discussed(page(&part)),
            other => other,
        };
        let identity = Some(get(id).as_bytes()).filter(|it| !it.is_empty()).unwrap_or(payload);
        Ok(Delivery { id: hex::encode(ring::digest::digest(&ring::digest::SHA256, identity)), event })
    }
}

// From here on, a field is there only if `payload` keeps it.

fn is_ours(body: &Value) -> bool {
    text(body).lines().any(|line| line.starts_with(OWN_MARK))
}

fn github_or_gitea(event: &str, row: &Value) -> Event {
    let pull = if row["issue"]["pull_request"].is_object() { &row["issue"] } else { &row["pull_request"] };
    let page = format!("{}/pulls/{}", text(&row["repository"]["full_name"]), number(&pull["number"]));
    // On Gitea, a draft is known by its title.
    let is_retargeted_or_retitled = ["base", "ref", "title"].iter().any(|it| row["changes"][it].is_object());
    match (event, row["action"].as_str().unwrap_or_default()) {
        ("installation", "created") => Event::Installed(text(&row["installation"]["account"]["login"])),
        _ if number(&pull["number"]) == 0 => Event::Other,
        ("pull_request", "opened" | "reopened" | "synchronize" | "synchronized" | "ready_for_review") => {
            Event::Changed(page)
        }
        ("pull_request", "edited") if is_retargeted_or_retitled => Event::Changed(page),
        ("pull_request", "closed") => Event::Discussed(page),
        ("pull_request", _) => Event::Other,
        _ if [&row["comment"]["body"], &row["review"]["body"], &row["review"]["content"]].into_iter().any(is_ours) => {
            Event::Other
        }
        _ => Event::Discussed(page),
    }
}

fn gitlab(row: &Value) -> Event {
    let (about, kind) = (&row["object_attributes"], text(&row["object_kind"]));
    let iid = number(if kind == "merge_request" { &about["iid"] } else { &row["merge_request"]["iid"] });
    let page = format!("{}/-/merge_requests/{iid}", text(&row["project"]["path_with_namespace"]));
    let has_news = about["oldrev"].is_string()
        || ["draft", "title", "target_branch"].iter().any(|it| row["changes"][it].is_object());
    match (kind.as_str(), about["action"].as_str().unwrap_or_default()) {
        _ if iid == 0 => Event::Other,
        ("merge_request", "open" | "reopen") => Event::Changed(page),
        ("merge_request", "update") if has_news => Event::Changed(page),
        ("note", _) if is_ours(&about["note"]) => Event::Other,
        // Resolving the last thread is an update.
        ("merge_request", "update" | "close" | "merge") | ("note" | "emoji", _) => Event::Discussed(page),
        _ => Event::Other,
    }
}

#[cfg(test)]
mod tests {
    use precedent_platform::settings::Sources;
    use serde_json::json;

    use super::*;

    fn receive(kind: ForgeKind, headers: &[(&'static str, &str)], body: &str) -> Result<Event, WebhookError> {
        let flags = [("gitea.url", "https://example.com/git"), ("gitea.token", "t"), ("gitea.webhook_secret", "s")];
        let flags = flags.into_iter().chain([("github.token", "t"), ("github.webhook_secret", "s")]);
        let settings = Sources { flags: flags.map(|it| (it.0, it.1.to_owned())).collect(), ..Sources::default() };
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        Ok(Forges::configured(&settings.load().unwrap())
            .unwrap()
            .receive_webhook(kind, &headers, body.as_bytes())?
            .event)
    }

    #[test]
    fn a_form_is_signed_as_json_by_gitea_and_whole_by_github() {
        let repository = json!({"full_name": "a/b", "html_url": "https://elsewhere.invalid/a/b"});
        let json = json!({"action": "opened", "pull_request": {"number": 3}, "repository": repository}).to_string();
        let form = url::form_urlencoded::Serializer::new(String::new()).append_pair("payload", &json).finish();
        let check = |kind, signed: &str| {
            let signature = hex::encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, b"s"), signed.as_bytes()));
            let headers = [
                ("content-type", "application/x-www-form-urlencoded"),
                ("x-gitea-event", "pull_request"),
                ("x-github-event", "pull_request"),
                ("x-gitea-signature", &signature),
                ("x-hub-signature-256", &format!("sha256={signature}")),
            ];
            receive(kind, &headers, &form)
        };
        assert_eq!(check(ForgeKind::Gitea, &json), Ok(Event::Changed("https://example.com/git/a/b/pulls/3".into())));
        assert_eq!(check(ForgeKind::GitHub, &form), Ok(Event::Changed("https://github.com/a/b/pulls/3".into())));
        assert_eq!(check(ForgeKind::GitHub, &json), Err(WebhookError::BadSignature(ForgeKind::GitHub)));
        assert_eq!(
            receive(ForgeKind::Gitea, &[("x-gitea-signature", "")], &json),
            Err(WebhookError::BadSignature(ForgeKind::Gitea))
        );
        assert_eq!(
            receive(ForgeKind::GitLab, &[("x-gitlab-token", "")], &json),
            Err(WebhookError::NotConfigured(ForgeKind::GitLab))
        );
    }

    #[test]
    fn an_issue_a_label_and_our_own_comment_are_nothing_to_act_on() {
        let on_pull =
            |body| json!({"action": "created", "issue": {"number": 3, "pull_request": {}}, "comment": {"body": body}});
        assert!(matches!(github_or_gitea("issue_comment", &on_pull("Why?")), Event::Discussed(_)));
        for (event, row) in [
            ("issue_comment", on_pull("Done.\n<!-- precedent -->")),
            ("issue_comment", json!({"action": "created", "issue": {"number": 3}})),
            ("pull_request", json!({"action": "labeled", "pull_request": {"number": 3}})),
        ] {
            assert_eq!(github_or_gitea(event, &row), Event::Other, "{row}");
        }
    }
}
