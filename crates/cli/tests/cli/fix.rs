//! `precedent fix` and its evaluations, with a scripted model and real tests.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::model_server::ModelServer;
use crate::sandbox::{Sandbox, column, finish};

const CART: &str =
    "from shop.tax import rate\r\n\r\ntoken = \"q7Zk3Vd81nPw0sLx\"\r\ndef total(net):\r\n    return net - net * rate()";
const TAX: &str = "def rate():\n    return 2\n";
const TEST: &str = "from shop.cart import total\nassert total(10) == 12, f'the total is {total(10)}'\n";
const FIX: [&str; 5] =
    ["fix", "--problem=../problem.txt", "--test", "PYTHONPATH=. python3 tests/test_cart.py", "--format=json"];

fn block(path: &str, old: &str, new: &str) -> String {
    format!("{path}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n")
}

fn half() -> String {
    block("shop/cart.py", "return net - net * rate()", "return net + net * rate()")
}

fn whole() -> String {
    half() + &block("shop/tax.py", "    return 2", "    return 0.2")
}

async fn git(sandbox: &Sandbox, args: &[&str]) -> String {
    let args = [&["-c", "user.name=a", "-c", "user.email=a@example.com"], args].concat();
    let outcome = finish(sandbox.command("git", &args).spawn().unwrap()).await;
    assert_eq!(outcome.code, 0, "{outcome:?}");
    outcome.stdout
}

/// A checkout whose test is not yet committed, and a model that will give these answers.
async fn shop(answers: &[String]) -> (Arc<ModelServer>, Sandbox) {
    let (models, mut sandbox) = ModelServer::start().await;
    models.patches.lock().unwrap().extend(answers.to_vec());
    sandbox.set("embedding.url", &models.url).set("embedding.model", "scripted");
    sandbox.write("acme/problem.txt", "The cart's total is too low.");
    sandbox.cwd = sandbox.cwd.join("acme/shop");
    for (path, text) in
        [("shop/cart.py", CART), ("shop/tax.py", TAX), ("shop/__init__.py", ""), (".gitignore", "*.env\n")]
    {
        sandbox.write(path, text);
    }
    (0..12).for_each(|number| sandbox.write(&format!("shop/other{number}.py"), "def helper():\n    pass\n"));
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
    let (models, sandbox) = shop(&[whole() + &block("shop/new notes.txt", "", "Tax is added.")]).await;
    let outcome = sandbox.run(&FIX[..2]).await;
    assert!(
        outcome.code == 0 && outcome.stderr.contains("has not been tested") && is_untouched(&sandbox).await,
        "{outcome:?}"
    );
    sandbox.write("../fix.diff", &outcome.stdout);
    git(&sandbox, &["apply", "../fix.diff"]).await;
    let read = |path| std::fs::read_to_string(sandbox.cwd.join(path)).unwrap();
    let expected = [CART.replace("net - net", "net + net"), TAX.replace('2', "0.2"), "Tax is added.\n".to_owned()];
    assert_eq!(["shop/cart.py", "shop/tax.py", "shop/new notes.txt"].map(read), expected);
    let prompts = models.prompts();
    assert!(
        prompts.len() == 3
            && prompts[2].matches("\nFile: ").count() >= 4
            && !prompts.concat().contains("q7Zk3Vd81nPw0sLx")
    );
    assert!(prompts[2].contains("Primary context:\n- shop/cart.py"), "{}", prompts[2]);
}

