//! A model's answer as edited files: all of it, or a reason that the model can act on.

mod blocks;
mod bytes;
mod matching;

use std::collections::BTreeMap;

use blocks::Block;
pub use bytes::unified_diff;
use matching::{Miss, margin};
use precedent_analysis::adds_syntax_error;
use precedent_text::{abbreviate, inline};

use crate::SourceFile;
use crate::elements::{Element, elements};

const MAX_PATH_BYTES: usize = 1024;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EditedFile {
    pub path: String,
    /// None for a new file.
    pub old: Option<Vec<u8>>,
    pub new: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PatchError {
    #[error("the answer has no SEARCH/REPLACE block and no diff")]
    NoEdit,
    #[error("a block lacks its ======= or its >>>>>>> REPLACE")]
    Unfinished,
    #[error("a patch may not delete or rename a file")]
    Removal,
    #[error("`{0}` is not a path inside the repository and outside .git")]
    Outside(String),
    #[error("`{0}` is not one of the files")]
    UnknownFile(String),
    #[error("the lines that start with `{1}` are not in {0}")]
    Absent(String, String),
    #[error("the lines that start with `{1}` occur {2} times in {0}; more lines around them would tell which")]
    Ambiguous(String, String, usize),
    #[error("the patch adds a syntax error to {0}")]
    Syntax(String),
    #[error("the patch writes a redacted secret into {0}")]
    Hidden(String),
    #[error("the patch writes a character into {0} that the file's encoding may not have; keep to ASCII")]
    Encoding(String),
    #[error("the new lines for {0} have `...` in place of code; write all of it")]
    Gap(String),
    #[error("the patch makes `{0}` both a file and a folder")]
    FileAndFolder(String),
    #[error("the patch changes nothing")]
    Unchanged,
}

/// By its text alone. Only whoever has the files can see a symbolic link.
pub fn check_path(path: &str) -> Result<(), PatchError> {
    // Some file systems ignore case, dots and spaces at the end, or invisible characters, or have short names.
    let is_git = |part: &str| {
        let visible: String = part.chars().filter(char::is_ascii).collect();
        [".git", "git~1"].iter().any(|it| visible.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(it))
    };
    let is_bad = path.split('/').any(|part| ["", ".", ".."].contains(&part) || is_git(part))
        || path.contains(|c: char| c.is_control() || "\\\":".contains(c))
        || path.len() > MAX_PATH_BYTES;
    if is_bad { Err(PatchError::Outside(inline(&abbreviate(path, 200)))) } else { Ok(()) }
}

fn owned_lines(text: &str) -> Vec<String> {
    text.split_terminator('\n').map(str::to_owned).collect()
}

/// `shown` is what the model may have seen of each file, the likeliest first, and `originals` are their bytes.
pub fn read_patch(answer: &str, shown: &[SourceFile], originals: &[Vec<u8>]) -> Result<Vec<EditedFile>, PatchError> {
    let (index_of, fenced) = (|path: &str| shown.iter().position(|it| it.path == path), blocks::fenced(answer));
    let is_present = |block: &Block<'_>| {
        let own = block.path.and_then(|path| index_of(path.strip_prefix("./").unwrap_or(path)));
        own.map_or(shown, |it| &shown[it..=it]).iter().any(|source| has(source, block))
    };
    let mut edits = blocks::search_and_replace(answer, |path| index_of(path).is_some(), is_present)?;
    if edits.is_empty() {
        edits = blocks::diff(answer)?;
    }
    if edits.is_empty() {
        edits = shown
            .first()
            .map(|first| rewritten(first, &fenced))
            .filter(|it| !it.is_empty())
            .ok_or(PatchError::NoEdit)?;
    }
    let mut texts = BTreeMap::<&str, Vec<String>>::new();
    for block in &edits {
        let path = match block.path {
            Some(path) => path.strip_prefix("./").unwrap_or(path),
            None => &only_home(block, shown)?.path,
        };
        check_path(path)?;
        if block.has_gap() {
            return Err(PatchError::Gap(path.to_owned()));
        }
        let is_creation = block.is_creation();
        let known = index_of(path)
            .map(|it| shown[it].text.as_str())
            .or((is_creation || texts.contains_key(path)).then_some(""));
        let known = known.ok_or_else(|| PatchError::UnknownFile(path.to_owned()))?;
        let lines = texts.entry(path).or_insert_with(|| owned_lines(known));
        let (range, new) = match is_creation && lines.is_empty() {
            true => (0..0, block.replace.iter().map(|&it| it.to_owned()).collect()),
            false => matching::place(lines, block).map_err(|miss| refusal(path, block, miss))?,
        };
        lines.splice(range, new);
    }
    let folders = texts.keys().flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..at]));
    if let Some(both) = folders.into_iter().find(|it| texts.contains_key(it)) {
        return Err(PatchError::FileAndFolder(both.to_owned()));
    }
    let mut files = Vec::new();
    for (path, after) in texts {
        let (before, old) =
            index_of(path).map(|it| (owned_lines(&shown[it].text), Some(originals[it].clone()))).unwrap_or_default();
        if before != after || old.is_none() {
            let [was, is] = [&before, &after].map(|lines| Vec::from_iter(lines.iter().map(String::as_str)));
            if adds_syntax_error(path, &was, &is, true) {
                return Err(PatchError::Syntax(path.to_owned()));
            }
            files.push(EditedFile {
                path: path.to_owned(),
                new: bytes::transplant(path, old.as_deref().unwrap_or_default(), &before, &after)?,
                old,
            });
        }
    }
    if files.is_empty() { Err(PatchError::Unchanged) } else { Ok(files) }
}

