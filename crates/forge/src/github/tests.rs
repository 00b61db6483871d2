//! Tests of GitHub's client against answers with the nulls and gaps that GitHub really sends.

use precedent_diff::{LinePosition, NewLine, OldLine};
use serde_json::{Value, json};

use crate::test_support::{StandIn, without};
use crate::{ForgeKind, PendingLineComment};

/// Returns a pull request whose author and fork have been deleted.
fn pull() -> Value {
    json!({
        "number": 1, "state": "open", "body": null, "user": null, "merged": false, "changed_files": 1,
        "html_url": "https://example.com/acme/widgets/pull/1",
        "head": {"sha": "head", "repo": null, "user": null}, "base": {"sha": "base"},
        "requested_reviewers": [{"login": "ann", "type": "User"}], "requested_teams": [{"slug": "core"}],
    })
}

async fn start(mut answers: Vec<(&'static str, Value)>) -> StandIn {
    answers.push(("pulls/1", pull()));
    StandIn::start(ForgeKind::GitHub, answers).await
}

#[tokio::test]
async fn running_checks_and_deleted_reviewers_are_read() {
    let reviews = json!([
        {"user": null, "state": "APPROVED", "body": ""},
        {"user": {"login": "bob"}, "state": "CHANGES_REQUESTED", "body": "No."},
        {"user": {"login": "precedent[bot]"}, "state": "COMMENTED", "body": "<!-- precedent -->"},
    ]);
    let forge = start(vec![
        ("status", json!({"statuses": [{"context": "lint", "state": "failure", "description": null}]})),
        ("check-runs", json!({"check_runs": [{"name": "build", "conclusion": null}]})),
        ("reviews", reviews),
    ])
    .await;
    let pull = forge.project.pull_request(1).await.unwrap();
    let expected = "CI: 1 failed (lint), 1 pending. Reviewers: ann (requested), bob (wants changes), core (requested).";
    assert_eq!(forge.project.ci_and_review_status(&pull).await, expected);
}

#[tokio::test]
async fn a_missing_field_is_named() {
    let forge = start(vec![("pulls/2", without(pull(), "head.sha"))]).await;
    let error = forge.project.pull_request(2).await.unwrap_err().to_string();
    assert!(error.ends_with("as this forge's API does (it has no `head.sha`); check `github.url`"), "{error}");
}

#[tokio::test]
async fn only_a_commit_that_a_person_made_says_whether_it_is_signed() {
    let commit = |committer, signature| {
        let commit = json!({"message": "Read\n", "committer": committer, "verification": {"signature": signature}});
        json!({"sha": "head", "author": {}, "commit": commit, "parents": [{}]})
    };
    let commits = json!([
        commit(Value::Null, None),
        commit(json!({"email": "ann@example.com"}), Some("signed")),
        commit(json!({"email": "noreply@github.com"}), Some("signed")),
    ]);
    let forge = start(vec![("commits", commits)]).await;
    let pull = forge.project.pull_request(1).await.unwrap();
    let commits = forge.project.changes().commits(&pull).await.unwrap();
    assert_eq!(Vec::from_iter(commits.iter().map(|commit| commit.signed)), [Some(false), Some(true), None]);
}

#[tokio::test]
async fn a_file_is_no_folder() {
    let answers = vec![("contents/src", json!([{"name": "a.go"}])), ("contents/link", json!({"name": "link"}))];
    let forge = start(answers).await;
    let guesses = ["src/a.go", "src/b.go", "link/link", "gone/a.go"].map(str::to_owned).into();
    assert_eq!(forge.project.existing_paths(guesses, "head").await.unwrap(), ["src/a.go"]);
}

#[tokio::test]
async fn an_unreadable_comment_costs_no_other() {
    let old_comment = json!({
        "id": 7, "user": null, "path": "a.go", "body": "Why?", "diff_hunk": "@@ -1 +1 @@\n+x", "line": null,
        "original_line": null, "original_start_line": null, "original_commit_id": "first", "updated_at": "2016",
    });
    let rows = json!([old_comment, without(old_comment.clone(), "body"), without(old_comment.clone(), "id")]);
    let forge = start(vec![("pulls/1/comments", rows)]).await;
    let discussion = forge.project.discussion(1).await.unwrap();
    assert_eq!(discussion.comments.len(), 1);
    assert_eq!(discussion.bad_rows, ["it has no `body`", "it has no `id`"]);
}

#[tokio::test]
async fn a_review_names_the_side_of_each_line() {
    let forge = start(vec![("reviews", json!({"id": 1}))]).await;
    let comment = |place, start| PendingLineComment {
        path: "a.go".into(),
        old_path: "a.go".into(),
        place,
        start,
        body: "Why?".into(),
    };
    let comments =
        [comment(LinePosition::Removed(OldLine(2)), None), comment(LinePosition::Added(NewLine(5)), Some(3))];
    let pull = forge.project.pull_request(1).await.unwrap();
    let refused = forge.project.comments().add_inline(&pull, "Heading", &comments).await.unwrap();

    assert!(refused.is_empty());
    let expected = json!([
        {"path": "a.go", "body": "Why?", "side": "LEFT", "line": 2},
        {"path": "a.go", "body": "Why?", "side": "RIGHT", "line": 5, "start_side": "RIGHT", "start_line": 3},
    ]);
    assert_eq!(forge.last_posted()["comments"], expected);
}

#[tokio::test]
async fn resolvers_are_found_by_the_first_comment() {
    let thread = |id: u32, is_resolved, resolver: Value| {
        let first = json!({"url": format!("https://example.com/acme/widgets/pull/1#discussion_r{id}")});
        json!({"isResolved": is_resolved, "resolvedBy": resolver, "comments": {"nodes": [first]}})
    };
    let nodes = json!([thread(7, true, json!({"login": "ann"})), null, thread(8, false, Value::Null)]);
    let threads = json!({"pageInfo": {"hasNextPage": false, "endCursor": null}, "nodes": nodes});
    let answer = json!({"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}});
    let forge = start(vec![("/api/graphql", answer)]).await;
    let resolvers = forge.project.comments().resolvers(1, &[]).await.unwrap();
    assert_eq!(Vec::from_iter(resolvers), [("7".to_owned(), "ann".to_owned())]);
}
