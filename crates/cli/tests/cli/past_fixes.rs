//! Tests of the rule on changes that undo a past fix.

use serde_json::Value;

use crate::support::model_server::ModelServer;
use crate::support::sandbox::Sandbox;

const BUGGY: &str = "def mean(values):\n    total = sum(values)\n    return total / len(values)\n";
const GUARD: &str = "    if not values:\n        return 0\n";

fn with_line(code: &str) -> String {
    BUGGY.replace("    return", &format!("{code}    return"))
}

/// Makes a repository in which a commit with this `message` has turned `before` into `after`. Returns that commit's id.
async fn history(sandbox: &Sandbox, message: &str, before: &str, after: &str) -> String {
    sandbox.commit("Start", &[("stats.py", before)]).await;
    let fix = sandbox.commit(message, &[("stats.py", after), ("test_stats.py", "assert mean([]) == 0\n")]).await;
    sandbox.commit("Add a note", &[("notes.md", "Means.\n")]).await;
    fix
}

async fn findings(sandbox: &Sandbox, flags: &[&str]) -> Vec<Value> {
    let review = sandbox.run(&[&["review", "--no-model", "--format=json"], flags].concat()).await.json(0);
    review["findings"].as_array().unwrap().clone()
}

#[tokio::test]
async fn removing_what_a_fix_added_cites_the_fix_even_after_a_rename() {
    let sandbox = Sandbox::new();
    let fix = history(&sandbox, "Fix a crash on an empty list", BUGGY, &with_line(GUARD)).await;
    sandbox.shell("git mv stats.py maths.py && git commit -qm 'Rename it'").await;
    sandbox.write("maths.py", BUGGY);

    let [finding] = &findings(&sandbox, &[]).await[..] else { panic!("there is not one finding") };
    assert_eq!(["rule_id", "path", "side"].map(|field| &finding[field]), ["undone-fix", "maths.py", "old"]);
    assert_eq!(finding["severity"], "info");
    assert_eq!([&finding["line"], &finding["near_line"]], [3, 2]);
    assert!(finding["message"].as_str().unwrap().contains(&fix[..12]));
    assert_eq!(finding["precedents"][0]["commit"], fix);
    assert_eq!(finding["precedents"][0]["fix"]["new"], GUARD.trim_end());
}

#[tokio::test]
async fn putting_back_what_a_fix_removed_is_found_on_the_added_line() {
    for fixed in [BUGGY.to_owned(), with_line("    values = list(values)\n")] {
        let sandbox = Sandbox::new();
        let buggy = with_line("    values.clear()\n");
        history(&sandbox, "Keep the list\n\nFixes #12", &buggy, &fixed).await;
        sandbox.write("stats.py", buggy);
        let found = findings(&sandbox, &[]).await;
        assert_eq!([&found[0]["side"], &found[0]["code"]], ["new", "    values.clear()"]);
    }
}

#[tokio::test]
async fn code_that_is_moved_rewritten_or_deleted_whole_is_not_an_undone_fix() {
    let sandbox = Sandbox::new();
    history(&sandbox, "Fix a crash on an empty list", BUGGY, &with_line(GUARD)).await;
    for code in [
        BUGGY.replace("    total =", &format!("{GUARD}    total =")),
        with_line(GUARD).replace("    ", "\t"),
        with_line("    if len(values) == 0:\n        return 0.0\n"),
        with_line("    require_items(values)\n"),
        "def mean(values):\n    total = sum(values)\n".to_owned(),
    ] {
        sandbox.write("stats.py", &code);
        assert_eq!(findings(&sandbox, &[]).await, [] as [Value; 0], "{code}");
    }
    sandbox.write("stats.py", BUGGY);
    sandbox.write("checks.py", format!("def check(values):\n{GUARD}"));
    sandbox.shell("git add checks.py").await;
    assert_eq!(findings(&sandbox, &[]).await, [] as [Value; 0]);
}

#[tokio::test]
async fn a_commit_that_is_no_bug_fix_may_be_undone() {
    for message in ["Return zero for an empty list", "Fix a compiler warning"] {
        let sandbox = Sandbox::new();
        history(&sandbox, message, BUGGY, &with_line(GUARD)).await;
        sandbox.write("stats.py", BUGGY);
        assert_eq!(findings(&sandbox, &[]).await, [] as [Value; 0], "{message}");
    }
}

#[tokio::test]
async fn a_declared_revert_and_the_repositorys_settings_keep_the_rule_quiet() {
    let sandbox = Sandbox::new();
    let fix = history(&sandbox, "Fix a crash on an empty list", BUGGY, &with_line(GUARD)).await;
    sandbox.shell(&format!("git switch -qc work && git revert --no-edit {fix}")).await;
    assert_eq!(findings(&sandbox, &[]).await.len(), 0);
    sandbox.shell("git commit -q --amend -m 'Simplify the mean'").await;
    assert_eq!(findings(&sandbox, &[]).await.len(), 1);
    assert_eq!(findings(&sandbox, &[&format!("--title={} is not needed", &fix[..7])]).await.len(), 0);

    for settings in ["disabled_rules = ['undone-fix']", "ignore = ['stats.py']", "min_severity = 'critical'"] {
        sandbox.shell("git switch -q main").await;
        sandbox.commit("Add settings", &[(".precedent.toml", settings)]).await;
        assert_eq!(findings(&sandbox, &["--head=work"]).await.len(), 0, "{settings}");
    }
}

#[tokio::test]
async fn the_model_is_told_of_an_undone_fix_without_its_secrets() {
    let (models, sandbox) = ModelServer::start().await;
    history(&sandbox, "Fix a crash with token = \"q7Zk3Vd81nPw0sLx\"", BUGGY, &with_line(GUARD)).await;
    sandbox.write("stats.py", BUGGY);
    let output = sandbox.run(&["review", "--effort=standard"]).await;
    assert!(output.stdout.contains("Fix a crash with token = \"<redacted>\""), "{output:?}");
    assert!(models.prompts()[0].contains("In stats.py, Precedent undone-fix: This removes"), "{:?}", models.prompts());
    assert!(!(output.stdout + &models.prompts().concat()).contains("q7Zk3V"));
}
