//! Stored and hand-made diffs, with the answer or the refusal that each must get.

use precedent_diff::{Content, Error, MAX_BYTES, parse};
use serde_json::{Value, json};

use crate::support::{added_lines, fixture, outline};

#[test]
fn every_stored_diff_gives_its_answer() {
    let answers: serde_json::Map<String, Value> =
        serde_json::from_str(include_str!("../fixtures/answers.json")).unwrap();
    for (name, expected) in answers {
        let changes = parse(&fixture(&name)).unwrap();
        let files = changes.files.iter().map(|file| {
            json!({
                "path": file.path,
                "old_path": file.old_path,
                "change": format!("{:?}", file.change).to_lowercase(),
                "binary": file.content == Content::Binary,
                "removed": file.removed(),
                "added_lines": added_lines(file).iter().map(|(line, _)| line).collect::<Vec<_>>(),
            })
        });
        assert_eq!(Value::from_iter(files), expected, "{name}");
    }
}

#[track_caller]
fn check_refusal(input: impl AsRef<[u8]>, expected: &str) {
    let message = parse(input.as_ref()).unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn what_is_not_a_diff_is_named() {
    check_refusal(fixture("html-login-page"), "HTML page");
    check_refusal(r#"{"message": "Not Found"}"#, "JSON");
    check_refusal(b"\x1f\x8b\x08\0", "gzip");
    check_refusal("*** a\n--- b\n***************\n*** 1 ****\n! x\n--- 1 ----\n! y\n", "context diff");
    check_refusal("1c1\n< x\n---\n> y\n", "default format");
    check_refusal("Only in new: extra.txt\n", "diff -ruN");
    check_refusal("fatal: bad revision\n", "no `diff --git` line");
    check_refusal("@@ -1 +1 @@\n-x\n+y\n", "line 1: a hunk has no `---`");
}

#[test]
fn a_damaged_hunk_is_refused() {
    check_refusal(fixture("truncated-at-line-end"), "truncated: it ends in a hunk of src/job.py");
    check_refusal("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-x\n+y\n+unseen\n", "line 6: a hunk of f has more lines");
    check_refusal("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-x\n+a long\nline\n z\n", "line 6: a hunk of f has fewer lines");
    check_refusal("--- a/f\n+++ b/f\n@@ -5 +5 @@\n-x\n+y\n@@ -5 +5 @@\n-x\n+y\n", "overlaps");
    check_refusal("--- a/f\n+++ b/f\n@@ -1 +1 @@\n  [-x-]{+y+}\n", "--word-diff");
    check_refusal("--- a/f\n+++ b/f\n@@ -4294967295,9 +1 @@\n-x\n+y\n", "no valid header");
}

#[test]
fn a_cut_is_noticed_wherever_the_format_can_show_it() {
    for name in ["plain", "diff-ru", "binary-literal", "new-file", "rename-edited", "mode-only"] {
        let bytes = fixture(name);
        for cut in 1..bytes.len() {
            // What is left after a whole hunk or file, or all but the end of its last line, is a diff in its own right.
            let mut following = bytes[cut - 1..].split(|&byte| byte == b'\n').skip(1).filter(|line| !line.is_empty());
            let is_whole = following
                .next()
                .is_none_or(|line| [&b"diff "[..], b"@@ ", b"Only in "].iter().any(|start| line.starts_with(start)));
            // A lone dash could start a mail signature.
            let could_be_a_signature = bytes[..cut].ends_with(b"\n--");
            assert!(parse(&bytes[..cut]).is_err() || is_whole || could_be_a_signature, "{name} cut at {cut}");
        }
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_eq!(parse(&vec![b'\n'; MAX_BYTES + 1]), Err(Error::TooLarge));
    let files: String =
        (0..=precedent_diff::MAX_FILES).map(|name| format!("Binary files a/{name} and b/{name} differ\n")).collect();
    assert_eq!(parse(files.as_bytes()), Err(Error::TooManyFiles));
}

#[test]
fn plain_diffs_name_their_file() {
    let check = |old: &str, new: &str, hunk: &str, expected: &str| {
        assert_eq!(outline(&parse(format!("--- {old}\n+++ {new}\n{hunk}").as_bytes()).unwrap()), [expected]);
    };
    let edit = "@@ -1 +1 @@\n-x\n+y\n";
    check("src/job.py.orig", "src/job.py", edit, "Modified src/job.py +1 -1");
    check(
        "/tmp/old/src/a b.py\t2024-03-01 12:00:00",
        "/tmp/new/src/a b.py\t2024-03-01",
        edit,
        "Modified src/a b.py +1 -1",
    );
    check("old/f    2024-03-01 12:00:00", "new/f    2024-03-02 12:00:00", edit, "Modified f +1 -1");
    check("old\\src\\f.c", "new\\src\\f.c", edit, "Modified src/f.c +1 -1");
    check("src/f\t(revision 7)", "src/f\t(working copy)", edit, "Modified src/f +1 -1");
    check("/dev/null", "b/f", "@@ -0,0 +1 @@\n+y\n", "Added f +1 -0");
    check("old/f\t1969-12-31 19:00:00 -0500", "new/f\t2024-03-01 12:00:00", "@@ -0,0 +1 @@\n+y\n", "Added f +1 -0");
    check("old/f\t2024-03-01 12:00:00", "new/f\t1970-01-01 00:00:00 +0000", "@@ -1 +0,0 @@\n-x\n", "Deleted f +0 -1");
}

#[test]
fn files_that_are_only_on_one_side_are_listed_separately() {
    assert_eq!(parse(&fixture("diff-ru")).unwrap().only_in, ["new/extra.txt"]);
}

#[test]
fn a_submodule_log_is_a_changed_submodule() {
    let changes = parse(b"Submodule libs/widgets 1a1a1a1..2b2b2b2:\n  > Add a widget\n").unwrap();
    assert_eq!(changes.files[0].path, "libs/widgets");
    assert_eq!(changes.files[0].content, Content::Submodule);
}

#[test]
fn splitting_keeps_every_changed_line_and_its_number() {
    let file = &parse(&fixture("new-file")).unwrap().files[1];
    let pieces = file.hunks[0].cut(&[5, 10]);
    assert_eq!(pieces.iter().map(|piece| piece.lines().count()).collect::<Vec<_>>(), [5, 5, 3]);
    assert!(pieces.iter().flat_map(|piece| piece.lines()).eq(file.hunks[0].lines()));
}
