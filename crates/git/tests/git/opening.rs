//! Tests of opening and cloning a repository.

use precedent_git::{Error, Repository};

use crate::fixture::{DIVERGED_BRANCHES, Fixture};

#[tokio::test]
async fn a_subfolder_opens_the_whole_repository() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    let repository = fixture.open("work/sub").await;
    assert_eq!(repository.root(), fixture.path("work"));
    assert_eq!(repository.tracked_paths().await.unwrap(), ["a.txt", "sub/kept.txt"]);
}

#[tokio::test]
async fn a_failed_command_is_named_with_gits_own_message() {
    let fixture = Fixture::new("mkdir broken && echo 'gitdir: nowhere' > broken/.git");
    let message = Repository::open(&fixture.path("broken")).await.unwrap_err().to_string();
    // The wording differs between versions of git.
    assert!(message.starts_with("git rev-parse: ") && message.contains("repository"), "{message}");
}

#[tokio::test]
async fn a_bare_repository_has_commits_but_no_working_tree() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    fixture.shell("git clone -q --bare work bare.git");
    let repository = fixture.open("bare.git").await;
    assert!(!repository.has_working_tree());
    assert!(matches!(repository.working_paths().await, Err(Error::NoWorkingTree)));
    assert_eq!(repository.change_range(None, Some("topic")).await.unwrap().base, fixture.id("start"));
}

#[tokio::test]
async fn the_remote_is_the_only_one_or_else_origin() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    assert_eq!(fixture.open("work").await.remote_url().await, None);
    for remote in ["upstream", "origin"] {
        let url = format!("https://git.example.com/{remote}/app");
        fixture.shell(&format!("git -C work remote add {remote} {url}"));
        assert_eq!(fixture.open("work").await.remote_url().await, Some(url));
    }
}

#[tokio::test]
async fn worktrees_share_one_common_dir() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    fixture.shell("git -C work worktree add -q ../other main");
    for name in ["work", "other"] {
        let common_dir = fixture.open(name).await.common_dir().await.unwrap();
        assert_eq!(common_dir.canonicalize().unwrap(), fixture.path("work/.git"));
    }
}

#[tokio::test]
async fn a_clone_holds_the_files_of_its_commit_and_leaves_the_original_alone() {
    let fixture = Fixture::new(DIVERGED_BRANCHES);
    let repository = fixture.open("work").await;
    let clone = repository.clone_at(&fixture.id("main"), &fixture.path("copy")).await.unwrap();
    assert_eq!(clone.tracked_paths().await.unwrap(), ["a.txt", "later.txt", "sub/kept.txt"]);
    assert_eq!(fixture.shell("cat copy/a.txt"), "one");
    assert_eq!(fixture.shell("cat work/a.txt"), "one\ntwo");
}