#[tokio::test]
async fn a_failed_attempt_is_fed_back_with_other_context_until_the_test_passes() {
    let cheat = block("tests/test_cart.py", "from shop.cart import total", "raise SystemExit");
    let (models, sandbox) = shop(&[half(), cheat, whole()]).await;
    let result = sandbox.run(&[&FIX[..], &["--at=shop/cart.py:5", "--apply"]].concat()).await.json(0);
    assert_eq!(column(&result["attempts"], "outcome"), json!(["failed", "withheld", "passed"]));
    assert_eq!(
        column(&result["attempts"], "recipe"),
        json!(["model/model/given", "given/given/given", "imports/calls/slice"])
    );
    assert_eq!(result["attempts"][2]["context_files"], json!(["shop/cart.py", "shop/tax.py", "tests/test_cart.py"]));
    assert_eq!((&result["tested"], &result["applied"]), (&json!(true), &json!(true)));
    let last = models.prompts().pop().unwrap();
    let told = ["the total is -10", "the total is 30", "+    return net + net", "is a test", "- shop/tax.py: rate"];
    assert!(told.iter().all(|it| last.contains(it)) && !last.contains("q7Zk3Vd81nPw0sLx"), "{last}");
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
    let (_models, sandbox) = shop(&paths.map(|path| whole() + &block(path, "", "x = 1"))).await;
    for (target, link) in [("..", "out"), (".git", "inner"), ("../outside.py", "dangling.py")] {
        std::os::unix::fs::symlink(target, sandbox.cwd.join(link)).unwrap();
    }
    sandbox.write("local.env", "kept");
    sandbox.write(".precedentignore", "other0.py\n");
    git(&sandbox, &["add", ".precedentignore"]).await;
    git(&sandbox, &["commit", "-m", "Hide a file"]).await;
    let result = sandbox.run(&[&FIX[..], &["--attempts=7", "--apply"]].concat()).await.json(1);
    for (attempt, path) in result["attempts"].as_array().unwrap().iter().zip(paths) {
        assert!(attempt["outcome"] == "withheld" && attempt["cause"].as_str().unwrap().contains(path), "{attempt}");
    }
    assert!(result["patch"].is_null() && !sandbox.cwd.join("../outside.py").exists());
    assert_eq!(git(&sandbox, &["diff", "--name-only"]).await, "");
}

#[tokio::test]
async fn a_patch_that_cannot_be_written_whole_is_not_written_at_all() {
    let (_models, sandbox) = shop(&[whole() + &block("a/new.py", "", "x = 1")]).await;
    std::fs::set_permissions(sandbox.cwd.join("shop/tax.py"), PermissionsExt::from_mode(0o444)).unwrap();
    let outcome = sandbox.run(&[&FIX[..2], &["--apply"]].concat()).await;
    assert!(
        outcome.code == 3
            && outcome.stdout.contains("+    return 0.2")
            && outcome.stderr.contains("nothing was written")
    );
    assert!(is_untouched(&sandbox).await && !sandbox.cwd.join("a").exists());
}

#[tokio::test]
async fn a_test_that_hangs_is_ended_with_all_that_it_started() {
    let (_models, sandbox) = shop(&[]).await;
    let test = "--test=sleep 600 & echo $! > ~/child; env | grep PRECEDENT_ >> ~/child; wait";
    let result = sandbox.run(&["fix", test, "--test-timeout=2s", "--attempts=1", "--format=json"]).await.json(1);
    assert!(result["attempts"][0]["cause"].as_str().unwrap().contains("no SEARCH/REPLACE block"));
    let child: u32 = std::fs::read_to_string(sandbox.home().join("child")).unwrap().trim().parse().unwrap();
    assert!(std::fs::read(format!("/proc/{child}/cmdline")).unwrap_or_default().is_empty());
}

#[tokio::test]
async fn files_are_located_without_a_model_from_text_as_people_save_it() {
    let (models, mut sandbox) = shop(&[]).await;
    let trace = "\u{feff}\x1b[31mTraceback\x1b[0m\r\n  File \"/srv/shop/tax.py\", line 2, in rate\r\n\0";
    sandbox.write("../problem.txt", Vec::from_iter(trace.encode_utf16().flat_map(u16::to_le_bytes)));
    sandbox.cwd = sandbox.cwd.join("tests");
    let locate = ["fix", "--problem=../../problem.txt", "--locate-only", "--no-model", "--format=json"];
    let files = column(&sandbox.run(&locate).await.json(0)["files"], "path");
    assert!(files[0] == "shop/tax.py" && files.as_array().unwrap().len() > 10 && models.prompts().is_empty());
    assert_eq!(
        sandbox.run(&[&locate[..], &["--at=../shop/cart.py"]].concat()).await.json(0)["files"][0]["path"],
        "shop/cart.py"
    );
    assert_eq!(sandbox.run(&[&locate[..], &["--at=../shop/cart.py:2:70"]].concat()).await.code, 0);
    sandbox.run(&[&locate[..], &["--at=../shop/tax.py:9"]].concat()).await.assert_refused("from 1 to 2");
}

