//! Tests of taking the change from a checkout.

use serde_json::{Value, json};

use crate::support::model_server::ModelServer;
use crate::support::process::{ProcessOutput, column};
use crate::support::sandbox::Sandbox;

/// Makes a checkout on `topic`, which renames and edits one file and adds another. `main` has moved on since.
async fn checkout(mut sandbox: Sandbox) -> Sandbox {
    let script = "git init -q -b main work && cd work && mkdir sub
        seq 1 40 > old.go && seq 1 3 > sub/kept.go && git add . && git commit -qm Start
        git checkout -qb topic && git mv old.go 'né w.go' && seq 1 41 > 'né w.go' && echo x > sub/added.go
        git add . && git commit -qm 'Count one further'
        git checkout -q main && echo y > later.go && git add . && git commit -qm Later && git checkout -q topic";
    sandbox.shell(script).await;
    sandbox.cwd.push("work");
    sandbox
}

async fn review(sandbox: &Sandbox, args: &[&str]) -> ProcessOutput {
    sandbox.run(&[&["review", "--no-model", "--format", "json"], args].concat()).await
}

async fn reviewed_paths(sandbox: &Sandbox, args: &[&str]) -> Value {
    column(&review(sandbox, args).await.json(0)["files"], "path")
}

#[tokio::test]
async fn the_default_is_this_branch_and_its_edits_since_the_merge_base() {
    let mut sandbox = checkout(Sandbox::new()).await;
    assert_eq!(review(&sandbox, &[]).await.json(0)["head"], sandbox.shell("git rev-parse HEAD").await);

    sandbox.shell("echo 4 >> sub/kept.go && echo z > untracked.go && touch 'né w.go'").await;
    sandbox.cwd.push("sub");
    let edited = review(&sandbox, &[]).await.json(0);
    assert_eq!(column(&edited["files"], "path"), json!(["né w.go", "sub/added.go", "sub/kept.go"]));
    assert_eq!(edited["head"], "", "no commit holds what was reviewed");
    assert!(edited["notes"][1].as_str().unwrap().contains("(untracked.go)"), "{edited:#}");

    assert_eq!(reviewed_paths(&sandbox, &["--base", "HEAD"]).await, json!(["sub/kept.go"]));
    assert_eq!(reviewed_paths(&sandbox, &["--head", "topic"]).await, json!(["né w.go", "sub/added.go"]));
    assert_eq!(reviewed_paths(&sandbox, &["--base", "topic", "--head", "main"]).await, json!(["later.go"]));
    let empty_tree = sandbox.shell("git hash-object -t tree /dev/null").await;
    assert_eq!(
        reviewed_paths(&sandbox, &["--base", &empty_tree, "--head", "main~"]).await,
        json!(["old.go", "sub/kept.go"])
    );
}

#[tokio::test]
async fn the_models_read_the_same_whatever_the_users_git_configuration() {
    let (models, sandbox) = ModelServer::start().await;
    let mut sandbox = checkout(sandbox).await;
    sandbox.set("review.concurrency", "1").set("context.neighbouring", "true").set("review.two_passes", "false");
    let prompts = async |sandbox: &Sandbox| {
        let before = models.prompts().len();
        for args in [&["review"][..], &["review", "--head", "topic"]] {
            assert_eq!(sandbox.run(args).await.code, 0);
        }
        models.prompts().split_off(before).into_iter().filter(|prompt| prompt.contains("File: ")).collect::<Vec<_>>()
    };
    let plain = prompts(&sandbox).await;
    assert!(plain[0].contains("- Count one further"), "{}", plain[0]);
    assert!(plain[0].contains("\n 32\n"), "{}", plain[0]);
    assert_eq!(plain[..2], plain[2..]);

    let config = "[color]\nui = always\n[diff]\nnoprefix = true\nmnemonicPrefix = true\nrenames = false\ncontext = 0\n\
                  relative = true\nexternal = false\nsuppressBlankEmpty = true\nrenameLimit = 1\nsubmodule = log\n\
                  [diff \"x\"]\ntextconv = rev\ncommand = false\n\
                  [core]\nquotePath = false\nbigFileThreshold = 1\nattributesFile = ~/attributes\npager = false\n\
                  [log]\nshowSignature = true\n[format]\npretty = oneline\n[i18n]\nlogOutputEncoding = UTF-16\n\
                  [status]\nbranch = true\nshowUntrackedFiles = no\n";
    std::fs::write(sandbox.home().join(".gitconfig"), config).unwrap();
    std::fs::write(sandbox.home().join("attributes"), "added.go -diff\n").unwrap();
    sandbox.write(".git/info/attributes", "*w.go diff=x\n");
    sandbox.env("GIT_DIFF_OPTS", "--unified=0").env("GIT_EXTERNAL_DIFF", "false").cwd.push("sub");
    assert_eq!(prompts(&sandbox).await, plain);
}

