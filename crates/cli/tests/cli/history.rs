//! Tests of importing and recalling past reviews, with the real embedding model and the embedded index.

use std::path::Path;
use std::time::Duration;

use precedent_proto::v1::GetReviewRequest;
use serde_json::{Value, json};

use crate::support::fixtures::{EXAMPLE_DIFF, EXAMPLE_HISTORY, EXAMPLE_REPO, diff_of};
use crate::support::model_server::ModelServer;
use crate::support::process::{column, eventually};
use crate::support::sandbox::Sandbox;

const IMPORT: [&str; 5] = ["history", "import", EXAMPLE_HISTORY, "--format", "json"];
const MINILM: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// Returns whether any file below `folder`, apart from the search index, has `text` in it.
fn is_on_disk(folder: &Path, text: &str) -> bool {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).any(|path| {
        if path.is_dir() {
            !path.ends_with("index") && is_on_disk(&path, text)
        } else {
            String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains(text)
        }
    })
}

#[tokio::test]
async fn comments_on_similar_code_are_shown_and_only_those_that_agree_are_cited() {
    let (models, sandbox) = ModelServer::start().await;
    sandbox.run(&IMPORT).await.json(0);
    let elsewhere = sandbox.review(diff_of(&["a.go"]), &["--repo", "git.example.com/acme/other"]).await.json(0);
    assert!(elsewhere["usage"].get("embedding").is_none());
    assert!(!models.prompts().concat().contains("Please check it"));

    // Two commands at once take turns with the embedded index.
    let review = async || sandbox.review(std::fs::read(EXAMPLE_DIFF).unwrap(), &["--repo", EXAMPLE_REPO]).await.json(0);
    let (first, second) = tokio::join!(review(), review());
    let prompts = models.prompts().concat();
    assert!(prompts.contains("Please check it"), "{prompts}");
    assert!(prompts.contains("never closed"), "{prompts}");
    assert!(!prompts.contains("palette"), "{prompts}");
    assert!(!prompts.contains("Done."), "{prompts}");
    let precedents = &first["findings"][0]["precedents"];
    assert_eq!(column(precedents, "url"), json!(["https://git.example.com/acme/widgets/pull/12#discussion_r1"]));
    assert_eq!(precedents[0]["outcome"], "reported_fixed");
    assert_eq!(first["findings"][0]["confidence"], 0.933);
    assert_eq!(first["findings"], second["findings"]);
}

#[tokio::test]
async fn a_lost_index_is_noticed_and_rebuilt_from_the_store() {
    let (models, mut sandbox) = ModelServer::start().await;
    sandbox.set("data_dir", "data").run(&IMPORT).await.json(0);
    std::fs::remove_dir_all(sandbox.cwd.join("data/index")).unwrap();
    let review = sandbox.review(diff_of(&["a.go"]), &["--repo", EXAMPLE_REPO]).await.json(3);
    assert!(review["problems"][0]["message"].as_str().unwrap().contains("precedent history reindex"), "{review:#}");
    assert_eq!(column(&review["findings"], "path"), json!(["a.go"]));

    sandbox.set("embedding.url", &models.url).set("embedding.model", "bytes");
    sandbox.review(diff_of(&["a.go"]), &["--repo", EXAMPLE_REPO]).await.json(3);
    sandbox.set("embedding.url", "").set("embedding.model", "");

    for indexed in [3, 0] {
        let done = sandbox.history(&["reindex"]).await;
        assert_eq!(done["repos"], json!([{"repo": EXAMPLE_REPO, "threads": 3, "indexed": indexed, "model": MINILM}]));
    }
    sandbox.review(diff_of(&["a.go"]), &["--repo", EXAMPLE_REPO]).await.json(0);
}

#[tokio::test]
async fn an_import_that_could_not_be_indexed_is_finished_by_the_next() {
    let mut sandbox = Sandbox::new();
    let failed = sandbox.set("embedding.model", "./missing").run(&IMPORT).await;
    assert_eq!(failed.code, 3, "{failed:?}");
    assert!(failed.stderr.contains("stored but not indexed"), "{failed:?}");
    for indexed in [3, 0] {
        let imported = sandbox.set("embedding.model", "").run(&IMPORT).await.json(0);
        assert_eq!(imported["repos"][0]["unchanged"], 3);
        assert_eq!(imported["repos"][0]["indexed"], json!(indexed));
    }
}

#[tokio::test]
async fn a_bad_row_is_named_and_costs_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.jsonl", "{\"id\": 9}\n".to_owned() + &std::fs::read_to_string(EXAMPLE_HISTORY).unwrap());
    let output = sandbox.run(&["history", "import", "rows.jsonl", "--repo", "widgets", "--format", "json"]).await;
    let imported = output.json(2);
    assert_eq!(column(&imported["repos"], "added"), json!([3]));
    assert_eq!(column(&imported["rejected"], "line"), json!([1]));
    assert!(output.stderr.contains("row 1 (line 1)"), "{}", output.stderr);
}

#[tokio::test]
async fn an_export_imports_as_the_same_history() {
    let first = Sandbox::new();
    let second = Sandbox::new();
    first.history(&["import", EXAMPLE_HISTORY, "--repo", "fork"]).await;
    let export = first.run(&["history", "export"]).await.stdout;
    for (sandbox, added) in [(&first, 0), (&second, 3)] {
        sandbox.write("export.jsonl", &export);
        let imported = &sandbox.history(&["import", "export.jsonl"]).await["repos"][0];
        assert_eq!(
            ["repo", "added", "updated"].map(|field| &imported[field]),
            [&json!("local/fork"), &json!(added), &json!(0)]
        );
        assert_eq!(sandbox.run(&["history", "export"]).await.stdout, export);
    }
    assert_eq!(first.history(&["stats"]).await, second.history(&["stats"]).await);
}

