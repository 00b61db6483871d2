//! Verifies and reads GitHub's webhooks.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::github_like::webhook::{Comment, Issue, pull_request_path};
use crate::json::{self, JsonError, Lenient};
use crate::webhook_spec::{Event, WebhookRequest, WebhookSpec, is_own_comment, is_valid_signature};

pub(super) const SPEC: WebhookSpec = WebhookSpec { delivery_id_header: "x-github-delivery", is_authentic, parse_event };

/// The fields that decide whether to act on a delivery.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Trigger {
    action: Lenient<String>,
    changes: Lenient<EditedFields>,
    issue: Lenient<Option<Issue>>,
    comment: Lenient<Comment>,
    review: Lenient<Comment>,
}

#[derive(Default, Deserialize)]
struct EditedFields {
    base: Option<IgnoredAny>,
    title: Option<IgnoredAny>,
}

impl Trigger {
    fn is_retargeted_or_retitled(&self) -> bool {
        self.changes.base.is_some() || self.changes.title.is_some()
    }

    fn is_about_plain_issue(&self) -> bool {
        self.issue.as_ref().is_some_and(|issue| !issue.is_pull_request())
    }
}

#[derive(Deserialize)]
struct InstallationEvent {
    installation: Installation,
}

#[derive(Deserialize)]
struct Installation {
    /// GitHub's description of its API allows null here.
    account: Option<InstallationAccount>,
}

/// A user or an organisation, which has a `login`, or an enterprise, which has a `slug`.
#[derive(Deserialize)]
struct InstallationAccount {
    login: Option<String>,
    slug: Option<String>,
}

/// GitHub signs the body as it is sent, even if that is a form.
fn is_authentic(request: &WebhookRequest<'_>, secret: &str) -> bool {
    let signature = request.header("x-hub-signature-256").trim_start_matches("sha256=");
    is_valid_signature(secret, request.body, signature)
}

fn parse_event(request: &WebhookRequest<'_>) -> Result<Event, JsonError> {
    let trigger: Trigger = json::parse_object(request.payload)?;
    let path = || pull_request_path(request.payload, trigger.issue.as_ref());
    Ok(match (request.header("x-github-event"), trigger.action.as_str()) {
        ("installation", "created") => Event::Installed(installed_account(request.payload)?),
        ("pull_request", "opened" | "reopened" | "synchronize" | "ready_for_review") => Event::Changed(path()?),
        ("pull_request", "edited") if trigger.is_retargeted_or_retitled() => Event::Changed(path()?),
        ("pull_request", "edited" | "labeled" | "unlabeled") => path().map_or(Event::Other, Event::Edited),
        ("pull_request", "closed") => Event::Discussed(path()?),
        ("pull_request", _) => Event::Other,
        _ if is_own_comment(&trigger.comment.body) || is_own_comment(&trigger.review.body) => Event::Other,
        ("issue_comment", _) if trigger.is_about_plain_issue() => Event::Other,
        ("issue_comment" | "pull_request_review" | "pull_request_review_comment" | "pull_request_review_thread", _) => {
            Event::Discussed(path()?)
        }
        // Any other event is a reason to look at a pull request's comments only if it names a pull request.
        _ => path().map_or(Event::Other, Event::Discussed),
    })
}

