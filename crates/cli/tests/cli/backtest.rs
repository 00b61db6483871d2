//! Tests of `precedent eval history`, with the real embedding model.

use serde_json::{Value, json};

use crate::support::fixtures::EXAMPLE_HISTORY;
use crate::support::model_server::ModelServer;
use crate::support::process::column;
use crate::support::sandbox::Sandbox;

/// Writes a history of ten pull requests. The last three are tested, and the first of those repeats an earlier point.
fn write_history(sandbox: &Sandbox) {
    let threads = [
        ("file, _ := os.Open(name)", "The error from os.Open is ignored here."),
        ("color: #ff0000;", "Use the palette rather than a literal colour."),
        ("time.Sleep(5 * time.Second)", "Sleeping makes this test slow and flaky."),
        ("password := flag.String()", "Secrets must not come from the command line."),
        ("rows, err := db.Query(sql)", "This query needs an index on the owner."),
        ("mutex.Lock()", "The lock is held across a network call."),
        ("version = 1.2.3", "Please bump the version in the changelog too."),
        ("file, _ := os.Open(path)", "Do not ignore the error from os.Open."),
        ("total := price * 1.19", "The tax rate belongs in the settings."),
        ("for {", "Nothing ever ends this loop when shutting down."),
    ];
    let rows = (10..).zip(threads).map(|(day, (code, body))| {
        json!({
            "id": day,
            "path": "a.go",
            "body": body,
            "diff_hunk": format!("@@ -1,9 +1,9 @@\n func f() {{\n+\t{code}"),
            "created_at": format!("2024-01-{day}T00:00:00Z"),
            "html_url": format!("https://git.example.com/a/b/pull/{day}"),
        })
    });
    sandbox.write("history.json", Value::from_iter(rows).to_string());
}

#[tokio::test]
async fn a_backtest_reports_hits_and_has_another_model_judge_reviews() {
    let (models, mut sandbox) = ModelServer::start().await;
    write_history(&sandbox);
    sandbox.run(&["eval", "history", EXAMPLE_HISTORY]).await.assert_refused("too little");
    let command = ["eval", "history", "history.json", "--judge", "2", "--html", "report.html", "--format", "json"];
    sandbox.run(&command).await.assert_refused("judge.model");

    let report = sandbox.set("judge.url", &models.url).set("judge.model", "judge").run(&command).await.json(0);
    assert_eq!(
        ["queries", "hit_at_5", "line_known_hit_at_5"].map(|field| report[field].as_f64().unwrap()),
        [3.0, 1.0 / 3.0, 1.0 / 3.0]
    );
    assert_eq!(report["test"]["methods"][0]["hit_at"]["1"]["count"], 1);
    assert_eq!(column(&report["judged"]["misses"], "url"), json!(["https://git.example.com/a/b/pull/18"]));
    assert!(sandbox.read("report.html").contains("missed: &quot;The tax rate"));
    let reviews: String =
        models.prompts().into_iter().filter(|prompt| !prompt.contains("The program's findings")).collect();
    assert!(reviews.contains("is ignored here"), "{reviews}");
    assert!(!reviews.contains("Do not ignore"), "{reviews}");
    assert_eq!(sandbox.history(&["stats"]).await["repos"], json!([]));

    sandbox.history(&["import", EXAMPLE_HISTORY, "--repo", "ours"]).await;
    let report = sandbox.run(&[&command[..], &["--repo", "ours"]].concat()).await.json(3);
    assert!(report["notes"].to_string().contains("is in use"), "{report:#}");
    sandbox.set("judge.model", "scripted").run(&command).await.assert_refused("its own judge");
}