#[tokio::test]
async fn a_shallow_clone_is_told_how_to_deepen_and_that_works() {
    for branches in ["--single-branch", "--no-single-branch"] {
        let mut sandbox = checkout(Sandbox::new()).await;
        sandbox
            .shell(&format!("git checkout -q main && git clone -q --depth 1 {branches} -b topic \"file://$PWD\" ../ci"))
            .await;
        sandbox.cwd.set_file_name("ci");
        review(&sandbox, &["--base", "main"]).await.assert_refused("this clone is shallow");
        let refusal = review(&sandbox, &[]).await;
        refusal.assert_refused("this clone is shallow");
        sandbox.shell(refusal.stderr.split('`').nth(1).unwrap()).await;
        assert_eq!(reviewed_paths(&sandbox, &[]).await, json!(["né w.go", "sub/added.go"]));
    }
}

#[tokio::test]
async fn the_repository_is_named_by_its_remote_or_else_its_place() {
    let mut sandbox = checkout(Sandbox::new()).await;
    let name = async |sandbox: &Sandbox| review(sandbox, &[]).await.json(0)["repo"].as_str().unwrap().to_owned();
    let local = name(&sandbox).await;
    assert!(local.starts_with("local/work-"), "{local}");
    sandbox.shell("git worktree add -q ../other main").await;
    sandbox.cwd.set_file_name("other");
    assert_eq!(name(&sandbox).await, local);
    sandbox.shell("git remote add upstream https://ci:s3cret@git.example.com/Acme/Widgets.git").await;
    assert_eq!(name(&sandbox).await, "git.example.com/acme/widgets");
}

#[tokio::test]
async fn what_an_unfinished_merge_brings_in_is_not_reviewed() {
    let sandbox = checkout(Sandbox::new()).await;
    sandbox.shell("git merge -q --no-commit main").await;
    assert_eq!(reviewed_paths(&sandbox, &[]).await, json!(["né w.go", "sub/added.go"]));
}

#[tokio::test]
async fn a_repository_without_commits_reviews_what_is_staged() {
    let sandbox = Sandbox::new();
    sandbox.shell("git init -q && echo x > first.go && git add first.go").await;
    assert_eq!(reviewed_paths(&sandbox, &[]).await, json!(["first.go"]));
}

#[tokio::test]
async fn a_revision_is_never_an_option() {
    let sandbox = checkout(Sandbox::new()).await;
    review(&sandbox, &["--base=--output=written"]).await.assert_refused("no commit \"--output=written\"");
    review(&sandbox, &["--base", "main...topic"]).await.assert_refused("--base main --head topic");
    assert!(!sandbox.cwd.join("written").exists());
}

#[tokio::test]
async fn text_that_git_calls_binary_is_read_all_the_same() {
    for hiding in [
        "echo '* binary' > .gitattributes",
        "echo 'run* -diff' > sub/.gitattributes",
        r"printf '# \0\n' >> 'sub/run [1]'",
    ] {
        let sandbox = checkout(Sandbox::new()).await;
        let change = r"printf '#!/bin/sh\nchmod 777 /srv\n' > 'sub/run [1]' && printf '\211PNG\r\n\0\0\0\0' > logo.png";
        sandbox.shell(&format!("{change} && {hiding} && git add . && git commit -qm Hide")).await;
        for range in [&[][..], &["--head", "topic"]] {
            let result = review(&sandbox, &[range, &["--fail-on", "warning"]].concat()).await.json(1);
            assert_eq!(column(&result["findings"], "path"), json!(["sub/run [1]"]), "{hiding}");
            let files = result["files"].as_array().unwrap();
            let file = |path: &str| files.iter().find(|file| file["path"] == path).unwrap();
            assert_eq!(file("logo.png")["reason"], "binary");
            assert_eq!(file("né w.go")["change"], "renamed");
        }
    }
}

