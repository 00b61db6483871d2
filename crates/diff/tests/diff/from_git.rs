//! Diffs that real git writes, checked against the files that it was given.

use std::fs;

use precedent_diff::{Error, parse};

use crate::support::{Repository, added_lines, outline};

fn numbered_lines(word: &str) -> String {
    (1..=30).map(|number| format!("{word} {number}\n")).collect()
}

#[test]
fn no_option_changes_the_meaning() {
    let repository = Repository::new();
    for path in ["a/b c/d e.txt", "gone", "moved from", "tab\t\"quote\".txt"] {
        repository.write(path, &numbered_lines(path));
    }
    repository.commit();
    repository.write("a/b c/d e.txt", &numbered_lines("a/b c/d e.txt").replace("txt 9\n", "txt nine\n"));
    repository.write("b/empty file", "");
    repository.write("tab\t\"quote\".txt", &(numbered_lines("tab\t\"quote\".txt") + "-- more\n"));
    fs::remove_file(repository.path("gone")).unwrap();
    fs::rename(repository.path("moved from"), repository.path("mövéd to")).unwrap();
    repository.commit();

    let expected = [
        "Modified a/b c/d e.txt +1 -1",
        "Added b/empty file +0 -0",
        "Deleted gone +0 -30",
        "Renamed moved from -> mövéd to +0 -0",
        "Modified tab\t\"quote\".txt +1 -0",
    ];
    for command in [
        "show",
        "show --stat --raw -p",
        "show --color=always --color-moved",
        "show --no-prefix",
        "show --src-prefix=before/x/ --dst-prefix=after/y/",
        "show -U0",
        "show -W --full-index",
        "show --format=fuller --binary",
        "-c core.quotePath=false show",
        "-c diff.suppressBlankEmpty=true -c diff.mnemonicPrefix=true diff HEAD~",
        "diff -R HEAD HEAD~",
        "format-patch -1 --stdout",
        "format-patch -1 --stdout --attach",
        "format-patch -1 --stdout --cover-letter",
    ] {
        let changes = parse(&repository.git(command));
        assert_eq!(changes.as_ref().map(outline), Ok(expected.map(String::from).to_vec()), "{command}");
    }
    assert_eq!(outline(&parse(&repository.git("show -D")).unwrap())[2], "Deleted gone +0 -0");
}

#[cfg(unix)]
#[test]
fn a_file_that_becomes_a_link_is_one_change() {
    let repository = Repository::new();
    repository.write("current", "one\ntwo\n");
    repository.commit();
    repository.git("rm -q current");
    std::os::unix::fs::symlink("releases/2", repository.path("current")).unwrap();
    repository.commit();
    assert_eq!(outline(&parse(&repository.git("show")).unwrap()), ["TypeChanged current +1 -2"]);
}

#[test]
fn a_series_adds_up_in_either_order() {
    let repository = Repository::new();
    for path in ["job", "doomed", "restored"] {
        repository.write(path, &numbered_lines(path));
    }
    repository.commit();
    let job = numbered_lines("job").replace("job 20\n", "risky\n");
    repository.write("job", &job);
    repository.write("scratch", "temporary\n");
    repository.write("restored", "replaced\n");
    repository.git("mv doomed later");
    repository.commit();
    repository.git("mv job task");
    repository.write("restored", &numbered_lines("restored"));
    repository.commit();
    repository.write("task", &format!("first\n{job}"));
    repository.git("rm -q scratch later");
    repository.commit();

    for command in ["format-patch -3 --stdout", "log -3 -p", "log -3 -p --reverse"] {
        let mut changes = parse(&repository.git(command)).unwrap();
        changes.files.sort_by_key(|file| file.path.clone());
        assert_eq!(outline(&changes), ["Deleted doomed +0 -30", "Renamed job -> task +2 -1"], "{command}");
        assert_eq!(added_lines(&changes.files[1]), [(1, "first".to_owned()), (21, "risky".to_owned())]);
    }
}

#[test]
fn unrelated_changes_to_one_file_are_refused() {
    let twice = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-x\n+y\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-x\n+z\n";
    assert_eq!(parse(twice.as_bytes()), Err(Error::BrokenSeries("f".to_owned())));
}

#[test]
fn a_name_keeps_its_final_space_and_a_graph_is_named() {
    let repository = Repository::new();
    for text in ["a\n", "b\n"] {
        repository.write("trail.py ", text);
        repository.commit();
    }
    assert_eq!(parse(&repository.git("show")).unwrap().files[0].path, "trail.py ");
    assert!(parse(&repository.git("log -p --graph")).unwrap_err().to_string().contains("--graph"));
}
