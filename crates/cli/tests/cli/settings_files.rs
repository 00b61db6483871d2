//! Tests of `precedent init` and `precedent check`, and of folders' settings in a checkout.

use serde_json::json;

use crate::support::model_server::ModelServer;
use crate::support::process::column;
use crate::support::sandbox::Sandbox;

const RULE: &str = "[[rule]]\nid = 'no-sleep'\nseverity = 'warning'\nmessage = 'Wait.'\npattern = 'sleep'\n";

#[tokio::test]
async fn init_writes_a_valid_file_once_and_a_review_says_that_it_does_not_apply_yet() {
    let mut sandbox = Sandbox::new();
    sandbox.commit("Start", &[("pay/a.sh", "true\n")]).await;
    sandbox.run(&["check"]).await.assert_refused("`precedent init` writes one");
    sandbox.cwd.push("pay");
    for args in [&["init"][..], &["init", "."]] {
        assert_eq!(sandbox.run(args).await.code, 0);
        sandbox.run(args).await.assert_refused("is already there");
    }
    let checked = sandbox.run(&["check", "--format", "json"]).await.json(0);
    assert_eq!(checked["checked"], json!([".precedent.toml", "pay/.precedent.toml"]));
    assert!(sandbox.run(&["review", "--no-model"]).await.stdout.contains(".precedent.toml does not apply yet"));
}

#[tokio::test]
async fn check_tries_the_working_trees_rules_and_refuses_any_mistake() {
    let sandbox = Sandbox::new();
    let files = ["a.sh", "pay/a.sh", "pay/old/a.sh", "pay/\"odd\" name.sh"]
        .map(|name| (name, "true\r\nsleep 1\r\nchmod 777 /\r\n"));
    sandbox.commit("Start", &files).await;
    sandbox.write("pay/.precedent.toml", format!("\u{feff}ignore = ['old/', '*.toml']\r\n{RULE}"));
    let checked = sandbox.run(&["check", "--format", "json"]).await.json(0);
    assert_eq!(column(&checked["findings"], "path"), json!(["pay/\"odd\" name.sh", "pay/a.sh"]));
    assert_eq!(checked["findings"][0]["line"], 2);

    sandbox.write("draft.toml", RULE.replace("'sleep'", "'^true'"));
    assert!(sandbox.run(&["check", "draft.toml"]).await.stdout.starts_with("a.sh:1: warning (no-sleep) true"));
    sandbox.write("pay/.precedent.toml", "\nmin_severty = 'info'");
    sandbox.run(&["check"]).await.assert_refused("pay/.precedent.toml: there is a fault at line 2: unknown field");
}

#[tokio::test]
async fn a_folders_ignore_list_holds_for_an_import_and_a_repositorys_effort_for_a_review() {
    let (_models, sandbox) = ModelServer::start().await;
    let files =
        [("pay/.precedentignore", "keys.go\n"), (".precedent.toml", "effort = 'standard'"), ("a.go", "package a\n")];
    sandbox.commit("Start", &files).await;
    sandbox.write("c.json", r#"{"id": 1, "path": "pay/keys.go", "diff_hunk": "+x := y", "body": "Rename this."}"#);
    assert_eq!(sandbox.history(&["import", "c.json"]).await["repos"][0]["left_out"]["ignored"], 1);

    sandbox.write("a.go", "package a\n\nfunc f() {}\n");
    assert_eq!(sandbox.run(&["review", "--format", "json"]).await.json(0)["effort"], "standard");
    assert_eq!(sandbox.run(&["review", "--format", "json", "--effort", "quick"]).await.json(0)["effort"], "quick");
}