#[tokio::test]
async fn reviews_go_on_while_the_history_moves_to_another_model() {
    let (models, mut sandbox) = ModelServer::start().await;
    sandbox.run(&IMPORT).await.json(0);
    // The new model has vectors of another length, so a search that mixed the two would fail.
    sandbox
        .set("embedding.url", &models.url)
        .set("embedding.model", "bytes")
        .set("history.support_floor", "0")
        .set("history.recall_floor", "0");
    for is_moved in [false, true] {
        let review = sandbox.review(diff_of(&["a.go"]), &["--repo", EXAMPLE_REPO]).await.json(0);
        assert_eq!(review["findings"][0]["precedents"].as_array().unwrap().len(), if is_moved { 3 } else { 2 });
        assert_eq!(review["notes"].to_string().contains("history reindex"), !is_moved, "{review:#}");
        assert_eq!(sandbox.history(&["reindex"]).await["repos"][0]["indexed"], if is_moved { 0 } else { 3 });
    }
    let stats = sandbox.set("embedding.url", "").set("embedding.model", "").history(&["stats"]).await;
    assert_eq!(stats["repos"][0]["indexed"], 0);
    assert_eq!(stats["repos"][0]["model"], "bytes");
}

#[tokio::test]
async fn what_is_forgotten_leaves_every_store_and_stays_out_until_that_is_undone() {
    let (_models, mut sandbox) = ModelServer::start().await;
    let server = sandbox.set("data_dir", "data").set("cache.enabled", "true").serve("all").await.ready().await;
    sandbox.set("profile", "").set("server", &server.url).run(&IMPORT).await.json(0);
    let review = async || sandbox.review(diff_of(&["a.go"]), &["--repo", EXAMPLE_REPO]).await.json(0);
    let id = review().await["id"].as_str().unwrap().to_owned();
    let data = sandbox.cwd.join("data");
    let text = "Please check it";
    assert!(is_on_disk(&data, text));

    sandbox.run(&["history", "forget", "--repo", EXAMPLE_REPO, "--author", " "]).await.assert_refused("author");
    assert_eq!(sandbox.history(&["forget", "--author", "Reviewer-1"]).await["deleted"], 1);
    assert!(!is_on_disk(&data, text));
    assert!(!is_on_disk(&data, "reviewer-1"));
    assert_eq!(sandbox.run(&IMPORT).await.json(0)["repos"][0]["left_out"]["forgotten"], 1);
    assert_eq!(sandbox.history(&["stats"]).await["repos"][0]["indexed"], 2);
    let after = review().await;
    assert_eq!(after["usage"]["generation"]["cached_calls"], 0);
    assert_eq!(after["findings"][0]["precedents"], json!([]));

    assert_eq!(sandbox.history(&["forget", "--repo", EXAMPLE_REPO]).await["deleted"], 2);
    assert!(server.gateway().get_review(GetReviewRequest { id }).await.is_err());
    assert!(!is_on_disk(&data, "os.Open"));
    assert_eq!(sandbox.history(&["stats", "--repo", EXAMPLE_REPO]).await["repos"][0]["indexed"], 0);
    assert_eq!(sandbox.run(&IMPORT).await.json(0)["repos"][0]["added"], 0);
    for (undo, added) in [(["--repo", EXAMPLE_REPO], 2), (["--author", "reviewer-1"], 1)] {
        sandbox.history(&["forget", "--undo", undo[0], undo[1]]).await;
        assert_eq!(sandbox.run(&IMPORT).await.json(0)["repos"][0]["added"], added);
    }
}

#[tokio::test]
async fn an_import_that_is_killed_and_repeated_gives_the_index_of_a_clean_one() {
    let rows = |edition: &str| {
        let row = |id| json!({"id": id, "path": "a.go", "diff_hunk": format!("+x{id} := f()"), "body": format!("{edition} {id}")});
        (0..300).map(|id| format!("{}\n", row(id))).collect::<String>()
    };
    let clean = Sandbox::new();
    let mut killed = Sandbox::new();
    let import = ["history", "import", "rows.jsonl", "--repo", "r"];
    killed.set("data_dir", "data").write("rows.jsonl", rows("Check"));
    let has_index = || killed.cwd.join("data/index").read_dir().is_ok_and(|entries| entries.count() > 2);
    // The import is killed while it makes the index, and later while it stores edits.
    for (edition, delay) in [("Check", 0), ("Check", 600), ("Rename", 300), ("Rename", 700)] {
        killed.write("rows.jsonl", rows(edition));
        let mut child = killed.spawn(&import);
        eventually(async || has_index()).await;
        tokio::time::sleep(Duration::from_millis(delay)).await;
        child.kill().await.unwrap();
    }
    clean.write("rows.jsonl", rows("Rename"));
    let state = async |sandbox: &Sandbox| -> [Value; 4] {
        sandbox.history(&import[1..]).await;
        let mut found =
            sandbox.history(&["search", "Rename 7", "--code", "x7 := f()", "--repo", "r", "--limit", "3"]).await;
        [
            found["precedents"].take(),
            sandbox.history(&["stats"]).await,
            sandbox.history(&["reindex"]).await,
            sandbox.history(&["export"]).await,
        ]
    };
    let expected = state(&clean).await;
    let found = state(&killed).await;
    assert_eq!(expected[0][0]["similarity"], 1.0);
    assert_eq!(expected[1]["repos"][0]["indexed"], 300);
    assert_eq!(found, expected);
}
