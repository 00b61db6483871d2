//! Tests of `precedent fix` and its evaluations, with a scripted model and a real test command.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::support::fixtures::diff_of;
use crate::support::model_server::{FINDING_MESSAGE, ModelServer};
use crate::support::process::{column, wait_for_output};
use crate::support::sandbox::Sandbox;

const CART: &str =
    "from shop.tax import rate\r\n\r\ntoken = \"q7Zk3Vd81nPw0sLx\"\r\ndef total(net):\r\n    return net - net * rate()";
const TAX: &str = "def rate():\n    return 2\n";
const TEST: &str = "from shop.cart import total\nassert total(10) == 12, f'the total is {total(10)}'\n";
const FIX: [&str; 5] =
    ["fix", "--problem=../problem.txt", "--test", "PYTHONPATH=. python3 tests/test_cart.py", "--format=json"];

fn edit(path: &str, old: &str, new: &str) -> String {
    format!("{path}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n")
}

/// Returns an answer that fixes only one of the shop's two bugs.
fn partial_fix() -> String {
    edit("shop/cart.py", "return net - net * rate()", "return net + net * rate()")
}

/// Returns an answer that fixes both of the shop's bugs.
fn full_fix() -> String {
    partial_fix() + &edit("shop/tax.py", "    return 2", "    return 0.2")
}

async fn git(sandbox: &Sandbox, args: &[&str]) -> String {
    let args = [&["-c", "user.name=a", "-c", "user.email=a@example.com"], args].concat();
    let output = wait_for_output(sandbox.command("git", &args).spawn().unwrap()).await;
    assert_eq!(output.code, 0, "{output:?}");
    output.stdout
}

/// Makes a checkout whose test is not yet committed, and starts a model that will give these answers.
async fn buggy_shop(answers: &[String]) -> (Arc<ModelServer>, Sandbox) {
    let (models, mut sandbox) = ModelServer::start().await;
    models.patches.lock().extend(answers.to_vec());
    sandbox.set("embedding.url", &models.url).set("embedding.model", "scripted");
    sandbox.write("acme/problem.txt", "The cart's total is too low.");
    sandbox.cwd = sandbox.cwd.join("acme/shop");
    for (path, text) in
        [("shop/cart.py", CART), ("shop/tax.py", TAX), ("shop/__init__.py", ""), (".gitignore", "*.env\n")]
    {
        sandbox.write(path, text);
    }
    for number in 0..12 {
        sandbox.write(&format!("shop/other{number}.py"), "def helper():\n    pass\n");
    }
    for args in [&["init", "-b", "main"][..], &["add", "."], &["commit", "-m", "Start"]] {
        git(&sandbox, args).await;
    }
    sandbox.write("tests/test_cart.py", TEST);
    (models, sandbox)
}

async fn is_untouched(sandbox: &Sandbox) -> bool {
    git(sandbox, &["status", "--porcelain", "--ignored"]).await == "?? tests/\n"
}

#[tokio::test]
async fn a_fix_across_two_files_is_a_patch_that_git_takes_and_says_that_it_is_untested() {
    let (models, sandbox) = buggy_shop(&[full_fix() + &edit("shop/new notes.txt", "", "Tax is added.")]).await;
    let output = sandbox.run(&FIX[..2]).await;
    assert_eq!(output.code, 0, "{output:?}");
    assert!(output.stderr.contains("has not been tested"), "{output:?}");
    assert!(is_untouched(&sandbox).await, "{output:?}");
    sandbox.write("../fix.diff", &output.stdout);
    git(&sandbox, &["apply", "../fix.diff"]).await;
    let read = |path| sandbox.read(path);
    let expected = [CART.replace("net - net", "net + net"), TAX.replace('2', "0.2"), "Tax is added.\n".to_owned()];
    assert_eq!(["shop/cart.py", "shop/tax.py", "shop/new notes.txt"].map(read), expected);
    let prompts = models.prompts();
    assert_eq!(prompts.len(), 3);
    assert!(prompts[2].matches("\nFile: ").count() >= 4);
    assert!(!prompts.concat().contains("q7Zk3Vd81nPw0sLx"));
    assert!(prompts[2].contains("Primary context:\n- shop/cart.py"), "{}", prompts[2]);
}

#[tokio::test]
async fn a_failed_attempt_is_fed_back_with_other_context_until_the_test_passes() {
    let cheat = edit("tests/test_cart.py", "from shop.cart import total", "raise SystemExit");
    let (models, sandbox) = buggy_shop(&[partial_fix(), cheat, full_fix()]).await;
    let result = sandbox.run(&[&FIX[..], &["--at=shop/cart.py:5", "--apply"]].concat()).await.json(0);
    assert_eq!(column(&result["attempts"], "outcome"), json!(["failed", "withheld", "passed"]));
    assert_eq!(
        column(&result["attempts"], "recipe"),
        json!(["model/model/given", "given/given/given", "imports/calls/slice"])
    );
    assert_eq!(result["attempts"][2]["context_files"], json!(["shop/cart.py", "shop/tax.py", "tests/test_cart.py"]));
    assert_eq!(result["tested"], true);
    assert_eq!(result["applied"], true);
    let last = models.prompts().pop().unwrap();
    let expected_parts =
        ["the total is -10", "the total is 30", "+    return net + net", "is a test", "- shop/tax.py: rate"];
    for part in expected_parts {
        assert!(last.contains(part), "{part}: {last}");
    }
    assert!(!last.contains("q7Zk3Vd81nPw0sLx"), "{last}");
    assert_eq!(
        git(&sandbox, &["status", "--porcelain", "--ignored"]).await,
        " M shop/cart.py\n M shop/tax.py\n?? tests/\n"
    );
    sandbox.run(&FIX).await.assert_refused("passes without a patch");
    sandbox.run(&["fix", "--test=no-such-program"]).await.assert_refused("cannot run");
}

