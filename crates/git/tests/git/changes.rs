//! Tests of finding a change, and of reading its diff and commits.

use precedent_git::{ChangeRange, Error, MAX_OUTPUT_BYTES, Status};

use crate::fixture::{DIVERGED_BRANCHES, Fixture};

#[tokio::test]
async fn a_change_starts_at_the_merge_base_with_the_default_branch() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    let range = fixture.open("work").await.change_range(None, None).await.unwrap();
    assert_eq!(
        range,
        ChangeRange { base: fixture.id("start"), target: fixture.id("main"), head: Some(fixture.id("topic")) }
    );
}

#[tokio::test]
async fn an_unfinished_merge_moves_the_base_only_for_the_working_tree() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    fixture.shell("git -C work merge -q --no-commit main");
    let repository = fixture.open("work").await;
    assert_eq!(repository.change_range(None, None).await.unwrap().base, fixture.id("main"));
    assert_eq!(repository.change_range(None, Some("topic")).await.unwrap().base, fixture.id("start"));
}

#[tokio::test]
async fn a_branch_without_commits_starts_at_the_empty_tree() {
    let fixture = Fixture::new("git init -q work");
    let repository = fixture.open("work").await;
    let empty_tree = fixture.shell("git -C work hash-object -t tree /dev/null");
    assert_eq!(
        repository.change_range(None, None).await.unwrap(),
        ChangeRange { base: empty_tree.clone(), target: empty_tree, head: None }
    );
    assert!(matches!(repository.change_range(Some("main"), None).await, Err(Error::UnbornBranch)));
}

#[tokio::test]
async fn a_clone_prefers_the_remotes_head_and_finds_the_remotes_branches() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    fixture.shell("git clone -q work clone");
    let repository = fixture.open("clone").await;
    assert_eq!(repository.default_branch().await.unwrap(), "refs/remotes/origin/HEAD");
    assert_eq!(repository.change_range(Some("main"), None).await.unwrap().base, fixture.id("start"));
}

#[tokio::test]
async fn a_base_that_cannot_be_used_is_refused_with_its_cause() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    fixture.shell("cd work && git branch -m main old && git tag unrelated $(git commit-tree -m Root 'HEAD^{tree}')");
    let repository = fixture.open("work").await;
    for (base, message) in [
        (None, "cannot tell which branch is the default"),
        (Some("absent"), "this repository has no commit \"absent\""),
        (Some("--all"), "this repository has no commit \"--all\""),
        (Some("old...topic"), "expected one revision, not the range from old to topic"),
        (Some("unrelated"), "unrelated and HEAD have no commit in common"),
    ] {
        assert_eq!(repository.change_range(base, None).await.unwrap_err().to_string(), message);
    }
}

#[tokio::test]
async fn a_shallow_clone_is_told_how_to_deepen_itself() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    fixture.shell("git clone -q --depth 1 --origin upstream \"file://$PWD/work\" shallow");
    let message = fixture.open("shallow").await.change_range(Some("main"), None).await.unwrap_err().to_string();
    assert!(message.starts_with("this repository has no commit \"main\", and this clone is shallow"), "{message}");
    assert!(message.contains("git fetch --unshallow upstream"), "{message}");
}

#[tokio::test]
async fn a_diff_ends_at_a_commit_or_at_the_working_tree_whatever_the_settings() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    fixture.shell("cd work && echo three >> a.txt && git config color.ui always && git config diff.context 0");
    let repository = fixture.open("work").await;
    let base = fixture.id("start");
    let committed = repository.diff(&base, Some(&fixture.id("topic"))).await.unwrap();
    assert!(committed.ends_with(b"+++ b/a.txt\n@@ -1 +1,2 @@\n one\n+two\n"));
    let edited = repository.diff(&base, None).await.unwrap();
    assert!(edited.ends_with(b" one\n+two\n+three\n"));
}

#[tokio::test]
async fn a_diff_over_the_output_limit_is_refused() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    let line = format!("{}\n", "x".repeat(1023));
    std::fs::write(fixture.path("work/a.txt"), line.repeat(MAX_OUTPUT_BYTES / line.len())).unwrap();
    let diff = fixture.open("work").await.diff(&fixture.id("topic"), None).await;
    assert!(matches!(diff, Err(Error::OutputTooLarge)));
}

#[tokio::test]
async fn commits_are_the_latest_of_their_range_oldest_first_and_without_merges() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    fixture.shell("cd work && git merge -q --no-edit main && git commit -q --allow-empty -m Last");
    let repository = fixture.open("work").await;
    let base = fixture.id("main");
    let head = fixture.id("topic");

    let commits = repository.commits(Some(&base), &head, 10).await.unwrap();
    let messages: Vec<_> = commits.iter().map(|commit| &commit.message).collect();
    assert_eq!(messages, ["Add two\n\nIt follows one.", "Last"]);
    assert_eq!(commits[1].id, head);
    assert!(commits[1].committer.starts_with("test <test@example.com>"));
    assert!(!commits[1].has_signature);
    assert_eq!(repository.commits(None, &head, 1).await.unwrap(), commits[1..]);
}

#[tokio::test]
async fn a_signature_is_seen_without_being_verified() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    let id = fixture.shell(
        r"cd work
        printf 'tree %s\nauthor %s\ncommitter %s\ngpgsig x\n y\n\nSigned\n' $(git write-tree) \
            'a <a@example.com> 1 +0000' 'a <a@example.com> 1 +0000' | git hash-object -t commit -w --stdin",
    );
    let commits = fixture.open("work").await.commits(None, &id, 1).await.unwrap();
    assert!(commits[0].has_signature);
    assert_eq!(commits[0].message, "Signed");
}

#[tokio::test]
async fn the_status_tells_edits_from_untracked_files() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    let repository = fixture.open("work").await;
    fixture.shell("touch work/new.txt");
    let expected = Status { untracked: vec!["new.txt".to_owned()], ..Status::default() };
    assert_eq!(repository.status().await.unwrap(), expected);
    fixture.shell("echo three >> work/a.txt");
    assert_eq!(repository.status().await.unwrap(), Status { has_uncommitted_edits: true, ..expected });
}
