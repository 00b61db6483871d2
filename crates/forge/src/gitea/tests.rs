//! Tests of Gitea's client against answers with the nulls and gaps that Gitea really sends.

use serde_json::{Value, json};

use crate::test_support::{StandIn, without};
use crate::{ForgeKind, SyncState};

/// Returns a repository with one closed pull request, on whose removed line two people have commented.
fn answers() -> Vec<(&'static str, Value)> {
    let pull = json!({
        "number": 1, "state": "closed", "merged": false, "user": {"id": -1, "login": "Ghost"}, "assignees": null,
        "html_url": "https://example.com/acme/widgets/pulls/1", "review_comments": 2, "updated_at": "2024",
        "head": {"sha": "head", "repo": null}, "base": {"sha": "base"}, "requested_reviewers": [null],
    });
    let reviews = json!([
        {"id": 1, "state": "REQUEST_REVIEW", "user": null, "team": {"name": "core"}, "commit_id": "", "comments_count": 0},
        {"id": 2, "state": "COMMENT", "user": {"login": "ann"}, "team": null, "commit_id": "head", "comments_count": 2},
    ]);
    let comment = |id: u32, resolver: Value| {
        json!({
            "id": id, "body": "Why?", "path": "a.go", "diff_hunk": "@@ -4 +3,0 @@\n-x", "user": {"login": "ann"},
            "position": 0, "original_position": 4, "resolver": resolver,
            "html_url": format!("https://example.com/acme/widgets/pulls/1#issuecomment-{id}"),
        })
    };
    vec![
        ("pulls", json!([pull, null, {"number": 2, "state": "closed", "updated_at": "2025"}])),
        ("pulls/2", without(pull.clone(), "base")),
        ("pulls/1", pull),
        ("reviews", reviews),
        ("reviews/2/comments", json!([comment(7, json!({"login": "bob"})), comment(8, Value::Null)])),
        ("status", json!({"state": "", "statuses": null})),
        ("reactions", Value::Null),
        ("user", json!({"login": "precedent"})),
    ]
}

async fn start() -> StandIn {
    StandIn::start(ForgeKind::Gitea, answers()).await
}

#[tokio::test]
async fn null_lists_are_empty_and_a_team_is_a_reviewer() {
    let project = start().await.project;
    let pull = project.pull_request(1).await.unwrap();
    assert_eq!(project.ci_and_review_status(&pull).await, "CI: none. Reviewers: ann (commented), core (requested).");
    let comments = project.line_comments(1).await.unwrap();
    assert!(project.comments().reactions(1, &comments[0]).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_missing_field_is_named() {
    let error = start().await.project.pull_request(2).await.unwrap_err().to_string();
    assert!(error.contains("(it has no `base`)"), "{error}");
}

#[tokio::test]
async fn a_closed_pull_request_with_comments_is_read_again() {
    let project = start().await.project;
    assert_eq!(project.discussion(1).await.unwrap().version, "2 2024");
    let versions = [(1, "2 2024".to_owned()), (2, "0 2025".to_owned())].into();
    let synced = SyncState { versions, cursor: String::new() };
    assert_eq!(project.stale_pull_requests(&synced, false).await.unwrap(), (vec![1], "1".to_owned()));
}

#[tokio::test]
async fn comments_on_one_line_are_a_thread_and_a_reply_goes_there() {
    let forge = start().await;
    let comments = forge.project.line_comments(1).await.unwrap();
    assert_eq!(comments[1].comment.in_reply_to, "7");
    let resolvers = forge.project.comments().resolvers(1, &comments).await.unwrap();
    assert_eq!(Vec::from_iter(resolvers), [("7".to_owned(), "bob".to_owned())]);

    forge.project.comments().reply(1, &comments[0], "Because.").await.unwrap();
    let expected = json!([{"path": "a.go", "body": "Because.", "new_position": 0, "old_position": 4}]);
    assert_eq!(forge.last_posted()["comments"], expected);
}

#[tokio::test]
async fn a_member_of_a_read_only_team_may_not_write() {
    let answers = vec![
        ("assignees", json!([{"login": "reader"}, {"login": "writer"}])),
        ("teams", json!([{"id": 1, "units_map": null}, {"id": 2, "units_map": {"repo.code": "write"}}])),
        ("teams/2/members/writer", json!({"login": "writer"})),
        ("permission", json!({"permission": "none"})),
    ];
    let project = StandIn::start(ForgeKind::Gitea, answers).await.project;
    for (login, may_write) in [("writer", true), ("reader", false), ("stranger", false)] {
        assert_eq!(project.comments().may_write(login).await.unwrap(), may_write, "{login}");
    }
}