fn installed_account(payload: &[u8]) -> Result<String, JsonError> {
    let event: InstallationEvent = json::parse_object(payload)?;
    Ok(event.installation.account.and_then(|account| account.login.or(account.slug)).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::test_support::{parse_webhook, without};

    const PATH: &str = "acme/widgets/pulls/3";

    fn event(name: &str, payload: &Value) -> Result<Event, JsonError> {
        parse_webhook(&SPEC, &[("x-github-event", name)], payload)
    }

    /// Returns the event of a pull request whose author and fork have been deleted.
    fn pull_request(action: &str) -> Value {
        let repository = json!({"id": 1, "full_name": "acme/widgets", "owner": {"login": "acme"}, "topics": []});
        json!({
            "action": action,
            "number": 3,
            "pull_request": {
                "id": 279_147_437, "number": 3, "state": "open", "title": "Read", "body": null, "user": null,
                "draft": false, "labels": [{"name": "bug"}], "assignee": null, "merged_at": null,
                "head": {"ref": "work", "sha": "ec26c3e", "user": null, "repo": null},
                "base": {"ref": "main", "sha": "f95f852", "repo": repository},
            },
            "repository": repository,
            "installation": {"id": 5},
            "sender": {"login": "ghost", "type": "User"},
        })
    }

    fn general_comment(body: &str) -> Value {
        json!({
            "action": "created",
            "issue": {"number": 3, "body": null, "pull_request": {"merged_at": null}},
            "comment": {"id": 7, "body": body, "user": null},
            "repository": {"full_name": "acme/widgets"},
        })
    }

    #[test]
    fn a_new_head_or_target_is_a_change() {
        for action in ["opened", "reopened", "synchronize", "ready_for_review"] {
            assert_eq!(event("pull_request", &pull_request(action)), Ok(Event::Changed(PATH.into())), "{action}");
        }
        let mut edit = pull_request("edited");
        edit["changes"] = json!({"base": {"ref": {"from": "old"}}});
        assert_eq!(event("pull_request", &edit), Ok(Event::Changed(PATH.into())));
        edit["changes"] = json!({"body": {"from": ""}});
        assert_eq!(event("pull_request", &edit), Ok(Event::Edited(PATH.into())));
        assert_eq!(event("pull_request", &pull_request("unlabeled")), Ok(Event::Edited(PATH.into())));
    }

    #[test]
    fn comments_reviews_and_closing_are_discussion() {
        let mut review = pull_request("submitted");
        review["review"] = json!({"body": null, "state": "approved"});
        for (name, payload) in [
            ("issue_comment", general_comment("Why?")),
            ("pull_request_review", review),
            ("pull_request_review_thread", pull_request("resolved")),
            ("pull_request", pull_request("closed")),
            ("a_future_event", pull_request("created")),
        ] {
            assert_eq!(event(name, &payload), Ok(Event::Discussed(PATH.into())), "{name}");
        }
    }

    #[test]
    fn an_installation_names_its_account() {
        for account in [json!({"login": "acme"}), json!({"slug": "acme", "name": "Acme"})] {
            let payload = json!({"action": "created", "installation": {"id": 5, "account": account}});
            assert_eq!(event("installation", &payload), Ok(Event::Installed("acme".into())));
        }
    }

    #[test]
    fn a_missing_field_is_named() {
        for (name, payload, field) in [
            ("pull_request", pull_request("opened"), "pull_request.number"),
            ("pull_request", pull_request("closed"), "repository.full_name"),
            ("pull_request_review_comment", pull_request("created"), "pull_request"),
            ("issue_comment", general_comment("Why?"), "issue.number"),
            ("installation", pull_request("created"), "installation"),
        ] {
            assert_eq!(event(name, &without(payload, field)), Err(JsonError::MissingField(field.into())));
        }
    }

    #[test]
    fn what_is_not_acted_on_is_ignored_whatever_its_shape() {
        for (name, payload) in [
            ("issue_comment", general_comment("Done.\n<!-- precedent -->")),
            ("issue_comment", json!({"action": "created", "issue": {"number": 3}})),
            ("pull_request", json!({"action": "labeled", "pull_request": {"number": 3}})),
            ("pull_request", json!({"action": "labeled", "pull_request": 3, "changes": "none"})),
            ("ping", json!({"zen": "Yes."})),
            ("push", json!({"action": {}, "issue": "x", "comment": [1, 2], "review": 5, "repository": null})),
        ] {
            assert_eq!(event(name, &payload), Ok(Event::Other), "{payload}");
        }
    }
}
