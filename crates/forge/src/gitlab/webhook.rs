//! Verifies and reads GitLab's webhooks.

use std::num::NonZeroU32;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use precedent_settings::token_digest;
use ring::hmac;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::json::{self, JsonError, Lenient};
use crate::webhook_spec::{Event, WebhookRequest, WebhookSpec, is_own_comment};

pub(super) const SPEC: WebhookSpec = WebhookSpec { delivery_id_header: "idempotency-key", is_authentic, parse_event };

/// The fields that decide whether to act on a delivery.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Trigger {
    object_kind: Lenient<String>,
    object_attributes: Lenient<Attributes>,
    changes: Lenient<EditedFields>,
    /// A note or an emoji on an issue, a commit or a snippet has no merge request.
    merge_request: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct Attributes {
    /// The delivery that GitLab's "Test" button sends has no action.
    action: Option<String>,
    /// The previous head, which only the update for a push has.
    oldrev: Option<String>,
    /// The text of a note.
    note: Option<String>,
}

#[derive(Default, Deserialize)]
struct EditedFields {
    draft: Option<IgnoredAny>,
    title: Option<IgnoredAny>,
    target_branch: Option<IgnoredAny>,
    labels: Option<IgnoredAny>,
    description: Option<IgnoredAny>,
}

impl Trigger {
    fn may_need_review(&self) -> bool {
        let EditedFields { draft, title, target_branch, .. } = &*self.changes;
        self.object_attributes.oldrev.is_some() || draft.is_some() || title.is_some() || target_branch.is_some()
    }

    fn is_edit(&self) -> bool {
        self.changes.labels.is_some() || self.changes.description.is_some()
    }
}

#[derive(Deserialize)]
struct MergeRequestEvent {
    object_attributes: MergeRequest,
    project: Project,
}

/// The event of a note or an emoji on a merge request.
#[derive(Deserialize)]
struct CommentEvent {
    merge_request: MergeRequest,
    project: Project,
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: NonZeroU32,
}

#[derive(Deserialize)]
struct Project {
    path_with_namespace: String,
}

impl MergeRequest {
    fn path_in(&self, project: &Project) -> String {
        format!("{}/-/merge_requests/{}", project.path_with_namespace, self.iid)
    }
}

/// GitLab sends a secret token as it is. Hashes are compared, so that the time taken tells nothing about the secret.
fn is_authentic(request: &WebhookRequest<'_>, secret: &str) -> bool {
    token_digest(request.header("x-gitlab-token")) == token_digest(secret) || is_signed(request, secret)
}

/// Checks the signature that GitLab makes with a signing token, in the form of the Standard Webhooks specification.
fn is_signed(request: &WebhookRequest<'_>, secret: &str) -> bool {
    let key = secret.strip_prefix("whsec_").and_then(|key| BASE64_STANDARD.decode(key).ok());
    let Some(key) = key.filter(|key| !key.is_empty()) else { return false };
    let mut signer = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, &key));
    signer.update(format!("{}.{}.", request.header("webhook-id"), request.header("webhook-timestamp")).as_bytes());
    signer.update(request.body);
    let expected = token_digest(&format!("v1,{}", BASE64_STANDARD.encode(signer.sign())));
    request.header("webhook-signature").split(' ').any(|signature| token_digest(signature) == expected)
}

fn parse_event(request: &WebhookRequest<'_>) -> Result<Event, JsonError> {
    let payload = request.payload;
    let trigger: Trigger = json::parse_object(payload)?;
    let Attributes { action, note, .. } = &*trigger.object_attributes;
    Ok(match (trigger.object_kind.as_str(), action.as_deref()) {
        ("merge_request", Some("open" | "reopen")) => Event::Changed(merge_request_path(payload)?),
        ("merge_request", Some("update")) if trigger.may_need_review() => Event::Changed(merge_request_path(payload)?),
        ("merge_request", Some("update")) if trigger.is_edit() => Event::Edited(merge_request_path(payload)?),
        // Resolving the last thread is an update too.
        ("merge_request", Some("update" | "close" | "merge")) => Event::Discussed(merge_request_path(payload)?),
        ("note", _) if note.as_deref().is_some_and(is_own_comment) => Event::Other,
        ("note" | "emoji", _) if trigger.merge_request.is_some() => Event::Discussed(commented_path(payload)?),
        _ => Event::Other,
    })
}

fn merge_request_path(payload: &[u8]) -> Result<String, JsonError> {
    let event: MergeRequestEvent = json::parse_object(payload)?;
    Ok(event.object_attributes.path_in(&event.project))
}

