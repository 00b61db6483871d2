//! Tests of the model's window, and of the review's budget of tokens.

use precedent_text::estimate_tokens;
use serde_json::{Value, json};

use crate::support::fixtures::diff_of;
use crate::support::model_server::ModelServer;
use crate::support::process::column;

/// Returns a diff that creates a file with these lines.
fn new_file_diff(path: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: Vec<_> = lines.map(|line| format!("+{line}\n")).collect();
    format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{} @@\n{}", lines.len(), lines.concat())
}

/// Estimates the tokens of each request's prompt and longest answer together.
fn request_tokens(models: &ModelServer) -> Vec<usize> {
    let size = |request: Value| {
        let text = |index: usize| request["messages"][index]["content"].as_str().unwrap();
        estimate_tokens(text(0), text(1)) + request["max_tokens"].as_u64().unwrap() as usize
    };
    models.requests().into_iter().map(size).collect()
}

#[tokio::test]
async fn the_budget_goes_to_source_first_and_what_it_leaves_out_makes_the_review_partial() {
    let (_models, mut sandbox) = ModelServer::start().await;
    let diff = diff_of(&["clean.go.md", "clean.go_test.go", "clean.go"]);
    let review = sandbox.set("review.max_tokens", "1500").review(diff, &[]).await.json(3);
    assert_eq!(review["status"], "partial");
    assert_eq!(column(&review["files"], "reason"), json!(["budget", "budget", null]));
    assert!(
        review["problems"][0]["message"].as_str().unwrap().starts_with("2 hunks did not fit the budget of 1500 tokens")
    );
}

#[tokio::test]
async fn a_hunk_is_cut_until_it_fits_the_window_and_every_line_is_still_read() {
    let (models, mut sandbox) = ModelServer::start().await;
    let line = |number| format!("row{number}_ := {}", "[1]".repeat(if number == 9 { 200 } else { 30 }));
    let diff = new_file_diff("clean.go", (0..70).map(line));
    let review = sandbox.set("generation.context_tokens", "4000").review(diff.clone(), &[]).await.json(0);
    assert!(request_tokens(&models).len() > 4, "{:?}", request_tokens(&models));
    assert!(request_tokens(&models).iter().all(|&size| size <= 4000), "{:?}", request_tokens(&models));
    assert!((0..70).all(|number| models.prompts().concat().matches(&format!("+ row{number}_")).count() == 1));
    assert_eq!(review["notes"][0], "For 1 hunk, the model saw only the first 400 characters of a longer line.");

    let review = sandbox.set("generation.context_tokens", "1024").review(diff, &[]).await.json(3);
    assert!(review["problems"][0]["message"].as_str().unwrap().contains("`generation.context_tokens`"));
}

#[tokio::test]
async fn a_short_hunk_gives_up_its_guidance_before_it_fails() {
    let (_models, mut sandbox) = ModelServer::start().await;
    sandbox.write("AGENTS.md", "1, ".repeat(900));
    sandbox.shell("git init -qb main && git add . && git commit -qm Start").await;
    let review = sandbox.set("generation.context_tokens", "4000").review(diff_of(&["clean.go"]), &[]).await.json(0);
    assert_eq!(review["notes"], json!(["For 1 hunk, the model's window had no room for guidance or other context."]));
}

#[tokio::test]
async fn a_change_of_200_files_and_15000_lines_is_read_whole_within_the_default_window() {
    let (models, mut sandbox) = ModelServer::start().await;
    let file = |number| {
        new_file_diff(
            &format!("clean.go{number}.go"),
            (0..75).map(|line| format!("func F{line}(key string) error {{ return nil }}")),
        )
    };
    let review =
        sandbox.set("review.summary", "true").review((0..200).map(file).collect::<String>(), &[]).await.json(0);
    assert!(review["teaser"].as_str().unwrap().ends_with("All is well."), "{}", review["notes"]);
    assert_eq!(request_tokens(&models).len(), 201);
    assert!(request_tokens(&models).iter().all(|&size| size <= 8192));
}