#[tokio::test]
async fn no_patch_leaves_the_repository_enters_git_or_replaces_what_it_was_not_shown() {
    let paths = [
        "../outside.py",
        ".git/hooks/pre-commit",
        "out/outside.py",
        "inner/config",
        "dangling.py",
        "local.env",
        "shop/other0.py",
    ];
    let (_models, sandbox) = buggy_shop(&paths.map(|path| full_fix() + &edit(path, "", "x = 1"))).await;
    for (target, link) in [("..", "out"), (".git", "inner"), ("../outside.py", "dangling.py")] {
        std::os::unix::fs::symlink(target, sandbox.cwd.join(link)).unwrap();
    }
    sandbox.write("local.env", "kept");
    sandbox.write(".precedentignore", "other0.py\n");
    git(&sandbox, &["add", ".precedentignore"]).await;
    git(&sandbox, &["commit", "-m", "Hide a file"]).await;
    let result = sandbox.run(&[&FIX[..], &["--attempts=7", "--apply"]].concat()).await.json(1);
    for (attempt, path) in result["attempts"].as_array().unwrap().iter().zip(paths) {
        assert_eq!(attempt["outcome"], "withheld", "{attempt}");
        assert!(attempt["cause"].as_str().unwrap().contains(path), "{attempt}");
    }
    assert!(result["patch"].is_null());
    assert!(!sandbox.cwd.join("../outside.py").exists());
    assert_eq!(git(&sandbox, &["diff", "--name-only"]).await, "");
}

#[tokio::test]
async fn a_patch_that_cannot_be_written_whole_is_not_written_at_all() {
    let (_models, sandbox) = buggy_shop(&[full_fix() + &edit("a/new.py", "", "x = 1")]).await;
    std::fs::set_permissions(sandbox.cwd.join("shop/tax.py"), PermissionsExt::from_mode(0o444)).unwrap();
    let output = sandbox.run(&[&FIX[..2], &["--apply"]].concat()).await;
    assert_eq!(output.code, 3);
    assert!(output.stdout.contains("+    return 0.2"));
    assert!(output.stderr.contains("nothing was written"));
    assert!(is_untouched(&sandbox).await);
    assert!(!sandbox.cwd.join("a").exists());
}

#[tokio::test]
async fn a_test_that_hangs_is_ended_with_all_that_it_started() {
    let (_models, sandbox) = buggy_shop(&[]).await;
    let test = "--test=sleep 600 & echo $! > ~/child; env | grep PRECEDENT_ >> ~/child; wait";
    let result = sandbox.run(&["fix", test, "--test-timeout=2s", "--attempts=1", "--format=json"]).await.json(1);
    assert!(result["attempts"][0]["cause"].as_str().unwrap().contains("no SEARCH/REPLACE block"));
    let child: u32 = std::fs::read_to_string(sandbox.home().join("child")).unwrap().trim().parse().unwrap();
    assert!(std::fs::read(format!("/proc/{child}/cmdline")).unwrap_or_default().is_empty());
}

#[tokio::test]
async fn an_allowlist_keeps_other_variables_from_the_test() {
    let (_models, mut sandbox) = buggy_shop(&[]).await;
    sandbox.env("GITHUB_TOKEN", "token").env("APP_MODE", "mode");
    for (flags, expected) in
        [(&[][..], "token mode"), (&["--allow-env"], ""), (&["--allow-env=APP_*,PRECEDENT_PROFILE"], "mode")]
    {
        let test = "--test=echo $GITHUB_TOKEN $APP_MODE $PRECEDENT_PROFILE > ~/seen";
        sandbox.run(&[&["fix", test], flags].concat()).await.assert_refused("the test passes");
        assert_eq!(std::fs::read_to_string(sandbox.home().join("seen")).unwrap().trim(), expected);
    }
}

