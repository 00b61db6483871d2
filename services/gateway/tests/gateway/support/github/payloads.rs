//! The JSON objects of GitHub's REST API and webhooks, with the fields that a real server sends beside those in use.

use serde_json::{Value, json};

use super::repository::{AUTHOR, BOT, Comment, Commit, Pull, REVIEWER, Reaction, Repository};
use crate::support::code::PATH;

const LONG_AGO: &str = "2024-05-01T09:00:00Z";

/// Adds the fields of the object `more` to `object`.
fn merged(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn api_url(repository: &Repository, path: &str) -> String {
    format!("{}/api/v3/repos/acme/widgets/{path}", repository.host)
}

pub(super) fn user(login: &str) -> Value {
    let id: u32 = login.bytes().map(u32::from).sum();
    json!({"login": login, "id": id, "node_id": format!("U_{id}"), "type": "User", "site_admin": false})
}

pub(super) fn repository(repository: &Repository) -> Value {
    json!({
        "id": 1,
        "name": "widgets",
        "full_name": "acme/widgets",
        "private": true,
        "owner": {"login": "acme", "id": 2, "type": "Organization"},
        "html_url": format!("{}/acme/widgets", repository.host),
        "default_branch": "main",
    })
}

/// Returns a webhook's payload: the fields that all events share, and the event's own `details`.
pub(super) fn event(state: &Repository, action: &str, sender: &str, details: Value) -> Value {
    merged(json!({"action": action, "repository": repository(state), "sender": user(sender)}), details)
}

pub(super) fn pull(state: &Repository, pull: &Pull) -> Value {
    let branch = |name: &str, commit: &Commit| json!({"label": format!("acme:{name}"), "ref": name, "sha": commit.sha, "user": user(AUTHOR), "repo": repository(state)});
    let details = json!({
        "url": api_url(state, &format!("pulls/{}", pull.number)),
        "head": branch("work", pull.head()),
        "base": branch("main", &state.base),
        "merged": false,
        "merged_at": null,
        "merge_commit_sha": null,
        "requested_reviewers": [user(REVIEWER)],
        "requested_teams": [],
        "commits": pull.commits.len(),
        "changed_files": 1,
    });
    merged(issue_fields(state, pull), details)
}

/// Returns a pull request as the issue that it also is.
pub(super) fn issue(repository: &Repository, pull: &Pull) -> Value {
    let url = api_url(repository, &format!("pulls/{}", pull.number));
    let details = json!({"pull_request": {"url": url, "html_url": repository.link(pull), "merged_at": null}});
    merged(issue_fields(repository, pull), details)
}

fn issue_fields(repository: &Repository, pull: &Pull) -> Value {
    json!({
        "id": 500 + pull.number,
        "number": pull.number,
        "html_url": repository.link(pull),
        "state": if pull.is_open { "open" } else { "closed" },
        "draft": pull.is_draft,
        "locked": false,
        "title": "Open a file",
        "body": null,
        "user": user(AUTHOR),
        "labels": [],
        "author_association": "MEMBER",
        "created_at": LONG_AGO,
        "updated_at": LONG_AGO,
    })
}

pub(super) fn commit(commit: &Commit) -> Value {
    let person = json!({"name": AUTHOR, "email": "author@example.com", "date": LONG_AGO});
    json!({
        "sha": commit.sha,
        "commit": {
            "author": person,
            "committer": person,
            "message": "Open a file",
            "verification": {"verified": false, "reason": "unsigned", "signature": null, "payload": null},
        },
        "author": user(AUTHOR),
        "committer": user(AUTHOR),
        "parents": [{"sha": "0".repeat(40)}],
    })
}

/// Returns an issue comment, or a review comment if the comment is on a line.
pub(super) fn comment(repository: &Repository, pull: &Pull, comment: &Comment) -> Value {
    let count = |emoji| comment.reactions.iter().filter(|reaction| reaction.emoji == emoji).count();
    let anchor = if comment.place.is_some() { "discussion_r" } else { "issuecomment-" };
    let shared = json!({
        "id": comment.id,
        "html_url": format!("{}#{anchor}{}", repository.link(pull), comment.id),
        "user": user(&comment.author),
        "author_association": "MEMBER",
        "body": comment.body,
        "created_at": comment.created_at,
        "updated_at": comment.created_at,
        "reactions": {"total_count": comment.reactions.len(), "+1": count("+1"), "-1": count("-1")},
    });
    let Some(place) = &comment.place else { return shared };
    let mut details = json!({
        "pull_request_review_id": 1,
        "pull_request_url": api_url(repository, &format!("pulls/{}", pull.number)),
        "path": PATH,
        "diff_hunk": place.diff_hunk,
        "commit_id": pull.head().sha,
        "original_commit_id": place.commit,
        "subject_type": "line",
        "side": "RIGHT",
        "line": place.line,
        "original_line": place.line,
        "start_side": null,
        "start_line": null,
        "original_start_line": null,
    });
    if let Some(first) = place.in_reply_to {
        details["in_reply_to_id"] = first.into();
    }
    merged(shared, details)
}

pub(super) fn review(pull: &Pull, body: &str) -> Value {
    json!({"id": 1, "user": user(BOT), "body": body, "state": "COMMENTED", "commit_id": pull.head().sha, "submitted_at": LONG_AGO})
}

pub(super) fn reaction(reaction: &Reaction) -> Value {
    json!({"id": 1, "user": user(reaction.login), "content": reaction.emoji, "created_at": LONG_AGO})
}

pub(super) fn folder_entry(name: &str) -> Value {
    json!({"type": "file", "name": name, "path": name, "size": 100, "sha": "f".repeat(40)})
}

pub(super) fn combined_status(sha: &str) -> Value {
    json!({"sha": sha, "state": "success", "total_count": 1, "statuses": [{"id": 1, "context": "build", "state": "success"}]})
}

pub(super) fn check_runs(sha: &str) -> Value {
    let lint = json!({"id": 1, "name": "lint", "head_sha": sha, "status": "completed", "conclusion": "failure"});
    json!({"total_count": 1, "check_runs": [lint]})
}

/// Returns the answer to the GraphQL query for a pull request's review threads.
pub(super) fn review_threads(repository: &Repository, pull: &Pull) -> Value {
    let thread = |first: &Comment| {
        json!({
            "isResolved": first.resolver.is_some(),
            "resolvedBy": first.resolver.map(|login| json!({"login": login})),
            "comments": {"nodes": [{"url": comment(repository, pull, first)["html_url"]}]},
        })
    };
    let nodes = Value::from_iter(pull.comments.iter().filter(|comment| comment.place_of_reply().is_some()).map(thread));
    let threads = json!({"pageInfo": {"hasNextPage": false, "endCursor": null}, "nodes": nodes});
    json!({"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}})
}
