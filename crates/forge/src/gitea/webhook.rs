//! Verifies and reads Gitea's webhooks.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::github_like::webhook::{Comment, Issue, pull_request_path};
use crate::json::{self, JsonError, Lenient};
use crate::webhook_spec::{Event, WebhookRequest, WebhookSpec, is_own_comment, is_valid_signature};

pub(super) const SPEC: WebhookSpec = WebhookSpec { delivery_id_header: "x-gitea-delivery", is_authentic, parse_event };

/// The fields that decide whether to act on a delivery.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Trigger {
    action: Lenient<String>,
    comment: Lenient<Comment>,
    review: Lenient<Review>,
    issue: Lenient<Option<Issue>>,
    changes: Lenient<EditedFields>,
}

#[derive(Default, Deserialize)]
struct Review {
    content: String,
}

#[derive(Default, Deserialize)]
struct EditedFields {
    #[serde(rename = "ref")]
    target_branch: Option<IgnoredAny>,
    /// The title matters because Gitea knows a draft by it.
    title: Option<IgnoredAny>,
}

/// Gitea signs the JSON, even if it sends that in a form.
fn is_authentic(request: &WebhookRequest<'_>, secret: &str) -> bool {
    is_valid_signature(secret, request.payload, request.header("x-gitea-signature"))
}

fn parse_event(request: &WebhookRequest<'_>) -> Result<Event, JsonError> {
    let Trigger { action, comment, review, issue, changes } = json::parse_object(request.payload)?;
    let is_retargeted_or_retitled = changes.target_branch.is_some() || changes.title.is_some();
    let is_about_plain_issue = issue.as_ref().is_some_and(|issue| !issue.is_pull_request());
    let path = || pull_request_path(request.payload, issue.as_ref());
    Ok(match (request.header("x-gitea-event"), action.as_str()) {
        ("pull_request", "opened" | "reopened" | "synchronized") => Event::Changed(path()?),
        ("pull_request", "edited") if is_retargeted_or_retitled => Event::Changed(path()?),
        ("pull_request", "edited" | "label_updated" | "label_cleared") => path().map_or(Event::Other, Event::Edited),
        ("pull_request", "closed") => Event::Discussed(path()?),
        ("pull_request", _) => Event::Other,
        _ if is_own_comment(&comment.body) || is_own_comment(&review.content) => Event::Other,
        ("issue_comment", _) if is_about_plain_issue => Event::Other,
        // The last three are a review without a verdict, an approval, and a request for changes.
        ("issue_comment" | "pull_request_comment" | "pull_request_approved" | "pull_request_rejected", _) => {
            Event::Discussed(path()?)
        }
        // Any other event is a reason to look at a pull request's comments only if it names a pull request.
        _ => path().map_or(Event::Other, Event::Discussed),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::test_support::{parse_webhook, without};

    const PATH: &str = "author/gadgets/pulls/4";

    fn event(name: &str, payload: &Value) -> Result<Event, JsonError> {
        parse_webhook(&SPEC, &[("x-gitea-event", name)], payload)
    }

    fn pull_request(action: &str, review: Value) -> Value {
        json!({
            "action": action, "number": 4, "commit_id": "", "requested_reviewer": null, "review": review,
            "pull_request": {
                "id": 12, "number": 4, "title": "WIP: Read", "body": "", "labels": [], "milestone": null,
                "assignees": null, "requested_reviewers": [null], "user": {"id": -1, "login": "Ghost"},
                "head": {"ref": "refs/pull/4/head", "sha": "ec26c3e", "repo_id": -1, "repo": null},
            },
            "repository": {"id": 2, "full_name": "author/gadgets", "parent": null, "topics": null},
            "sender": {"id": 1, "login": "author"},
        })
    }

    fn general_comment(pull_request: Value) -> Value {
        json!({
            "action": "created", "is_pull": !pull_request.is_null(),
            "issue": {"number": 4, "assignees": null, "pull_request": pull_request},
            "comment": {"id": 9, "body": "Why?", "assets": []},
            "repository": {"full_name": "author/gadgets"},
        })
    }

    #[test]
    fn a_push_a_new_title_or_a_new_target_is_a_change() {
        let changed = Ok(Event::Changed(PATH.into()));
        assert_eq!(event("pull_request", &pull_request("synchronized", Value::Null)), changed);
        for field in ["title", "ref"] {
            let mut edit = pull_request("edited", Value::Null);
            edit["changes"] = json!({field: {"from": "before"}});
            assert_eq!(event("pull_request", &edit), changed, "{field}");
        }
    }

    #[test]
    fn comments_and_reviews_are_discussion() {
        let discussed = Ok(Event::Discussed(PATH.into()));
        assert_eq!(event("issue_comment", &general_comment(json!({"merged": false}))), discussed);
        let review = pull_request("reviewed", json!({"type": "pull_request_review_comment", "content": ""}));
        assert_eq!(event("pull_request_comment", &review), discussed);
    }

    #[test]
    fn a_missing_field_is_named() {
        let payload = without(pull_request("opened", Value::Null), "repository.full_name");
        assert_eq!(event("pull_request", &payload), Err(JsonError::MissingField("repository.full_name".into())));
    }

    #[test]
    fn what_is_not_acted_on_is_ignored_whatever_its_shape() {
        for (name, payload) in [
            ("issue_comment", general_comment(Value::Null)),
            ("pull_request_comment", pull_request("reviewed", json!({"content": "<!-- precedent -->"}))),
            ("pull_request", json!({"action": "label_updated"})),
            ("wiki", json!({"action": "edited", "page": "Home", "comment": "Fix a typo"})),
        ] {
            assert_eq!(event(name, &payload), Ok(Event::Other), "{payload}");
        }
    }
}