#[tokio::test]
async fn files_are_located_without_a_model_from_text_as_people_save_it() {
    let (models, mut sandbox) = buggy_shop(&[]).await;
    let trace = "\u{feff}\x1b[31mTraceback\x1b[0m\r\n  File \"/srv/shop/tax.py\", line 2, in rate\r\n\0";
    sandbox.write("../problem.txt", Vec::from_iter(trace.encode_utf16().flat_map(u16::to_le_bytes)));
    sandbox.cwd = sandbox.cwd.join("tests");
    let locate = ["fix", "--problem=../../problem.txt", "--locate-only", "--no-model", "--format=json"];
    let files = column(&sandbox.run(&locate).await.json(0)["files"], "path");
    assert_eq!(files[0], "shop/tax.py");
    assert!(files.as_array().unwrap().len() > 10);
    assert!(models.prompts().is_empty());
    assert_eq!(
        sandbox.run(&[&locate[..], &["--at=../shop/cart.py"]].concat()).await.json(0)["files"][0]["path"],
        "shop/cart.py"
    );
    assert_eq!(sandbox.run(&[&locate[..], &["--at=../shop/cart.py:2:70"]].concat()).await.code, 0);
    sandbox.run(&[&locate[..], &["--at=../shop/tax.py:9"]].concat()).await.assert_refused("from 1 to 2");
}

#[tokio::test]
async fn a_finding_gives_the_problem_and_the_place_even_if_its_line_has_moved() {
    let (models, sandbox) = buggy_shop(&[]).await;
    let review = sandbox.review(diff_of(&["read.go"]), &[]).await.json(0);
    sandbox.write("read.go", "package a\n\nfunc read(path string) {\n\tfile, _ := os.Open(path)\n}\n");
    let id = review["id"].as_str().unwrap();
    let fingerprint = review["findings"][0]["fingerprint"].as_str().unwrap();
    assert_eq!(sandbox.run(&["fix", "--review", id, "--finding", fingerprint, "--attempts=1"]).await.code, 1);
    let prompt = models.prompts().pop().unwrap();
    assert!(prompt.contains(FINDING_MESSAGE), "{prompt}");
    assert!(prompt.contains("- read.go: read; lines 4"), "{prompt}");
}

#[tokio::test]
async fn a_finding_on_a_secret_keeps_its_line() {
    let (models, sandbox) = buggy_shop(&[]).await;
    let line = concat!("KEY = 'AKIA", "Q7ZL4MNB2XCV8RTY'");
    let review =
        sandbox.review(format!("--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+{line}\n"), &["--no-model"]).await.json(0);
    sandbox.write("a.py", format!("import os\n{line}\n"));
    let id = review["id"].as_str().unwrap();
    let fingerprint = review["findings"][0]["fingerprint"].as_str().unwrap();
    sandbox.run(&["fix", "--review", id, "--finding", fingerprint, "--attempts=1"]).await;
    assert!(models.prompts().pop().unwrap().contains("line 2 is: KEY = '<redacted>'"));
}

#[tokio::test]
async fn evaluations_score_located_files_and_tested_repairs_and_write_predictions() {
    let right = edit("program.py", "return 1", "return 2");
    let (models, sandbox) =
        buggy_shop(&[right.clone(), right.replace('2', "3"), right.clone(), right, full_fix()]).await;
    let program = |id| {
        json!({
            "id": id,
            "description": "Two.",
            "buggy": "def f():\n    return 1\n",
            "fixed": "def f():\n    return 2\n",
            "test": "assert f() == 2",
        })
    };
    sandbox.write("../programs.jsonl", format!("{}\n{}\n", program("a"), program("b")));
    let args = [
        "eval",
        "repair",
        "../programs.jsonl",
        "--compare=given/none/none,given/none/given",
        "--concurrency=1",
        "--format=json",
    ];
    for _resumed in 0..2 {
        let report = sandbox.run(&args).await.json(0);
        assert_eq!(column(&report["configurations"], "resolved"), json!([1, 2]));
        assert_eq!(models.prompts().len(), 4);
    }
    assert!(!models.prompts()[0].contains("line 2 is"));
    assert!(models.prompts()[2].contains("line 2 is: return 1"));

    let commit = git(&sandbox, &["rev-parse", "HEAD"]).await;
    let patch = "--- a/shop/tax.py\n+++ b/shop/tax.py\n@@ -2 +2 @@\n-    return 2\n+    return 0.2\n";
    let issue = json!({
        "instance_id": "shop-1",
        "repo": "acme/shop",
        "base_commit": commit.trim(),
        "problem_statement": "The tax rate is wrong",
        "patch": patch,
    });
    sandbox.write("../issues.jsonl", issue.to_string());
    let on_issues = async |args: &[&str]| {
        sandbox
            .run(&[&["eval"], args, &["../issues.jsonl", "--checkouts=../..", "--format=json"]].concat())
            .await
            .json(0)
    };
    let report = on_issues(&["locate", "--with-model", "--html=../locate.html"]).await;
    assert_eq!(report["cases"][0]["ranks"]["no_model"], 1);
    assert_eq!(report["methods"][2]["hits"]["3"], 1);
    assert_eq!(
        on_issues(&["repair", "--predictions=../out", "--html=../repair.html"]).await["configurations"][0]["tested"],
        0
    );
    let prediction: Value = serde_json::from_str(&sandbox.read("../out/model-model-given.jsonl")).unwrap();
    assert_eq!(prediction["instance_id"], "shop-1");
    assert!(prediction["model_patch"].as_str().unwrap().contains("+    return 0.2"));
}
