//! Tests of `precedent eval escaped`, on a real history, with a scripted reviewer and judge.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::support::model_server::{FINDING_MESSAGE, ModelServer};
use crate::support::process::column;
use crate::support::sandbox::Sandbox;

const MINE: [&str; 4] = ["eval", "escaped", "--mine-only", "--format=json"];
const RUN: [&str; 3] = ["eval", "escaped", "--format=json"];
const BUG: &str = "file, _ := os.Open(path)";
const MENDED: &str = "file := mustOpen(path)";

fn go(line: &str) -> String {
    format!("package app\n\nfunc read(path string) {{\n\t{line}\n\tparse(file)\n}}\n")
}

/// Commits a bug to the file `name`, and then its fix, in whose message `CULPRIT` is replaced. Returns both ids.
async fn bug_and_fix(sandbox: &Sandbox, name: &str, message: &str) -> [String; 2] {
    let culprit = sandbox.commit(&format!("Add {name}"), &[(name, &go(BUG))]).await;
    let fix = sandbox.commit(&message.replace("CULPRIT", &culprit[..9]), &[(name, &go(MENDED))]).await;
    [culprit, fix]
}

/// Makes a repository below the sandbox's home with one change that has no bug, and sets a judge.
async fn checkout() -> (Arc<ModelServer>, Sandbox) {
    let (models, mut sandbox) = ModelServer::start().await;
    sandbox.set("judge.model", "judge").set("judge.url", &models.url);
    sandbox.cwd.push("acme/widgets");
    sandbox.commit("Start", &[("README.md", "Widgets.\n")]).await;
    sandbox.commit("Add a control", &[("control.go", &go(BUG))]).await;
    (models, sandbox)
}

/// Returns the requests that the reviewer has been sent, as one text.
fn seen_by_reviewer(models: &ModelServer) -> String {
    models.requests().iter().filter(|request| request["model"] != "judge").map(Value::to_string).collect()
}

#[tokio::test]
async fn each_row_says_how_its_culprit_was_found_and_no_model_is_asked() {
    let (models, sandbox) = checkout().await;
    let mut expected = Vec::new();
    for (name, message) in [
        ("blame", "Fix the opening of a missing file"),
        ("message", "Check the result\n\nThis has crashed since CULPRIT."),
        ("revert", "Revert \"Add it\"\n\nThis reverts commit CULPRIT."),
        ("trailer", "Check the result\n\nFixes: CULPRIT"),
    ] {
        let [culprit, fix] = bug_and_fix(&sandbox, &format!("{name}.go"), message).await;
        let base = sandbox.shell(&format!("git rev-parse {culprit}~")).await;
        expected.insert(0, json!([name, base, culprit, fix]));
    }
    let rows = sandbox.run(&MINE).await.json(0)["rows"].take();
    let [bugs @ .., control] = &rows.as_array().unwrap()[..] else { panic!("there is no row") };
    let found: Vec<_> =
        bugs.iter().map(|row| json!([row["found_by"], row["base"], row["head"], row["golden"][0]["fix"]])).collect();
    assert_eq!(found, expected);
    assert_eq!([&control["set"], &control["title"]], ["control", "Add a control"]);
    assert!(models.requests().is_empty());

    let limited = sandbox.run(&[&MINE[..], &["--limit=1"]].concat()).await.json(0);
    assert_eq!(column(&limited["rows"], "set"), json!(["escaped", "control"]));
    assert_eq!(sandbox.run(&[&MINE[..], &["--since=2999-01-01"]].concat()).await.json(0)["rows"], json!([]));
    assert_eq!(sandbox.shell("git status --porcelain").await, "");
}

#[tokio::test]
async fn typos_build_repairs_changes_of_mind_and_bugs_that_were_never_merged_are_left_out() {
    let (_models, sandbox) = checkout().await;
    bug_and_fix(&sandbox, "typo.go", "Fix a typo\n\nFixes: CULPRIT").await;
    bug_and_fix(&sandbox, "build.go", "Fix the build on Windows\n\nFixes: CULPRIT").await;
    bug_and_fix(&sandbox, "mind.go", "Revert \"Add it\"\n\nThis reverts commit CULPRIT.\nWe decided against it.").await;
    let culprit = sandbox.commit("Add a comment", &[("comment.go", &go("// Opens it."))]).await;
    sandbox.commit(&format!("Correct it\n\nFixes: {culprit}"), &[("comment.go", &go("// Parses it."))]).await;
    sandbox.shell("git switch -qc work").await;
    bug_and_fix(&sandbox, "branch.go", "Check the result\n\nFixes: CULPRIT").await;
    sandbox.shell("git switch -q main && git merge -q --no-ff -m Merge work").await;

    let mined = sandbox.run(&MINE).await.json(0);
    assert_eq!(mined["rows"], json!([]));
    let notes = [
        "Left out 1 fix whose bug was merged in the same branch.",
        "Left out 3 fixes whose message names a culprit, but tells of a typo, the build or a change of mind.",
    ];
    assert_eq!(mined["notes"], json!(notes));
    sandbox.run(&RUN).await.assert_refused("gives no escaped bug");
}

