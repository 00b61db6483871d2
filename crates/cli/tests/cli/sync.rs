//! Tests of `history sync`, against stand-ins for GitHub and GitLab. `scripts/e2e history` has a real Gitea.

use serde_json::{Value, json};

use crate::support::mock_forge::{Comment, FORGE_TOKEN, MockForge, RateLimit, Repository};
use crate::support::process::column;
use crate::support::sandbox::Sandbox;

fn comment(id: u32, pull: u32, thread: u32, line: usize, author: &'static str, body: &'static str) -> Comment {
    Comment { id, pull, thread, line, author, body, day: 1 }
}

/// Syncs a repository as it changes. `section` names the forge's settings, and `first_pull` is in the address of pull
/// request 1.
async fn follows_a_repository(section: &str, path: &str, first_pull: &'static str) {
    let comments = vec![
        comment(1, 1, 1, 2, "reviewer", "The error is ignored."),
        comment(2, 1, 1, 2, "author", "It cannot fail here."),
        comment(3, 1, 3, 7, "other", "Why ten?"),
        comment(4, 2, 4, 7, "ci-bot", "Magic number."),
        comment(5, 3, 5, 2, "reviewer", "Close the file."),
        comment(6, 3, 5, 2, "author", "Thanks!"),
    ];
    let rate_limit = |wait_seconds| Some(RateLimit { on_uri: first_pull, wait_seconds });
    let forge =
        MockForge::start(Repository { comments, open_pull: 3, rate_limit: rate_limit(3600), ..Repository::default() })
            .await;
    let mut sandbox = Sandbox::new();
    let url = format!("{}/{path}.git", forge.url);
    sandbox.run(&["history", "sync", &url]).await.assert_refused("no forge is set up");
    assert_eq!(forge.repository().requests, [""; 0]);
    let refused = sandbox.set(&format!("{section}.url"), &forge.url).run(&["history", "sync", &url]).await;
    assert_eq!(refused.code, 3, "{refused:?}");
    assert!(refused.stderr.contains(&format!("`{section}.token`")), "{refused:?}");

    // A wait that is longer than the time left ends the run, which keeps what it has.
    let stopped = sandbox.set(&format!("{section}.token"), FORGE_TOKEN).run(&["history", "sync", &url]).await;
    assert_eq!(stopped.code, 3, "{stopped:?}");
    assert!(stopped.stderr.contains("after 2 of 3 pull requests"), "{stopped:?}");
    // This closure returns the number of pull requests read, and the numbers of comments added, updated and deleted.
    let sync = async || {
        let synced = sandbox.history(&["sync", &url]).await;
        let counts = ["added", "updated", "deleted"].map(|field| synced["repos"][0][field].as_u64().unwrap());
        (synced["pull_requests"].as_u64().unwrap(), counts)
    };
    let outcomes = async || {
        let rows = sandbox.history(&["export"]).await;
        let outcome = |row: &Value| format!("{}:{}", row["id"], row["precedent"]["outcome"].as_str().unwrap());
        rows.as_array().unwrap().iter().map(outcome).collect::<Vec<_>>().join(" ")
    };
    forge.repository().rate_limit = rate_limit(1);
    assert_eq!(sync().await, (2, [3, 0, 0]));
    assert_eq!(outcomes().await, "1:changed 2:unknown 3:unchanged 5:unknown");
    let triples = sandbox.history(&["export", "--triples"]).await;
    let expected = ["\tfile, _ := os.Open(path)", "The error is ignored.", "\tfile, err := os.Open(path)"];
    for (field, expected) in ["old", "comment", "new"].into_iter().zip(expected) {
        assert_eq!(column(&triples, field), json!([expected]));
    }

    forge.repository().open_pull = 0;
    assert_eq!(sync().await, (1, [0, 1, 0]));
    assert_eq!(sync().await, (0, [0, 0, 0]));
    forge.repository().comments[2] =
        Comment { day: 2, ..comment(3, 1, 3, 7, "other", "Move the quota to the settings.") };
    assert_eq!(sync().await, (1, [0, 1, 0]));
    let found = sandbox.history(&["search", "quota", "--repo", &url, "--limit", "1"]).await;
    assert_eq!(column(&found["precedents"], "code"), json!(["const limit = 10"]));

    // The number of comments stays the same.
    forge.repository().comments.retain(|comment| comment.pull != 3);
    forge
        .repository()
        .comments
        .extend([7, 8].map(|id| Comment { day: 3, ..comment(id, 2, id, 1, "other", "Name it load.") }));
    assert_eq!(sync().await, (2, [2, 0, 1]));
    assert_eq!(sandbox.history(&["stats"]).await["repos"][0]["indexed"], 4);

    sandbox.history(&["forget", "--author", "other"]).await;
    sandbox.write(
        "upstream.json",
        r#"{"id": 9, "path": "a", "body": "Why?", "html_url": "https://example.com/a/b/pull/1"}"#,
    );
    sandbox.history(&["import", "upstream.json", "--repo", &url]).await;
    sandbox.history(&["sync", &url, "--full"]).await;
    assert_eq!(outcomes().await, "1:changed 2:unknown 9:unknown");
    sandbox.history(&["forget", "--repo", &url]).await;
    assert_eq!(sync().await, (0, [0, 0, 0]));
    assert_eq!(outcomes().await, String::new());
}

#[tokio::test]
async fn a_sync_follows_github() {
    follows_a_repository("github", "Acme/widgets", "/pulls/1").await;
}

#[tokio::test]
async fn a_sync_follows_gitlab() {
    follows_a_repository("gitlab", "acme/sub/widgets", "/merge_requests/1").await;
}
