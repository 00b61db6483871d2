//! Feedback on findings, with the real embedding model.

use serde_json::{Value, json};

use crate::model_server::{ModelServer, diff_of};
use crate::sandbox::column;

#[tokio::test]
async fn the_like_of_a_repeatedly_dismissed_finding_is_held_back_until_it_is_accepted() {
    let (_server, sandbox) = ModelServer::start().await;
    let review = async |path, repo| sandbox.review(diff_of(&[path]), &["--repo", repo, "--explain"]).await.json(0);
    let give = async |review: &Value, feedback| {
        let fingerprint = review["findings"][0]["fingerprint"].as_str().unwrap();
        sandbox.run(&["feedback", fingerprint, feedback, "--repo", "ours", "--format", "json"]).await.json(0)["dismissals"].take()
    };
    let first = review("a.go", "ours").await;
    assert_eq!([give(&first, "dismissed").await, give(&first, "Dismissed").await], [1, 1]);
    let second = review("b.go", "ours").await;
    assert_eq!([&first, &second].map(|it| &it["findings"][0]["confidence"]), [0.9, 0.6]);
    give(&second, "dismissed").await;

    let third = review("c.go", "ours").await;
    assert_eq!(third["findings"], json!([]));
    assert_eq!(third["explanation"][0]["candidates"][0]["fate"], "held_back");
    assert!(third["notes"].to_string().contains("Held back 1 finding"), "{third:#}");
    assert_eq!(column(&review("c.go", "theirs").await["findings"], "confidence"), json!([0.9]));

    assert_eq!(give(&first, "accepted").await, 0);
    assert_eq!(column(&review("c.go", "ours").await["findings"], "confidence"), json!([0.7]));
    sandbox.run(&["feedback", "0123", "accepted", "--repo", "ours"]).await.assert_refused("no stored review");
}