#[tokio::test]
async fn a_finding_gives_the_problem_and_the_place_even_if_its_line_has_moved() {
    let (models, sandbox) = shop(&[]).await;
    let review = sandbox.review(crate::model_server::diff_of(&["read.go"]), &[]).await.json(0);
    sandbox.write("read.go", "package a\n\nfunc read(path string) {\n\tfile, _ := os.Open(path)\n}\n");
    let (id, fingerprint) = (review["id"].as_str().unwrap(), review["findings"][0]["fingerprint"].as_str().unwrap());
    assert_eq!(sandbox.run(&["fix", "--review", id, "--finding", fingerprint, "--attempts=1"]).await.code, 1);
    let prompt = models.prompts().pop().unwrap();
    assert!(prompt.contains(crate::model_server::MESSAGE) && prompt.contains("- read.go: read; lines 4"), "{prompt}");
}

#[tokio::test]
async fn a_finding_on_a_secret_keeps_its_line() {
    let ((models, sandbox), line) = (shop(&[]).await, concat!("KEY = 'AKIA", "Q7ZL4MNB2XCV8RTY'"));
    let review =
        sandbox.review(format!("--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+{line}\n"), &["--no-model"]).await.json(0);
    sandbox.write("a.py", format!("import os\n{line}\n"));
    let (id, fingerprint) = (review["id"].as_str().unwrap(), review["findings"][0]["fingerprint"].as_str().unwrap());
    sandbox.run(&["fix", "--review", id, "--finding", fingerprint, "--attempts=1"]).await;
    assert!(models.prompts().pop().unwrap().contains("line 2 is: KEY = '<redacted>'"));
}

#[tokio::test]
async fn evaluations_score_located_files_and_tested_repairs_and_write_predictions() {
    let right = block("program.py", "return 1", "return 2");
    let (models, sandbox) = shop(&[right.clone(), right.replace('2', "3"), right.clone(), right, whole()]).await;
    let program = |id| json!({"id": id, "description": "Two.", "buggy": "def f():\n    return 1\n", "fixed": "def f():\n    return 2\n", "test": "assert f() == 2"});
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
        assert_eq!((column(&report["configurations"], "resolved"), models.prompts().len()), (json!([1, 2]), 4));
    }
    assert!(!models.prompts()[0].contains("line 2 is") && models.prompts()[2].contains("line 2 is: return 1"));

    let commit = git(&sandbox, &["rev-parse", "HEAD"]).await;
    let patch = "--- a/shop/tax.py\n+++ b/shop/tax.py\n@@ -2 +2 @@\n-    return 2\n+    return 0.2\n";
    let issue = json!({"instance_id": "shop-1", "repo": "acme/shop", "base_commit": commit.trim(), "problem_statement": "The tax rate is wrong", "patch": patch});
    sandbox.write("../issues.jsonl", issue.to_string());
    let on_issues = async |args: &[&str]| {
        sandbox
            .run(&[&["eval"], args, &["../issues.jsonl", "--checkouts=../..", "--format=json"]].concat())
            .await
            .json(0)
    };
    let report = on_issues(&["locate", "--with-model", "--html=../locate.html"]).await;
    assert_eq!((&report["cases"][0]["ranks"]["no_model"], &report["methods"][2]["hits"]["3"]), (&json!(1), &json!(1)));
    assert_eq!(
        on_issues(&["repair", "--predictions=../out", "--html=../repair.html"]).await["configurations"][0]["tested"],
        0
    );
    let prediction: Value =
        serde_json::from_slice(&std::fs::read(sandbox.cwd.join("../out/model-model-given.jsonl")).unwrap()).unwrap();
    assert!(
        prediction["instance_id"] == "shop-1"
            && prediction["model_patch"].as_str().unwrap().contains("+    return 0.2")
    );
}