#[tokio::test]
async fn a_source_file_that_is_not_text_keeps_the_review_from_being_complete() {
    let sandbox = checkout(Sandbox::new()).await;
    sandbox.shell(r"printf 'x\n// \0\377\n' > sub/added.go").await;
    let result = review(&sandbox, &[]).await.json(3);
    assert_eq!(result["problems"][0]["stage"], "analysis");
}

/// Commits what `script` does on `main`, after `topic` has branched off.
async fn commit_on_main(sandbox: &Sandbox, script: &str) {
    sandbox
        .shell(&format!(
            "git checkout -q main && {script} && git add . && git commit -qm More && git checkout -q topic"
        ))
        .await;
}

fn has_note(result: &Value, words: &str) -> bool {
    result["notes"].to_string().contains(words)
}

#[tokio::test]
async fn an_ignore_list_holds_for_an_older_branch_and_through_links() {
    for script in [
        "echo sub/ > .precedentignore",
        "echo sub/ > sub/list && ln -s sub/list .aiignore && ln -s .aiignore .precedentignore && ln -s gone AGENTS.md",
    ] {
        let sandbox = checkout(Sandbox::new()).await;
        commit_on_main(&sandbox, script).await;
        let result = review(&sandbox, &[]).await.json(0);
        assert_eq!(result["files"][1]["reason"], "ignored", "{script}: {result:#}");
    }
}

#[tokio::test]
async fn an_ignore_list_that_cannot_be_read_gets_a_note() {
    for script in [
        "ln -s gone .precedentignore",
        "ln -s ../outside .precedentignore",
        "ln -s .precedentignore .precedentignore",
        "seq 1 200000 > .precedentignore",
    ] {
        let sandbox = checkout(Sandbox::new()).await;
        commit_on_main(&sandbox, script).await;
        let result = review(&sandbox, &[]).await.json(0);
        assert!(has_note(&result, ".precedentignore was not used"), "{script}: {result:#}");
    }
}

#[tokio::test]
async fn a_diff_says_so_if_the_checkouts_settings_are_out_of_reach() {
    let mut sandbox = checkout(Sandbox::new()).await;
    // A forge's HEAD is on its default branch, and a clone takes the default from there.
    sandbox.shell("git diff main... > ../change.diff && git checkout -q main").await;
    sandbox.shell("git clone -q --depth 1 -b topic \"file://$PWD\" ../ci").await;
    let misses_settings = async |sandbox: &Sandbox| {
        has_note(&review(sandbox, &["--diff", "../change.diff"]).await.json(0), "were not read")
    };
    assert!(!misses_settings(&sandbox).await);

    sandbox.cwd.set_file_name("ci");
    assert!(misses_settings(&sandbox).await, "a clone of one branch has no default branch");

    sandbox.cwd.set_file_name("work");
    sandbox.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    assert!(misses_settings(&sandbox).await, "git does not open another user's checkout");
}

#[tokio::test]
async fn edits_inside_a_submodule_are_named() {
    let sandbox = checkout(Sandbox::new()).await;
    let add = "git -c protocol.file.allow=always submodule add -q \"$PWD\" 'the parts' && git commit -qm Parts";
    sandbox.shell(&format!("{add} && echo x > 'the parts/untracked.o'")).await;
    assert!(!has_note(&review(&sandbox, &[]).await.json(0), "submodule"));

    sandbox.shell("echo 4 >> 'the parts/sub/kept.go'").await;
    let result = review(&sandbox, &[]).await.json(0);
    assert!(has_note(&result, "inside 1 submodule (the parts)"), "{result:#}");
    assert_eq!(result["head"], sandbox.shell("git rev-parse HEAD").await, "what was reviewed is still that commit");
}
