//! Tests of reading single files and whole trees.

use precedent_git::{ByteBudget, Error, Tree, TreeFile};

use crate::fixture::Fixture;

/// A script that commits one of each kind of file. `dashes` looks like the framing of `git cat-file`.
const MIXED_FILES: &str = r"git init -q -b main work && cd work && mkdir sub
    printf 'a' > 'a b' && printf -- '-\n-\n' > dashes && touch empty && printf 'x\0y' > binary
    seq 100 > large && printf 'deep' > sub/deep && ln -s 'a b' link && ln -s sub linked
    git add . && git commit -qm Start";

fn file(path: &str, content: &str) -> TreeFile {
    TreeFile { path: path.to_owned(), content: content.into() }
}

fn small_text_files() -> [TreeFile; 4] {
    [file("a b", "a"), file("dashes", "-\n-\n"), file("empty", ""), file("sub/deep", "deep")]
}

#[tokio::test]
async fn each_path_gets_its_own_content_or_none() {
    let fixture = Fixture::new(MIXED_FILES);
    let cases = [
        ("absent", None),
        ("dashes", Some("-\n-\n")),
        ("sub", None),
        ("empty", Some("")),
        ("two\nlines", None),
        ("large", None),
        ("a b", Some("a")),
    ];
    let repository = fixture.open("work").await;
    let paths = cases.map(|(path, _)| path);
    let contents = repository.read_files("HEAD", &paths, &mut ByteBudget::new(100, 1000)).await.unwrap();
    assert_eq!(contents, cases.map(|(_, content)| content.map(Vec::from)));
}

#[tokio::test]
async fn a_file_over_the_remaining_budget_leaves_room_for_a_smaller_one() {
    let fixture = Fixture::new(MIXED_FILES);
    let repository = fixture.open("work").await;
    let paths = ["dashes", "sub/deep", "a b"];
    let expected = [Some("-\n-\n"), None, Some("a")].map(|content| content.map(Vec::from));
    assert_eq!(repository.read_files("HEAD", &paths, &mut ByteBudget::new(100, 5)).await.unwrap(), expected);

    let mut budget = ByteBudget::new(100, 5);
    assert_eq!(paths.map(|path| repository.read_working_file(path, &mut budget)), expected);
}

#[tokio::test]
async fn a_working_file_is_never_read_through_a_symbolic_link() {
    let fixture = Fixture::new(MIXED_FILES);
    let repository = fixture.open("work").await;
    for path in ["link", "linked/deep"] {
        assert_eq!(repository.read_working_file(path, &mut ByteBudget::new(100, 100)), None, "{path}");
    }
}

#[tokio::test]
async fn a_commits_tree_holds_only_its_small_text_files() {
    let fixture = Fixture::new(MIXED_FILES);
    fixture.shell("echo edited > work/empty");
    let tree = Tree::from_commit(&fixture.open("work").await, "HEAD", 100).await.unwrap();
    assert_eq!(tree.into_files(), small_text_files());
}

#[tokio::test]
async fn a_working_tree_holds_untracked_files_but_not_ignored_or_deleted_ones() {
    let fixture = Fixture::new(MIXED_FILES);
    fixture.shell("cd work && rm 'a b' && printf new > untracked && touch secret && echo secret > .git/info/exclude");
    let repository = fixture.open("work").await;
    let paths = repository.working_paths().await.unwrap();
    let tree = Tree::from_disk(repository.root(), &paths, 100).unwrap();
    assert_eq!(tree.into_files(), [&small_text_files()[1..], &[file("untracked", "new")]].concat());
}

#[tokio::test]
async fn a_tree_larger_than_one_commands_output_is_read_in_batches() {
    // The files share one blob, so the repository itself stays small.
    let fixture = Fixture::new(
        r"git init -q work && cd work && blob=$(yes | head -c 1048576 | git hash-object -w --stdin)
        tree=$(seq -f '%02g' 70 | xargs printf '100644 blob '$blob'\t%s\n' | git mktree)
        git tag large $(git commit-tree -m Large $tree)",
    );
    let files = Tree::from_commit(&fixture.open("work").await, "large", 1 << 20).await.unwrap().into_files();
    assert_eq!(files.len(), 70);
    assert_eq!(files[69].path, "70");
    assert!(files[69].content == "y\n".repeat(1 << 19).as_bytes());
}

#[tokio::test]
async fn a_commit_name_is_never_an_option() {
    let fixture = Fixture::new(MIXED_FILES);
    let error = Tree::from_commit(&fixture.open("work").await, "--name-only", 100).await.unwrap_err();
    assert!(matches!(&error, Error::Command { message, .. } if message.contains("valid object name")), "{error}");
}