fn commented_path(payload: &[u8]) -> Result<String, JsonError> {
    let event: CommentEvent = json::parse_object(payload)?;
    Ok(event.merge_request.path_in(&event.project))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::test_support::{headers, parse_webhook, without};

    const PATH: &str = "acme/tools/widgets/-/merge_requests/5";

    fn event(payload: &Value) -> Result<Event, JsonError> {
        parse_webhook(&SPEC, &[], payload)
    }

    fn merge_request(action: &str, changes: Value) -> Value {
        json!({
            "object_kind": "merge_request", "event_type": "merge_request",
            "user": {"id": 1, "username": "author", "avatar_url": null},
            "project": {"id": 6, "path_with_namespace": "acme/tools/widgets", "ci_config_path": null},
            "object_attributes": {
                "id": 90_000, "iid": 5, "action": action, "state": "opened", "description": null, "source": null,
                "head_pipeline_id": null, "last_commit": {"id": "ec26c3e"}, "labels": [], "draft": false,
            },
            "labels": [], "changes": changes, "repository": {"name": "widgets"},
        })
    }

    fn comment(kind: &str, attributes: Value) -> Value {
        json!({
            "object_kind": kind, "object_attributes": attributes,
            "project": {"path_with_namespace": "acme/tools/widgets"},
            "merge_request": {"id": 90_000, "iid": 5, "assignee": null},
        })
    }

    #[test]
    fn only_the_exact_secret_is_authentic() {
        let accepts = |pairs| is_authentic(&WebhookRequest { headers: &headers(pairs), body: &[], payload: &[] }, "s3");
        assert!(accepts(&[("x-gitlab-token", "s3")]));
        assert!(!accepts(&[("x-gitlab-token", "s")]));
        assert!(!accepts(&[]));
    }

    #[test]
    fn a_signature_covers_the_id_the_time_and_the_body() {
        let secret = "whsec_c2lnbmluZy1rZXk=";
        let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, b"signing-key"), b"7.1700000000.{}");
        let signatures = format!("v1,b2xk v1,{}", BASE64_STANDARD.encode(signature));
        let accepts = |id, body: &[u8]| {
            let pairs = [("webhook-id", id), ("webhook-timestamp", "1700000000"), ("webhook-signature", &signatures)];
            is_authentic(&WebhookRequest { headers: &headers(&pairs), body, payload: body }, secret)
        };
        assert!(accepts("7", b"{}"));
        assert!(!accepts("8", b"{}"));
        assert!(!accepts("7", b"{ }"));
    }

    #[test]
    fn a_push_or_the_end_of_a_draft_is_a_change() {
        let mut push = merge_request("update", json!({}));
        push["object_attributes"]["oldrev"] = "f95f852".into();
        let ready = merge_request("update", json!({"draft": {"previous": true, "current": false}}));
        for payload in [merge_request("open", json!({})), push, ready] {
            assert_eq!(event(&payload), Ok(Event::Changed(PATH.into())), "{payload}");
        }
    }

    #[test]
    fn a_new_label_or_description_is_an_edit() {
        for changes in [json!({"labels": {"previous": [], "current": []}}), json!({"description": {"current": "a"}})] {
            assert_eq!(event(&merge_request("update", changes)), Ok(Event::Edited(PATH.into())));
        }
    }

    #[test]
    fn notes_emoji_and_other_updates_are_discussion() {
        for payload in [
            merge_request("update", json!({"assignees": {"previous": [], "current": []}})),
            merge_request("merge", Value::Null),
            comment("note", json!({"note": "Why?", "position": null})),
            comment("emoji", json!({"name": "thumbsup", "action": "award"})),
        ] {
            assert_eq!(event(&payload), Ok(Event::Discussed(PATH.into())), "{payload}");
        }
    }

    #[test]
    fn a_missing_field_is_named() {
        for (payload, field) in [
            (merge_request("open", json!({})), "object_attributes.iid"),
            (merge_request("close", json!({})), "project.path_with_namespace"),
            (comment("note", json!({"note": "Why?"})), "merge_request.iid"),
        ] {
            assert_eq!(event(&without(payload, field)), Err(JsonError::MissingField(field.into())));
        }
    }

    #[test]
    fn what_is_not_acted_on_is_ignored_whatever_its_shape() {
        for payload in [
            comment("note", json!({"note": "Done.\n<!-- precedent -->"})),
            comment("pipeline", json!({"status": "failed"})),
            without(comment("note", json!({"note": "On an issue"})), "merge_request"),
            without(merge_request("open", json!({})), "object_attributes.action"),
            json!({"object_kind": "merge_request", "object_attributes": {"action": "approved"}}),
            json!({"event_name": "repository_update", "changes": [{"ref": "main"}], "object_attributes": 1}),
        ] {
            assert_eq!(event(&payload), Ok(Event::Other), "{payload}");
        }
    }
}
