//! Tests of feedback on findings, with the real embedding model.

use serde_json::{Value, json};

use crate::support::fixtures::diff_of;
use crate::support::model_server::ModelServer;
use crate::support::process::column;

#[tokio::test]
async fn findings_like_a_repeatedly_dismissed_one_are_held_back_until_it_is_accepted() {
    let (_models, sandbox) = ModelServer::start().await;
    let review = async |path, repo| sandbox.review(diff_of(&[path]), &["--repo", repo, "--explain"]).await.json(0);
    // This closure records feedback on a review's first finding, and returns that finding's number of dismissals.
    let record = async |review: &Value, feedback| {
        let fingerprint = review["findings"][0]["fingerprint"].as_str().unwrap();
        let output = sandbox.run(&["feedback", fingerprint, feedback, "--repo", "ours", "--format", "json"]).await;
        output.json(0)["dismissals"].take()
    };
    let first = review("a.go", "ours").await;
    assert_eq!([record(&first, "dismissed").await, record(&first, "Dismissed").await], [1, 1]);
    let second = review("b.go", "ours").await;
    assert_eq!([&first, &second].map(|review| &review["findings"][0]["confidence"]), [0.9, 0.6]);
    record(&second, "dismissed").await;

    let third = review("c.go", "ours").await;
    assert_eq!(third["findings"], json!([]));
    assert_eq!(third["explanation"][0]["candidates"][0]["fate"], "held_back");
    assert!(third["notes"].to_string().contains("Held back 1 finding"), "{third:#}");
    assert_eq!(column(&review("c.go", "theirs").await["findings"], "confidence"), json!([0.9]));

    assert_eq!(record(&first, "accepted").await, 0);
    assert_eq!(column(&review("c.go", "ours").await["findings"], "confidence"), json!([0.7]));
    sandbox.run(&["feedback", "0123", "accepted", "--repo", "ours"]).await.assert_refused("no stored review");
}
