//! Tests of `review --staged` and `review PATH`.

use serde_json::{Value, json};

use crate::support::process::column;
use crate::support::sandbox::Sandbox;

const OPEN: &str = "chmod 777 /srv\n";

async fn review(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.run(&[&["review", "--no-model", "--format", "json"], args].concat()).await.json(0)
}

#[tokio::test]
async fn a_staged_review_reads_the_index_and_leaves_the_checkout_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.write("first.sh", OPEN);
    sandbox.shell("git init -qb main; echo .local > .git/info/exclude; git add first.sh").await;
    assert_eq!(column(&review(&sandbox, &["--staged"]).await["findings"], "path"), json!(["first.sh"]));

    sandbox.commit("Start", &[("unstaged.sh", "true\n")]).await;
    sandbox.shell("git switch -qc work").await;
    sandbox.commit("WIP", &[("committed.sh", OPEN)]).await;
    sandbox.write("staged.sh", OPEN);
    sandbox.shell("git add staged.sh; echo true > staged.sh").await;
    sandbox.write("unstaged.sh", OPEN);
    let state = async || sandbox.shell("git status --short; git log --all --oneline").await;
    let before = state().await;

    let staged = review(&sandbox, &["--staged"]).await;
    assert_eq!(column(&staged["findings"], "path"), json!(["staged.sh"]));
    assert_eq!(staged["head"], "");
    let with_branch = review(&sandbox, &["--staged", "--base", "main"]).await;
    assert_eq!(column(&with_branch["files"], "path"), json!(["committed.sh", "staged.sh"]));
    assert_eq!(state().await, before);
}

#[tokio::test]
async fn paths_start_at_the_current_folder_and_a_mistyped_one_is_refused() {
    let mut sandbox = Sandbox::new();
    let names = ["api/a.sh", "api/[b].sh", "api/gone.sh", "api2/a.sh", "web/a.sh", "web/same.sh"];
    sandbox.commit("Start", &names.map(|name| (name, name))).await;
    sandbox.shell("rm api/gone.sh; touch api2/new.sh").await;
    for name in ["api/a.sh", "api/[b].sh", "api2/a.sh", "web/a.sh"] {
        sandbox.write(name, OPEN);
    }
    sandbox.cwd.push("web");
    for (args, paths) in [
        (&["../api/"][..], json!(["api/[b].sh", "api/a.sh", "api/gone.sh"])),
        (&[".", "../api/[b].sh", "../api/gone.sh"], json!(["api/[b].sh", "api/gone.sh", "web/a.sh"])),
        (&["same.sh"], json!([])),
    ] {
        let review = review(&sandbox, args).await;
        assert_eq!(column(&review["files"], "path"), paths, "{args:?}");
        assert!(!review["notes"].to_string().contains("new.sh"), "{review:#}");
    }
    sandbox.run(&["review", "--no-model", "b.sh"]).await.assert_refused("web/b.sh is neither in the change nor");
    sandbox.run(&["review", "--no-model", "../.."]).await.assert_refused("is outside the repository");
}
