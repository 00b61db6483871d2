//! Importing and recalling past reviews, with the real embedding model and the embedded index.

use serde_json::json;

use crate::model_server::{ModelServer, diff_of};
use crate::sandbox::{EXAMPLE_DIFF, EXAMPLE_HISTORY, EXAMPLE_REPO, Sandbox, column};

const IMPORT: [&str; 5] = ["history", "import", EXAMPLE_HISTORY, "--format", "json"];

#[tokio::test]
async fn comments_on_similar_code_are_shown_and_only_those_that_agree_are_cited() {
    let (server, sandbox) = ModelServer::start().await;
    sandbox.run(&IMPORT).await.json(0);
    let elsewhere = sandbox.review(diff_of(&["a.go"]), &["--repo", "git.example.com/acme/other"]).await.json(0);
    assert!(elsewhere["usage"].get("embedding").is_none() && !server.prompts().concat().contains("Please check it"));

    // Two commands at once take turns with the embedded index.
    let review = async || sandbox.review(std::fs::read(EXAMPLE_DIFF).unwrap(), &["--repo", EXAMPLE_REPO]).await.json(0);
    let (first, second) = tokio::join!(review(), review());
    let prompts = server.prompts().concat();
    assert!(prompts.contains("Please check it") && prompts.contains("never closed"), "{prompts}");
    assert!(!prompts.contains("palette") && !prompts.contains("Done."), "{prompts}");
    assert_eq!(column(&first["findings"][0]["precedents"], "path"), json!(["cache/disk.go"]));
    assert_eq!(first["findings"], second["findings"]);
}

#[tokio::test]
async fn a_lost_index_is_noticed_and_rebuilt_from_the_store() {
    let (_server, mut sandbox) = ModelServer::start().await;
    sandbox.set("data_dir", "data").run(&IMPORT).await.json(0);
    std::fs::remove_dir_all(sandbox.cwd.join("data/index")).unwrap();
    let review = sandbox.review(diff_of(&["a.go"]), &["--repo", EXAMPLE_REPO]).await.json(3);
    assert!(review["problems"][0]["message"].as_str().unwrap().contains("precedent history reindex"), "{review:#}");
    assert_eq!(column(&review["findings"], "path"), json!(["a.go"]));

    for indexed in [3, 0] {
        let done = sandbox.run(&["history", "reindex", "--repo", EXAMPLE_REPO, "--format", "json"]).await.json(0);
        assert_eq!(done, json!({"schema_version": 1, "repo": EXAMPLE_REPO, "threads": 3, "indexed": indexed}));
    }
    sandbox.review(diff_of(&["a.go"]), &["--repo", EXAMPLE_REPO]).await.json(0);
}

#[tokio::test]
async fn an_import_that_could_not_be_indexed_is_finished_by_the_next() {
    let mut sandbox = Sandbox::new();
    let failed = sandbox.set("embedding.model", "./missing").run(&IMPORT).await;
    assert!(failed.code == 3 && failed.stderr.contains("stored but not indexed"), "{failed:?}");
    for indexed in [3, 0] {
        let imported = sandbox.set("embedding.model", "").run(&IMPORT).await.json(0);
        assert_eq!(
            (&imported["repos"][0]["unchanged"], &imported["repos"][0]["indexed"]),
            (&json!(4), &json!(indexed))
        );
    }
}

#[tokio::test]
async fn a_bad_row_is_named_and_costs_no_other() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.jsonl", "{\"id\": 9}\n".to_owned() + &std::fs::read_to_string(EXAMPLE_HISTORY).unwrap());
    let outcome = sandbox.run(&["history", "import", "rows.jsonl", "--repo", "widgets", "--format", "json"]).await;
    let imported = outcome.json(2);
    assert_eq!((column(&imported["repos"], "added"), column(&imported["rejected"], "line")), (json!([4]), json!([1])));
    assert!(outcome.stderr.contains("row 1 (line 1)"), "{}", outcome.stderr);
}
