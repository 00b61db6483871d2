//! Tests of reading a patch, from the answer to the bytes of the edited file.

use super::*;
use crate::source::SourceFile;

const PYTHON: &str =
    "class A:\n    def f(self):\n        x = 1\n\n        return x\n\n    def g(self):\n        x = 1\n";

fn block(path: &str, search: &str, replace: &str) -> String {
    format!("{path}\n<<<<<<< SEARCH\n{search}=======\n{replace}>>>>>>> REPLACE\n")
}

/// Returns the bytes of the file at `path` after `answer`. The model sees `hunter2` as a redacted secret.
fn edit(path: &str, original: &[u8], answer: &str) -> Result<Vec<u8>, PatchError> {
    let mut shown = SourceFile::new(path.to_owned(), original).unwrap();
    shown.text = shown.text.replace("hunter2", precedent_domain::REDACTED);
    Ok(read_patch(answer, &[shown], &[original.to_vec()])?.remove(0).new)
}

#[test]
fn every_form_of_answer_gives_the_same_file() {
    let expected = PYTHON.replace("        return x\n", "        if x:\n            return 2\n");
    let unindented = block("", "x = 1\nreturn x\n", "x = 1\n\nif x:\n    return 2\n");
    let hunk_lines = "         x = 1\n\n-        return x\n+        if x:\n+            return 2\n";
    for answer in [
        block("a.py", "        return x\n", "        if x:\n            return 2\n"),
        format!("It is wrong.\n\n**File: `./a.py`**\n```python{unindented}```"),
        block("", "            return x\n", "            if x:\n                return 2\n").replace('\n', "\r\n"),
        format!("```diff\n--- a/a.py\n+++ b/a.py\n@@ -40,2 +40,9 @@\n{hunk_lines}```"),
        block("a.py", "return x\n", "        if x:\n            return 2\n"),
        "Try this:\n```python\ndef f(self):\n    x = 1\n\n    if x:\n        return 2\n```".into(),
    ] {
        let edited = edit("a.py", PYTHON.as_bytes(), &answer).map(String::from_utf8);
        assert_eq!(edited, Ok(Ok(expected.clone())), "{answer}");
    }
}

#[test]
fn what_cannot_be_placed_or_parsed_is_refused_as_a_whole() {
    let valid = block("a.py", "return x\n", "return 2\n");
    for (answer, cause) in [
        (block("a.py", "x = 1\n", "x = 2\n"), "occur 2 times"),
        (block("a.py", "y = 1\n", "y = 2\n"), "are not in a.py"),
        (block("a.py", "", "y = 2\n"), "are not in a.py"),
        (block("b.py", "y = 1\n", "y = 2\n"), "not one of the files"),
        (block("a.py", "def g(self):\n", "def g(self:\n"), "syntax error"),
        (block("a.py", "return 2\n", "return x\n"), "changes nothing"),
        (block("a.py", "        return 2\n", "return 3\n"), "syntax error"),
        (block("a.py", "x = 1\nreturn 2\n", "x = 2\n...\n"), "in place of code"),
        (block("a.py", "x = 1\nreturn 2\n", "x = 2\n# ... as before\n"), "in place of code"),
        (block("n.d", "", "a\n") + &block("n.d/b.py", "", "a\n"), "both a file and a folder"),
        (valid.replace(">>>>>>> REPLACE", ""), "lacks its"),
    ] {
        let refusal = edit("a.py", PYTHON.as_bytes(), &(valid.clone() + &answer)).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{answer}: {refusal}");
    }
    assert_eq!(
        edit("a.py", PYTHON.as_bytes(), "--- a/a.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-class A:\n"),
        Err(PatchError::Removal)
    );
    let second =
        edit("a.py", PYTHON.as_bytes(), "--- a.py\n+++ a.py\n@@ -8 +8 @@\n-        x = 1\n+        x = 2\n").unwrap();
    assert!(second.ends_with(b"x = 2\n"), "a diff's exact line settles which is meant");
}

#[test]
fn a_headings_underline_is_not_the_divider() {
    for (path, old, search, replace) in [
        ("a.rst", "Intro\n\nUsage\n=======\nold\n", "Usage\n=======\nold\n", "Usage\n=======\nnew\n"),
        ("a.rst", "Intro\n\nold\n", "old\n", "Usage\n=======\nnew\n"),
        ("a.txt", "a\n  Returns\n  =======\n  old\n", "  Returns\n  =======\n  old\n", "  new\n"),
    ] {
        let edited = edit(path, old.as_bytes(), &block(path, search, replace));
        assert_eq!(edited, Ok(old.replace(search, replace).into_bytes()));
    }
}

#[test]
fn a_new_file_may_have_any_name_and_be_empty() {
    for (path, text) in [("Makefile", "all:\n"), ("my notes.txt", "a\n"), ("p/__init__.py", "")] {
        let shown = SourceFile::new("a.py".to_owned(), PYTHON.as_bytes()).unwrap();
        let answer = block("a.py", "return x\n", "return 2\n") + &block(path, "", text);
        let files = read_patch(&answer, &[shown], &[PYTHON.into()]).unwrap();
        assert!(files.contains(&EditedFile { path: path.into(), old: None, new: text.into() }), "{files:?}");
    }
    let empty = unified_diff(&[EditedFile { path: "a".into(), old: None, new: Vec::new() }]);
    assert_eq!(empty, b"diff --git a/a b/a\nnew file mode 100644\n");
}

#[test]
fn no_path_leaves_the_repository_or_enters_git() {
    for path in [
        "../a.py",
        "/etc/a.py",
        "a/../../b.py",
        ".git/hooks/x",
        "a/.GIT./x",
        ".g\u{200c}it/x",
        "GIT~1/x",
        "a\\..\\b.py",
        "C:/a.py",
    ] {
        assert!(matches!(edit("a.py", b"", &block(path, "", "x = 1\n")), Err(PatchError::Outside(_))), "{path}");
    }
    assert_eq!([".github/a b.yml", "größe.py", ".gitignore"].map(check_path), [Ok(()), Ok(()), Ok(())]);
}

#[test]
fn tabs_line_endings_other_encodings_and_secrets_stay_as_they_are() {
    let answer = block(
        "a.go",
        "    k := \"<redacted>\"\n    f()\n",
        "    k := \"<redacted>\"\n    if k {\n        f()\n    }\n",
    );
    let file = |body: &str| {
        [b"\xef\xbb\xbfpackage a // caf\xe9\r\nfunc g() {\r\n\tk := \"hunter2\"\r\n", body.as_bytes(), b"}"].concat()
    };
    assert_eq!(edit("a.go", &file("\tf()\r\n"), &answer), Ok(file("\tif k {\r\n\t\tf()\r\n\t}\r\n")));
    let moved = block("a.go", "f()\n", "f(\"<redacted>\")\n");
    assert_eq!(edit("a.go", &file("\tf()\r\n"), &moved), Err(PatchError::Hidden("a.go".into())));
}
