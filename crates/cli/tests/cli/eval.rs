//! Tests of `precedent eval`, with a scripted generator and refiner and a real encoder.

use serde_json::{Value, json};

use crate::support::fixtures::{checkout_with_api_change, diff_of};
use crate::support::model_server::{FINDING_MESSAGE, ModelServer};
use crate::support::process::column;
use crate::support::sandbox::Sandbox;

/// Returns a row in which a person gives the ignored error this name. The scripted refiner names it `err`.
fn revision(path: &str, name: &str) -> Value {
    let code = |name| format!("func read(path string) {{\n\tfile, {name} := os.Open(path)\n}}");
    json!({
        "path": path,
        "lang": "go",
        "old": code("_"),
        "comment": FINDING_MESSAGE,
        "new": code(name),
        "old_hunk": diff_of(&[path]).splitn(3, '\n').nth(2),
        "first": {"code": code("err").replace('\t', " ")},
        "second": code("_"),
    })
}

fn write_rows(sandbox: &Sandbox, rows: &[Value]) {
    sandbox.write("rows.jsonl", rows.iter().map(|row| format!("{row}\n")).collect::<String>());
}

#[tokio::test]
async fn stored_answers_are_scored_and_compared_without_a_model() {
    let mut sandbox = Sandbox::new();
    write_rows(
        sandbox.set("models.cache_dir", "none").set("models.offline", "true"),
        &[revision("a.go", "err"), revision("b.go", "err"), revision("c.go", "e")],
    );
    let report = sandbox
        .run(&["eval", "refine", "rows.jsonl", "--stored", "first,second", "--format", "json", "--html", "r.html"])
        .await
        .json(0);
    assert_eq!(["rows", "exact_match", "reindented_match", "patch_match"].map(|field| &report[field]), [3, 2, 2, 2]);
    assert_eq!(
        ["wins", "losses", "p_value", "cohens_g"].map(|field| report["comparisons"][0][field].as_f64().unwrap()),
        [0.0, 2.0, 0.5, -0.5]
    );
    assert!(sandbox.read("r.html").contains("<svg"));
    sandbox
        .run(&["eval", "refine", "rows.jsonl", "--stored", "third"])
        .await
        .assert_refused("no row has an answer under `third`");
    sandbox.run(&["eval", "refine", "rows.jsonl", "--lang", "c"]).await.assert_refused("no row whose `lang` is c");
    sandbox
        .run(&["eval", "refine", "rows.jsonl", "--artefact", "rows.jsonl", "--restart"])
        .await
        .assert_refused("no evaluation's artefact");
}

#[tokio::test]
async fn a_run_resumes_and_tries_only_its_failed_and_new_rows() {
    let (models, mut sandbox) = ModelServer::start().await;
    write_rows(&sandbox, &[revision("a.go", "err"), revision("prose.go", "err"), revision("c.go", "e")]);
    let args = ["eval", "review", "rows.jsonl", "--artefact", "run.json", "--format", "json"];
    let first = sandbox.run(&[&args[..], &["--limit", "2"]].concat()).await.json(3);
    assert_eq!(first["rows"], 2);
    assert_eq!(first["exact_match"], 1);
    assert_eq!(first["configurations"][0]["failed"], 1);
    assert!(first["bert_score"].as_f64().unwrap() > 0.999, "{first}");
    assert_eq!(first["review_bleu"], 100.0, "{first}");

    let calls = models.prompts().len();
    let second = sandbox.run(&args).await.json(3);
    assert_eq!(second["retained"], 2);
    assert_eq!(second["refine_em"], 0.5);
    assert!(models.prompts()[calls..].iter().all(|prompt| !prompt.contains(" a.go")));
    sandbox.set("generation.model", "another").run(&args).await.assert_refused("other data or settings");
}