fn refusal(path: &str, block: &Block<'_>, miss: Miss) -> PatchError {
    let first =
        inline(&abbreviate(block.search.iter().map(|it| it.trim()).find(|it| !it.is_empty()).unwrap_or_default(), 80));
    match miss {
        Miss::Absent => PatchError::Absent(path.to_owned(), first),
        Miss::Ambiguous(count) => PatchError::Ambiguous(path.to_owned(), first, count),
    }
}

fn has(source: &SourceFile, block: &Block<'_>) -> bool {
    !matches!(matching::place(&owned_lines(&source.text), block), Err(Miss::Absent))
}

/// The file of a block that names none.
fn only_home<'a>(block: &Block<'_>, shown: &'a [SourceFile]) -> Result<&'a SourceFile, PatchError> {
    let homes = shown.iter().filter(|it| has(it, block));
    match Vec::from_iter(homes)[..] {
        [only] => Ok(only),
        [] => Err(refusal("the files", block, Miss::Absent)),
        ref several => Err(refusal("the files", block, Miss::Ambiguous(several.len()))),
    }
}

/// A small model often just writes a function out again. Its last version then replaces the one of that name.
fn rewritten<'a>(source: &'a SourceFile, fenced: &'a [String]) -> Vec<Block<'a>> {
    let lines = |text: &'a str, it: &Element| {
        Vec::from_iter(text.lines().take(*it.lines.end() as usize).skip(*it.lines.start() as usize - 1))
    };
    let (known, mut blocks) = (elements(source), BTreeMap::new());
    for code in fenced {
        for new in
            elements(&SourceFile { path: source.path.clone(), text: code.clone() }).iter().filter(|it| !it.is_type)
        {
            if let [old] =
                Vec::from_iter(known.iter().filter(|it| it.name == new.name || it.short_name() == new.name))[..]
            {
                let (search, replace) = (lines(&source.text, old), lines(code, new));
                // As if it had been quoted at the margin of its new version, so that this is indented like the old.
                let shift = margin(search[0]).len().saturating_sub(margin(replace[0]).len());
                let search = search
                    .into_iter()
                    .map(|it| it.get(shift..).filter(|rest| rest.trim() == it.trim()).unwrap_or(it))
                    .collect();
                blocks.insert(*old.lines.start(), Block { path: Some(&source.path), search, replace, line: None });
            }
        }
    }
    blocks.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PYTHON: &str =
        "class A:\n    def f(self):\n        x = 1\n\n        return x\n\n    def g(self):\n        x = 1\n";

    fn block(path: &str, search: &str, replace: &str) -> String {
        format!("{path}\n<<<<<<< SEARCH\n{search}=======\n{replace}>>>>>>> REPLACE\n")
    }

    fn edit(path: &str, original: &[u8], answer: &str) -> Result<Vec<u8>, PatchError> {
        let mut shown = SourceFile::new(path.to_owned(), original).unwrap();
        shown.text = shown.text.replace("hunter2", precedent_review::REDACTED);
        Ok(read_patch(answer, &[shown], &[original.to_vec()])?.remove(0).new)
    }

    #[test]
    fn every_form_of_answer_gives_the_same_file() {
        let expected = PYTHON.replace("        return x\n", "        if x:\n            return 2\n");
        for answer in [
            block("a.py", "        return x\n", "        if x:\n            return 2\n"),
            format!("It is wrong.\n\n**File: `./a.py`**\n```python{}```", block("", "x = 1\nreturn x\n", "x = 1\n\nif x:\n    return 2\n")),
            block("", "            return x\n", "            if x:\n                return 2\n").replace('\n', "\r\n"),
            "```diff\n--- a/a.py\n+++ b/a.py\n@@ -40,2 +40,9 @@\n         x = 1\n\n-        return x\n+        if x:\n+            return 2\n```".into(),
            block("a.py", "return x\n", "        if x:\n            return 2\n"),
            "Try this:\n```python\ndef f(self):\n    x = 1\n\n    if x:\n        return 2\n```".into(),
        ] {
            assert_eq!(edit("a.py", PYTHON.as_bytes(), &answer).map(String::from_utf8), Ok(Ok(expected.clone())), "{answer}");
        }
    }

    #[test]
    fn what_cannot_be_placed_or_parsed_is_refused_as_a_whole() {
        let sound = block("a.py", "return x\n", "return 2\n");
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
            (sound.replace(">>>>>>> REPLACE", ""), "lacks its"),
        ] {
            let refusal = edit("a.py", PYTHON.as_bytes(), &(sound.clone() + &answer)).unwrap_err().to_string();
            assert!(refusal.contains(cause), "{answer}: {refusal}");
        }
        assert_eq!(
            edit("a.py", PYTHON.as_bytes(), "--- a/a.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-class A:\n"),
            Err(PatchError::Removal)
        );
        let second =
            edit("a.py", PYTHON.as_bytes(), "--- a.py\n+++ a.py\n@@ -8 +8 @@\n-        x = 1\n+        x = 2\n")
                .unwrap();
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
            [b"\xef\xbb\xbfpackage a // caf\xe9\r\nfunc g() {\r\n\tk := \"hunter2\"\r\n", body.as_bytes(), b"}"]
                .concat()
        };
        assert_eq!(edit("a.go", &file("\tf()\r\n"), &answer), Ok(file("\tif k {\r\n\t\tf()\r\n\t}\r\n")));
        let moved = block("a.go", "f()\n", "f(\"<redacted>\")\n");
        assert_eq!(edit("a.go", &file("\tf()\r\n"), &moved), Err(PatchError::Hidden("a.go".into())));
    }
}
