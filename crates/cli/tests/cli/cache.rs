//! Tests of when the models' answers are used again.

use serde_json::{Value, json};

use crate::support::fixtures::{checkout_with_api_change, diff_of};
use crate::support::model_server::ModelServer;
use crate::support::process::column;
use crate::support::sandbox::Sandbox;

fn finding_with_patch(review: &Value) -> &Value {
    review["findings"].as_array().unwrap().iter().find(|finding| finding["suggestion"].is_object()).unwrap()
}

#[tokio::test]
async fn a_push_that_only_moves_a_hunk_costs_no_call_for_it_and_keeps_its_fingerprint() {
    let (models, mut sandbox) = ModelServer::start().await;
    checkout_with_api_change(&mut sandbox).await;
    sandbox.set("cache.enabled", "true").shell("git switch --quiet --create work").await;
    sandbox.shell("git add . && git commit -qm 'Remove builds'").await;
    let review = async |sandbox: &Sandbox| sandbox.run(&["review", "--explain", "--format", "json"]).await.json(0);
    let first = review(&sandbox).await;
    let calls = models.prompts().len();

    sandbox.write("create.go", "\n".repeat(40) + &sandbox.read("create.go"));
    sandbox.write("remove.go", "\n".repeat(100) + &sandbox.read("remove.go"));
    sandbox.shell("git add . && git commit -qm 'Make room'").await;
    let second = review(&sandbox).await;
    let mut hunks = second["explanation"].as_array().unwrap().iter();
    let moved = hunks.rfind(|hunk| hunk["path"] == "remove.go").unwrap();
    assert_eq!(column(&moved["passes"], "cached"), json!([true, true]));
    for prompt in &models.prompts()[calls..] {
        assert!(!prompt.contains("110 + "), "{prompt}");
        assert!(!prompt.contains("On the line `file"), "{prompt}");
    }

    let before = finding_with_patch(&first);
    let after = finding_with_patch(&second);
    assert_eq!(before["line"], 10);
    assert_eq!(after["line"], 110);
    assert_eq!(after["suggestion"]["line"], 110);
    assert_eq!(before["fingerprint"], after["fingerprint"]);
}

#[tokio::test]
async fn an_answer_serves_only_its_own_repository_model_and_prompt() {
    let (models, mut sandbox) = ModelServer::start().await;
    sandbox.set("cache.enabled", "true").set("review.summary", "true");
    // This closure returns the number of calls that a review made, and the number of revisions from the cache.
    let calls = async |sandbox: &Sandbox, args: &[&str]| -> (usize, Value) {
        let before = models.prompts().len();
        let review = sandbox.review(diff_of(&["a.go"]), args).await.json(0);
        assert_eq!(review["findings"].as_array().unwrap().len(), 1);
        (models.prompts().len() - before, review["usage"]["refinement"]["cached_calls"].clone())
    };
    let uncached = (5, json!(0));
    let ours = ["--repo", "ours"];
    assert_eq!(calls(&sandbox, &ours).await, uncached);
    assert_eq!(calls(&sandbox, &ours).await, (0, json!(3)));
    for args in [&["--repo", "theirs"][..], &[], &[], &["--repo", "ours", "--no-cache"]] {
        assert_eq!(calls(&sandbox, args).await, uncached, "{args:?}");
    }
    assert_eq!(calls(sandbox.set("review.prompt", "simple"), &ours).await, (1, json!(3)));
    assert_eq!(calls(sandbox.set("generation.model", "another").set("cache.max_answers", "1"), &ours).await, uncached);
    assert_eq!(calls(&sandbox, &ours).await, (4, json!(0)), "only the summary is left");
}