#[tokio::test]
async fn configurations_are_compared_at_each_cutoff() {
    let (_models, sandbox) = ModelServer::start().await;
    write_rows(&sandbox, &[revision("a.go", "err")]);
    let report = sandbox
        .run(&["eval", "review", "rows.jsonl", "--compare", "default,merged,rerank,human", "--format", "json"])
        .await
        .json(0);
    let by_cutoff = |index: usize, field| column(&report["configurations"][index]["cutoffs"], field);
    assert_eq!(by_cutoff(0, "candidates"), json!([1.0, 1.0, 1.0, 1.0]));
    assert_eq!(by_cutoff(1, "candidates"), json!([1.0, 3.0, 3.0, 3.0]));
    assert_eq!(by_cutoff(3, "exact_match"), json!([1, 1, 1, 1]));
    assert!(
        by_cutoff(2, "review_bleu")[0].as_f64() < by_cutoff(1, "review_bleu")[0].as_f64(),
        "the scripted model ranks them backwards"
    );
    assert_eq!(report["comparisons"].as_array().unwrap().len(), 12);
    assert_eq!(sandbox.run(&["eval", "refine", "rows.jsonl", "--format", "json"]).await.json(0)["exact_match"], 1);
}

#[tokio::test]
async fn pull_requests_give_findings_per_change_precision_and_recall() {
    let (_models, sandbox) = ModelServer::start().await;
    let label = |path, line| json!({"note": "The error is dropped.", "path": path, "from_line": line, "to_line": line});
    let labels = [label("a.go", 2), label("a.go", 40), label("c.go", 2), label("c.go", 9)];
    write_rows(&sandbox, &[json!({"diff": diff_of(&["a.go", "b.go"]), "comments": labels})]);
    let report = sandbox.run(&["eval", "review", "rows.jsonl", "--format", "json"]).await.json(0);
    assert_eq!(["candidates", "precision", "recall"].map(|field| &report[field]), [2.0, 0.5, 0.25]);
}

#[tokio::test]
async fn a_judge_matches_findings_by_their_point_and_not_by_their_place() {
    let (models, mut sandbox) = ModelServer::start().await;
    let row = |note, line| json!({"diff": diff_of(&["a.go"]), "comments": [{"note": note, "path": "a.go", "from_line": line, "to_line": line}]});
    write_rows(
        &sandbox,
        &[row("Rename this.", 2), row("Rename that.", 2), row("The error is dropped.", 40), row("Why?", 40)],
    );
    let args = ["eval", "review", "rows.jsonl", "--format", "json"];
    let by_place = sandbox.run(&args).await.json(0);
    assert_eq!([&by_place["recall"], &by_place["judged_recall"]], [&json!(0.5), &Value::Null]);

    let judged = sandbox.set("judge.model", "judge").set("judge.url", &models.url).run(&args).await.json(0);
    assert_eq!(["recall", "judged_recall", "judged_precision"].map(|field| &judged[field]), [0.5, 0.25, 0.25]);
}

#[tokio::test]
async fn a_checkout_gives_a_labelled_hunk_the_rest_of_its_change_as_context() {
    let (models, mut sandbox) = ModelServer::start().await;
    sandbox.write("acme/widgets/.keep", "");
    sandbox.cwd.push("acme/widgets");
    checkout_with_api_change(&mut sandbox).await;
    sandbox.shell("git tag before").await;
    sandbox.shell("git add . && git commit -qm 'Remove builds'").await;
    let line = "\tfile, _ := client.JobsV1alpha1().Builds(space).Delete(path)";
    let row = json!({
        "repo": "acme/widgets",
        "base_commit": "before",
        "reviewed_commit": "main",
        "path": "remove.go",
        "comment": "Check it.",
        "old_hunk": format!("@@ -9,1 +9,2 @@\n \twait()\n+{line}"),
        "old": "",
        "new": format!("wait() {}", line.replace("_ :=", "err :=")),
    });
    sandbox.cwd = sandbox.home().to_owned();
    write_rows(&sandbox, &[row]);
    let args = [
        "eval",
        "review",
        "rows.jsonl",
        "--checkouts",
        ".",
        "--compare",
        "similar,random,semantic",
        "--format",
        "json",
    ];
    let report = sandbox.set("context.language_servers", "go=no-such-server").run(&args).await.json(0);
    assert_eq!(report["exact_match"], 1, "{report}");
    assert!(report["notes"][0].as_str().unwrap().contains("`no-such-server` is not installed"), "{report}");
    let reviews: Vec<_> = models.prompts().into_iter().filter(|prompt| prompt.contains("File: remove.go")).collect();
    assert_eq!(reviews.len(), 3, "{reviews:#?}");
    assert!(reviews[0].contains("JobsV1beta1"), "{reviews:#?}");
    assert_eq!(reviews[1].matches("Other code").count(), 6, "{reviews:#?}");
    assert!(!models.prompts().concat().contains("File: create.go"));
}
