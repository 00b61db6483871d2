//! Tests of reviews whose models answer well.

use serde_json::json;

use crate::support::fixtures::diff_of;
use crate::support::model_server::{FINDING_MESSAGE, ModelServer};
use crate::support::process::column;
use crate::support::sandbox::Sandbox;

#[tokio::test]
async fn only_a_candidate_with_an_edit_of_its_own_becomes_a_finding() {
    let (_models, sandbox) = ModelServer::start().await;
    let output = sandbox.review(diff_of(&["a.go", "clean.go"]), &["--repo", "git@Example.com:acme/widgets.git"]).await;
    let review = output.json(0);
    let finding = json!({
        "path": "a.go",
        "line": 2,
        "end_line": 2,
        "side": "new",
        "source": "model",
        "category": "check",
        "severity": "warning",
        "confidence": 0.9,
        "message": FINDING_MESSAGE,
        "check": "Open a missing file.",
        "fingerprint": review["findings"][0]["fingerprint"],
        "code": "\tfile, _ := os.Open(path)",
        "suggestion": {
            "line": 2,
            "end_line": 2,
            "text": "\tfile, err := os.Open(path)",
            "original": "\tfile, _ := os.Open(path)",
        },
        "precedents": [],
        "verified": false,
        "evidence": [],
        "other_places": [],
    });
    assert_eq!(review["findings"], json!([finding]));
    assert_eq!(review["status"], "complete");
    assert_eq!(review["repo"], "example.com/acme/widgets");
    assert_eq!(review["notes"], json!(["No history has been imported for example.com/acme/widgets."]));
    let usage = |calls: u32| {
        json!({
            "model": "scripted",
            "calls": calls,
            "cached_calls": 0,
            "cached_tokens": 0,
            "input_tokens": calls * 100,
            "output_tokens": calls * 10,
        })
    };
    assert_eq!(review["usage"], json!({"generation": usage(2), "refinement": usage(3)}));
    assert!(output.stderr.contains("Found a.go:2: warning (check)"), "{}", output.stderr);
}

#[tokio::test]
async fn text_has_colour_only_when_it_is_wanted() {
    let (_models, mut sandbox) = ModelServer::start().await;
    sandbox.write("change.diff", diff_of(&["a.go"]));
    let plain = sandbox.run(&["review", "--diff", "change.diff"]).await.stdout;
    assert!(plain.contains(FINDING_MESSAGE), "{plain}");
    assert!(plain.contains("+ \tfile, err := os.Open(path)"), "{plain}");
    assert!(!plain.contains('\x1b'), "{plain}");
    sandbox.env("CLICOLOR_FORCE", "1").env("NO_COLOR", "");
    assert!(sandbox.run(&["review", "--diff", "change.diff"]).await.stdout.contains("\x1b[32m+ \tfile, err"));
}

#[tokio::test]
async fn each_ci_format_carries_the_finding_and_the_failure() {
    let (_models, sandbox) = ModelServer::start().await;
    sandbox.write("change.diff", diff_of(&["a.go", "prose.go"]));
    for (format, mark) in [
        ("markdown", "### `a.go:2`"),
        ("sarif", r#""ruleId": "incomplete-review""#),
        ("codequality", r#""severity": "major""#),
        ("rdjson", r#""severity": "WARNING""#),
        ("github", "::warning file=a.go,line=2,"),
    ] {
        let output = sandbox.run(&["review", "--diff", "change.diff", "--format", format]).await;
        assert_eq!(output.code, 3, "{format}: {output:#?}");
        for part in [mark, FINDING_MESSAGE, "no issue list"] {
            assert!(output.stdout.contains(part), "{format} lacks {part}: {output:#?}");
        }
    }
}

#[tokio::test]
async fn fail_on_decides_between_0_and_1_and_3_wins() {
    let (_models, sandbox) = ModelServer::start().await;
    for (paths, severity, code) in [
        (&["a.go"][..], "critical", 0),
        (&["a.go"], "warning", 1),
        (&["a.go"], "INFO", 1),
        (&["clean.go"], "info", 0),
        (&["a.go", "prose.go"], "warning", 3),
    ] {
        assert_eq!(sandbox.review(diff_of(paths), &["--fail-on", severity]).await.code, code, "{paths:?} {severity}");
    }
}

#[tokio::test]
async fn no_model_needs_no_model_and_not_even_a_data_folder() {
    let mut sandbox = Sandbox::new();
    sandbox.write("file", "");
    sandbox.set("models.cache_dir", "cache").set("models.offline", "true").set("data_dir", "file/data");
    let review = sandbox.review(diff_of(&["a.go"]), &["--no-model", "--repo", "widgets"]).await.json(0);
    assert_eq!(review["status"], "complete");
    assert_eq!(column(&review["files"], "added"), json!([1]));
    assert!(review["notes"][1].as_str().unwrap().starts_with("This result was not stored"), "{review}");
    sandbox.write("change.diff", diff_of(&["a.go"]));
    let text = sandbox.run(&["review", "--no-model", "--diff", "change.diff"]).await.stdout;
    assert!(text.starts_with("changed: a.go: modified, +1 -0\n"), "{text}");
    assert!(!sandbox.cwd.join("cache").exists());
}

#[tokio::test]
async fn bad_input_and_bad_settings_exit_2_with_their_cause() {
    let mut sandbox = Sandbox::new();
    let whole = diff_of(&["a.go"]);
    sandbox.review(&whole[..whole.len() - 3], &[]).await.assert_refused("truncated");
    sandbox.review("<!DOCTYPE html>\n<html><body>Sign in</body></html>", &[]).await.assert_refused("HTML");
    sandbox.review(vec![b'+'; (64 << 20) + 1], &[]).await.assert_refused("limit of 64 MiB");
    sandbox.run(&["review", "--diff", "missing.diff"]).await.assert_refused("cannot read missing.diff");
    sandbox.run(&["review"]).await.assert_refused("not a git repository");
    sandbox.review(whole.as_str(), &["--profile", "huge"]).await.assert_refused("tiny, demo, cpu, gpu");
    sandbox.set("generation.modle", "x").review(whole, &[]).await.assert_refused("PRECEDENT_GENERATION__MODEL");
}

#[tokio::test]
async fn models_are_listed_as_downloaded_once_pulled() {
    let sandbox = Sandbox::new();
    let pulled = sandbox.run(&["models", "pull", "--format", "json"]).await.json(0);
    let listed = sandbox.run(&["models", "list", "--format", "json"]).await.json(0);
    assert_eq!(column(&listed["profiles"], "selected"), json!([true, false, false, false, false]));
    assert_eq!(column(&listed["profiles"][0]["models"], "model"), column(&pulled["models"], "model"));
    assert_eq!(column(&listed["profiles"][0]["models"], "downloaded"), json!([true, true, true]));
}
