//! The models' answers, used again.

use serde_json::{Value, json};

use crate::context::checkout;
use crate::from_git::sh;
use crate::model_server::{ModelServer, diff_of};
use crate::sandbox::{Sandbox, column};

#[tokio::test]
async fn a_push_that_only_moves_a_hunk_costs_no_call_for_it_and_keeps_its_fingerprint() {
    let (models, mut sandbox) = ModelServer::start().await;
    checkout(&mut sandbox).await;
    sh(sandbox.set("cache.enabled", "true"), "git switch --quiet --create work").await;
    sh(&sandbox, "git add . && git commit -qm 'Remove builds'").await;
    let review = async |sandbox: &Sandbox| sandbox.run(&["review", "--explain", "--format", "json"]).await.json(0);
    let (first, calls) = (review(&sandbox).await, models.prompts().len());

    let text = std::fs::read_to_string(sandbox.cwd.join("create.go")).unwrap();
    sandbox.write("create.go", format!("{}{text}", "\n".repeat(40)));
    let text = std::fs::read_to_string(sandbox.cwd.join("remove.go")).unwrap();
    sandbox.write("remove.go", format!("{}{text}", "\n".repeat(100)));
    sh(&sandbox, "git add . && git commit -qm 'Make room'").await;
    let second = review(&sandbox).await;
    let mut hunks = second["explanation"].as_array().unwrap().iter();
    let moved = hunks.rfind(|it| it["path"] == "remove.go").unwrap();
    assert_eq!(column(&moved["passes"], "cached"), json!([true, true]));
    assert!(models.prompts()[calls..].iter().all(|it| !it.contains("110 + ") && !it.contains("On the line `file")));

    let [before, after] = [&first, &second]
        .map(|it| it["findings"].as_array().unwrap().iter().find(|it| it["suggestion"].is_object()).unwrap());
    assert_eq!((&before["line"], &after["line"], &after["suggestion"]["line"]), (&json!(10), &json!(110), &json!(110)));
    assert_eq!(before["fingerprint"], after["fingerprint"]);
}

#[tokio::test]
async fn an_answer_serves_only_its_own_repository_model_and_prompt() {
    let (models, mut sandbox) = ModelServer::start().await;
    sandbox.set("cache.enabled", "true").set("review.summary", "true");
    let calls = async |sandbox: &Sandbox, args: &[&str]| -> (usize, Value) {
        let before = models.prompts().len();
        let review = sandbox.review(diff_of(&["a.go"]), args).await.json(0);
        assert_eq!(review["findings"].as_array().unwrap().len(), 1);
        (models.prompts().len() - before, review["usage"]["refinement"]["cached_calls"].clone())
    };
    let (fresh, ours) = ((5, json!(0)), ["--repo", "ours"]);
    assert_eq!(calls(&sandbox, &ours).await, fresh);
    assert_eq!(calls(&sandbox, &ours).await, (0, json!(3)));
    for args in [&["--repo", "theirs"][..], &[], &[], &["--repo", "ours", "--no-cache"]] {
        assert_eq!(calls(&sandbox, args).await, fresh, "{args:?}");
    }
    assert_eq!(calls(sandbox.set("review.prompt", "simple"), &ours).await, (1, json!(3)));
    assert_eq!(calls(sandbox.set("generation.model", "another").set("cache.max_answers", "1"), &ours).await, fresh);
    assert_eq!(calls(&sandbox, &ours).await, (4, json!(0)), "only the summary is left");
}
