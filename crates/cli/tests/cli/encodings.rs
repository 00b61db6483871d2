//! Tests of how the files that people save are decoded: as UTF-8, or as UTF-16 if a byte-order mark says so.

use serde_json::json;

use crate::support::fixtures::diff_of;
use crate::support::model_server::ModelServer;
use crate::support::process::{ProcessOutput, column};
use crate::support::sandbox::Sandbox;

const CODE: &str = "// café\r\nfunc read(path string) {\r\n\tfile, _ := os.Open(path)\r\n}\r\n";
const COMMENT: &str = r#"{"id": 1, "path": "a.go", "diff_hunk": "+x := y", "body": "Rename café."}"#;
const REVISION: &str = r#"{"path": "a.go", "old": "a()", "comment": "Café.", "new": "b()", "answer": "b()"}"#;

const LOCATE: [&str; 5] = ["fix", "--problem=../problem.txt", "--locate-only", "--no-model", "--format=json"];
const SCORE: [&str; 6] = ["eval", "refine", "rows.jsonl", "--stored=answer", "--restart", "--format=json"];

fn utf16_without_mark(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn utf16(text: &str) -> Vec<u8> {
    utf16_without_mark(&format!("\u{feff}{text}"))
}

fn utf32(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").chars().map(u32::from).flat_map(u32::to_le_bytes).collect()
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|character| u8::try_from(character).unwrap()).collect()
}

/// Asserts that standard error has one note on invalid bytes in `file` if one is expected, and none otherwise.
#[track_caller]
fn assert_note(output: &ProcessOutput, file: &str, is_expected: bool) {
    let notes = output.stderr.matches(&format!("note: Invalid bytes in {file} ")).count();
    assert_eq!(notes, usize::from(is_expected), "{output:#?}");
}

async fn checkout_with_two_files() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.shell("git init -q work && echo 'x = 1' | tee work/cart.py > work/tax.py").await;
    sandbox.cwd.push("work");
    sandbox
}

#[tokio::test]
async fn a_problem_with_invalid_bytes_is_used_and_named() {
    let sandbox = checkout_with_two_files().await;
    let problem = "The café's rate in tax.py is wrong.";
    for (bytes, is_invalid) in [(problem.into(), false), (utf16(problem), false), (latin1(problem), true)] {
        sandbox.write("../problem.txt", bytes);
        let output = sandbox.run(&LOCATE).await;
        assert_eq!(output.json(0)["files"][0]["path"], "tax.py");
        assert_note(&output, "../problem.txt", is_invalid);
    }
}

#[tokio::test]
async fn a_problem_in_an_encoding_that_is_not_guessed_is_refused() {
    let sandbox = checkout_with_two_files().await;
    for encode in [utf16_without_mark, utf32] {
        sandbox.write("../problem.txt", encode("The rate in tax.py is wrong."));
        sandbox.run(&LOCATE).await.assert_refused("holds no text");
    }
}

#[tokio::test]
async fn a_refined_file_keeps_its_encoding_and_its_invalid_bytes() {
    let (_models, sandbox) = ModelServer::start().await;
    let refined = CODE.replace(", _ :=", ", err :=");
    for (original, expected, is_invalid) in
        [(utf16(CODE), utf16(&refined), false), (latin1(CODE), latin1(&refined), true)]
    {
        sandbox.write("a.go", original);
        let output = sandbox.run(&["refine", "a.go:3", "--comment", "Keep the error.", "--apply"]).await;
        assert_eq!(std::fs::read(sandbox.cwd.join("a.go")).unwrap(), expected, "{output:#?}");
        assert_note(&output, "a.go", is_invalid);
    }
}

#[tokio::test]
async fn comments_with_invalid_bytes_are_imported_and_their_file_is_named() {
    let (models, mut sandbox) = ModelServer::start().await;
    sandbox.set("embedding.url", &models.url).set("embedding.model", "scripted");
    for (bytes, body, is_invalid) in
        [(utf16(COMMENT), "Rename café.", false), (latin1(COMMENT), "Rename caf\u{fffd}.", true)]
    {
        sandbox.write("comments.json", bytes);
        let output = sandbox.run(&["history", "import", "comments.json", "--repo=ours", "--format=json"]).await;
        assert_eq!(output.json(0)["rejected"], json!([]));
        assert_note(&output, "comments.json", is_invalid);
        assert_eq!(column(&sandbox.history(&["export"]).await, "body"), json!([body]));
    }
}

#[tokio::test]
async fn labelled_rows_with_invalid_bytes_are_scored_and_their_file_is_named() {
    let sandbox = Sandbox::new();
    for (bytes, is_invalid) in [(utf16(REVISION), false), (latin1(REVISION), true)] {
        sandbox.write("rows.jsonl", bytes);
        let output = sandbox.run(&SCORE).await;
        assert_eq!(output.json(0)["exact_match"], 1);
        assert_note(&output, "rows.jsonl", is_invalid);
    }
}

#[tokio::test]
async fn an_artefact_is_read_only_as_it_was_written() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.jsonl", REVISION);
    let args = [&SCORE[..], &["--artefact=run.json"]].concat();
    sandbox.run(&args).await.json(0);
    sandbox.write("run.json", utf16(&sandbox.read("run.json")));
    sandbox.run(&args).await.assert_refused("no evaluation's artefact");
}

#[tokio::test]
async fn a_diff_in_utf16_with_a_mark_is_reviewed() {
    let review = Sandbox::new().review(utf16(&diff_of(&["a.go"])), &["--no-model"]).await.json(0);
    assert_eq!(column(&review["files"], "path"), json!(["a.go"]));
}
