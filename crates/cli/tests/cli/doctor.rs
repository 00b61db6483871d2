//! Tests of `precedent doctor`.

use std::collections::BTreeMap;

use crate::support::fixtures::EXAMPLE_HISTORY;
use crate::support::model_server::ModelServer;
use crate::support::sandbox::Sandbox;
use crate::support::server::closed_address;

/// Runs `doctor`, expects this exit status, and returns `STATUS: MESSAGE` by subject.
async fn doctor(sandbox: &Sandbox, args: &[&str], code: i32) -> BTreeMap<String, String> {
    let report = sandbox.run(&[&["doctor", "--format", "json"], args].concat()).await.json(code);
    let text = |check: &serde_json::Value, field: &str| check[field].as_str().unwrap().to_owned();
    let row = |check| (text(check, "subject"), format!("{}: {}", text(check, "status"), text(check, "message")));
    report["checks"].as_array().unwrap().iter().map(row).collect()
}

#[track_caller]
fn assert_check(checks: &BTreeMap<String, String>, subject: &str, status: &str, words: &str) {
    let check = checks.get(subject).unwrap_or_else(|| panic!("no check of {subject}: {checks:#?}"));
    assert!(check.starts_with(status), "{checks:#?}");
    assert!(check.contains(words), "{checks:#?}");
}

fn closed_url() -> String {
    format!("http://{}", closed_address())
}

#[tokio::test]
async fn a_missing_model_is_a_warning_if_the_hub_has_it_and_nothing_is_downloaded() {
    let (_models, mut sandbox) = ModelServer::start().await;
    let checks = doctor(sandbox.set("models.cache_dir", "empty"), &[], 0).await;
    assert_check(&checks, "embedding model", "warning", "precedent models pull");
    assert_check(&checks, "embedding device", "", "the CPU");
    assert_check(&checks, "generation model", "passed", "scripted answers at");
    assert_check(&checks, "search index", "passed", "embedded Qdrant");
    assert_check(&checks, "store", "passed", "precedent.db");
    assert!(!sandbox.cwd.join("empty").exists());
}

#[tokio::test]
async fn every_failure_is_reported_with_its_remedy() {
    let mut sandbox = Sandbox::new();
    sandbox.set("models.cache_dir", "empty").set("models.offline", "true").set("generation.model", "./nowhere");
    sandbox.set("refinement.url", &closed_url()).set("refinement.model", "m").set("qdrant.url", &closed_url());
    let checks = doctor(sandbox.set("store.url", &closed_url().replace("http", "postgres")), &[], 3).await;
    for (subject, remedy) in [
        ("embedding model", "`models.offline`"),
        ("generation model", "neither a folder nor"),
        ("refinement model", "check that it is running"),
        ("search index", "`qdrant.url`"),
        ("store", "`store.url`"),
    ] {
        assert_check(&checks, subject, "failed", remedy);
    }
}

#[tokio::test]
async fn a_gateway_reports_on_each_replica_to_callers_with_a_token() {
    let (_models, mut sandbox) = ModelServer::start().await;
    let generation = sandbox.serve("generation").await;
    let down = closed_url();
    sandbox.write("tokens.toml", "[[token]]\nname = 'ci'\nsecret = 'sixteen-characters'\nrepos = ['*']");
    sandbox.set("auth.tokens_file", "tokens.toml").set("services.generation", &generation.url);
    for role in ["embedding", "search", "refinement"] {
        sandbox.set(&format!("services.{role}"), &down);
    }
    let gateway = sandbox.serve("gateway").await;
    assert_check(&doctor(&sandbox, &["--server", &gateway.url], 3).await, "gateway", "failed", "PRECEDENT_TOKEN");
    for args in [&["--server", &gateway.url][..], &["gateway"]] {
        let checks = doctor(sandbox.set("token", "sixteen-characters"), args, 3).await;
        assert_check(&checks, "generation service", "passed", "(1 replica)");
        assert_check(&checks, "generation model", "passed", "scripted");
        assert_check(&checks, "search service", "failed", "check that it is running");
    }
}

#[tokio::test]
async fn bad_settings_are_a_check_too() {
    for (role, setting, value, cause) in [
        ("all", "review.timeuot", "1m", "PRECEDENT_REVIEW__TIMEOUT"),
        ("gateway", "auth.tokens_file", "missing.toml", "missing.toml"),
        ("search", "search.listen", "0.0.0.0:7322", "auth.service_token"),
        ("generation", "generation.url", "http://localhost/v1", "`generation.model`"),
    ] {
        assert_check(&doctor(Sandbox::new().set(setting, value), &[role], 2).await, "settings", "failed", cause);
    }
}

#[tokio::test]
async fn a_history_that_has_lost_its_index_fails() {
    let (_models, sandbox) = ModelServer::start().await;
    assert_eq!(sandbox.run(&["history", "import", EXAMPLE_HISTORY]).await.code, 0);
    assert_check(&doctor(&sandbox, &[], 0).await, "history", "passed", "in the index");
    std::fs::remove_dir_all(sandbox.home().join(".local/share/precedent/index")).unwrap();
    assert_check(&doctor(&sandbox, &[], 3).await, "history", "failed", "history reindex");
}

#[tokio::test]
async fn a_cut_off_gguf_file_fails_and_a_small_cache_warns() {
    let mut sandbox = Sandbox::new();
    let whole = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../models/reference/llama/model.gguf")).unwrap();
    sandbox.write("cut.gguf", &whole[..whole.len() - 100]);
    sandbox.run(&["models", "pull", "--format", "json"]).await.json(0);
    let output =
        sandbox.set("refinement.model", "./cut.gguf").set("generation.kv_cache", "1MiB").run(&["doctor"]).await;
    assert_ne!(output.code, 0, "{output:?}");
    assert!(output.stdout.contains("its last tensor"), "{output:?}");
    assert!(output.stdout.contains("narrows the window"), "{output:?}");
}