#[tokio::test]
async fn a_run_confirms_blame_reports_what_was_caught_and_resumes() {
    let (models, sandbox) = checkout().await;
    bug_and_fix(&sandbox, "caught.go", "Fix the dropped error <script>").await;
    bug_and_fix(&sandbox, "missed.go", "Close the file\n\nFixes: CULPRIT").await;
    bug_and_fix(&sandbox, "blamed.go", "Fix something unrelated").await;
    bug_and_fix(&sandbox, "wording.go", "Change only wording\n\nFixes: CULPRIT").await;

    let report = sandbox.run(&[&RUN[..], &["--html=../report.html"]].concat()).await.json(0);
    assert_eq!(
        ["bugs", "caught", "controls", "control_findings", "wrong_findings"].map(|field| &report[field]),
        [2, 1, 1, 1, 1]
    );
    assert_eq!(report["recall"], 0.5);
    assert!(report["input_tokens"].as_u64() > Some(0));
    assert_eq!(report["notes"].as_array().unwrap().len(), 2, "{report}");
    let html = sandbox.read("../report.html");
    for part in ["<h1>Precedent caught 1 of your last 2 escaped bugs.</h1>", FINDING_MESSAGE, MENDED, "&lt;script&gt;"]
    {
        assert!(html.contains(part), "{part}");
    }
    for forbidden in ["<script", "src=", "href=", "url("] {
        assert!(!html.contains(forbidden), "{forbidden}");
    }

    let calls = models.requests().len();
    sandbox.commit("Add a page", &[("page.md", "More.\n")]).await;
    let again = sandbox.run(&RUN[..2]).await;
    assert!(again.stdout.starts_with("Precedent caught 1 of your last 2 escaped bugs.\n"), "{again:?}");
    assert_eq!(models.requests().len(), calls);
}

#[tokio::test]
async fn the_reviewer_sees_nothing_later_and_no_model_sees_what_is_ignored_today() {
    let (models, mut sandbox) = checkout().await;
    sandbox.set("embedding.url", &models.url).set("embedding.model", "scripted");
    let culprit = sandbox.commit("Add it", &[("a.go", &go(BUG)), ("private.go", &go("hiddenCall()"))]).await;
    let later = [
        ("a.go", go(MENDED)),
        ("later.go", go("")),
        ("AGENTS.md", "A later lesson.".into()),
        (".precedentignore", "private.go".into()),
    ];
    sandbox
        .commit(
            &format!("A later error\n\nFixes: {culprit}"),
            &later.each_ref().map(|(name, text)| (*name, text.as_str())),
        )
        .await;
    let comment = json!({"id": 1, "path": "a.go", "body": "A later comment on the ignored error.", "diff_hunk": format!("@@ -0,0 +1 @@\n+\t{BUG}")});
    sandbox.write("../comments.jsonl", comment.to_string());
    sandbox.history(&["import", "../comments.jsonl"]).await;

    let report = sandbox.run(&[&RUN[..], &["--compare=standard,quick:other"]].concat()).await.json(0);
    assert_eq!(column(&report["configurations"], "efforts"), json!([{"standard": 2}, {"quick": 2}]));
    assert_eq!(column(&report["configurations"], "caught"), json!([0, 1]));
    assert_eq!(report["configurations"][1]["models"]["generation"], "other");
    assert_eq!(report["comparisons"][0]["wins"], 1);
    let seen = seen_by_reviewer(&models);
    assert!(seen.contains("README.md"), "the root folder was listed");
    assert!(!seen.contains("A later") && !seen.contains("later.go") && !seen.contains(MENDED));
    assert!(!json!(models.requests()).to_string().contains("hiddenCall"));
}

#[tokio::test]
async fn saved_rows_can_be_edited_and_run_from_outside_the_checkout() {
    let (models, mut sandbox) = checkout().await;
    let [culprit, _] = bug_and_fix(&sandbox, "a.go", "Fix the dropped error").await;
    bug_and_fix(&sandbox, "b.go", "Fix something unrelated").await;
    sandbox.shell("git remote add origin https://git.example.com/acme/widgets.git").await;
    sandbox.run(&[&MINE[..], &["--output=../../rows.jsonl"]].concat()).await.json(0);
    sandbox.cwd = sandbox.home().to_owned();
    let own_row = json!({"repo": "acme/widgets", "head": &culprit[..8], "golden": [{"comment": "It leaks the file."}]});
    sandbox.write("rows.jsonl", format!("\u{feff}{}\r\n{own_row}", sandbox.read("rows.jsonl").replace('\n', "\r\n")));

    let args = [&RUN[..], &["rows.jsonl", "--checkouts=."]].concat();
    let report = sandbox.run(&args).await.json(0);
    assert_eq!(["bugs", "caught", "controls"].map(|field| &report[field]), [2, 1, 1]);
    assert_eq!(report["notes"], json!(["Left out 1 fix whose blame the judge did not confirm."]));
    assert!(!seen_by_reviewer(&models).contains("leaks"));

    sandbox.run(&args[..4]).await.assert_refused("row 1: git rev-parse");
    sandbox.write("rows.jsonl", json!({"repo": "acme/widgets", "head": "1234567"}).to_string());
    sandbox.run(&args).await.assert_refused("has no commit \"1234567\"");
}

#[tokio::test]
async fn a_failed_review_is_not_counted_as_a_miss_and_a_failed_judge_costs_no_second_review() {
    let (models, mut sandbox) = checkout().await;
    bug_and_fix(&sandbox, "a.go", "Check the error\n\nFixes: CULPRIT").await;
    bug_and_fix(&sandbox, "prose.go", "Check the error\n\nFixes: CULPRIT").await;
    let report = sandbox.run(&RUN).await.json(3);
    assert_eq!([&report["bugs"], &report["caught"], &report["configurations"][0]["unfinished"]], [1, 1, 1]);

    sandbox.set("judge.url", &format!("{}/missing", models.url));
    assert_eq!(sandbox.run(&RUN).await.json(3)["bugs"], 0);
    let reviews = seen_by_reviewer(&models).matches("File: a.go").count();
    sandbox.run(&RUN).await.json(3);
    assert_eq!(seen_by_reviewer(&models).matches("File: a.go").count(), reviews);
}
