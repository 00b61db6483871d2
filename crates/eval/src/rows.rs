//! A labelled row: a person's revision of some code, or a pull request with its accepted comments.

use precedent_text::one_line;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::data_file::{self, DataError, DataFile, id_text};

/// Either a revision, with `old`, `comment` and `new`, or a pull request, with `diff` and `comments`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Row {
    /// The row's position in its file, counted from 1.
    #[serde(skip)]
    pub number: usize,
    /// The code's language, as a name or an extension.
    pub lang: Option<String>,
    /// The repository, as `OWNER/NAME`.
    pub repo: Option<String>,
    path: Option<String>,
    /// The code that was commented on.
    pub old: Option<String>,
    /// The reviewer's comment.
    pub comment: Option<String>,
    /// The code after the author's revision.
    pub new: Option<String>,
    /// The hunk that was commented on. Its new side is `old`.
    old_hunk: Option<String>,
    diff: Option<String>,
    /// The pull request's accepted comments.
    pub comments: Option<Vec<Label>>,
    #[serde(alias = "merge_base")]
    pub base_commit: Option<String>,
    #[serde(alias = "target_commit")]
    pub reviewed_commit: Option<String>,
    /// The remaining fields, which hold the row's id and any stored answers.
    #[serde(flatten)]
    other_fields: Map<String, Value>,
}

/// A comment on a pull request that is known to be right.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Label {
    /// The comment's text.
    pub note: String,
    pub path: String,
    pub from_line: u32,
    pub to_line: u32,
}

/// Parses a data file of revisions or pull requests, and numbers its rows.
pub fn parse_rows(bytes: &[u8]) -> Result<DataFile<Row>, DataError> {
    let mut file = data_file::parse::<Row>(bytes)?;
    for (number, row) in (1..).zip(&mut file.rows) {
        row.number = number;
    }
    Ok(file)
}

impl Row {
    /// Returns the name by which reports refer to the row: its `id`, its `url` or its number.
    pub fn id(&self) -> String {
        let given = ["id", "url"].into_iter().filter_map(|name| self.other_fields.get(name)).find(|id| !id.is_null());
        given.map_or_else(|| format!("row {}", self.number), id_text)
    }

    pub fn is_revision(&self) -> bool {
        self.old.is_some() && self.comment.is_some() && self.new.is_some()
    }

    pub fn is_pull_request(&self) -> bool {
        self.diff.is_some() && self.comments.is_some()
    }

    /// Returns what people said: the comment on the row's hunk, or each accepted comment with its place.
    pub fn points(&self) -> Vec<String> {
        if self.hunk().is_some() {
            return self.comment.iter().cloned().collect();
        }
        self.comments
            .iter()
            .flatten()
            .map(|label| format!("{}:{}\n{}", label.path, label.to_line, label.note))
            .collect()
    }

    /// Returns the row's path, or else a made-up one whose extension tells the language.
    pub fn path(&self) -> String {
        if let Some(path) = &self.path {
            return path.clone();
        }
        let lang = self.lang.as_deref().unwrap_or("txt").to_lowercase();
        let extension = match lang.as_str() {
            "python" => "py",
            "javascript" => "js",
            "typescript" => "ts",
            "csharp" | "c#" => "cs",
            "c++" => "cpp",
            "ruby" => "rb",
            "rust" => "rs",
            other => other,
        };
        format!("code.{extension}")
    }

    /// Returns the answer that the row stores under `name`, as a string or as an object's `code`.
    pub fn stored_answer(&self, name: &str) -> Option<&str> {
        let stored = self.other_fields.get(&name.to_lowercase())?;
        stored.get("code").unwrap_or(stored).as_str()
    }

    /// Returns the names under which the row stores an object with `code`.
    pub fn stored_answer_names(&self) -> impl Iterator<Item = &str> {
        self.other_fields.iter().filter(|(_, value)| value["code"].is_string()).map(|(name, _)| name.as_str())
    }

    /// Returns the new side of the hunk that was commented on: the number of its first line, and its lines.
    pub fn hunk(&self) -> Option<(u32, Vec<&str>)> {
        if !self.is_revision() {
            return None;
        }
        let mut lines = self.old_hunk.as_deref()?.lines();
        let (_, new_range) = lines.next()?.split_once(" +")?;
        let start: u32 = new_range.split([',', ' ']).next()?.parse().ok()?;
        let new_lines = lines.filter(|line| !line.starts_with(['-', '\\']));
        Some((start.max(1), new_lines.map(|line| line.get(1..).unwrap_or_default()).collect()))
    }

    /// Returns the diff to review: the hunk that was commented on, or the whole pull request.
    ///
    /// A forge cuts a hunk short without mending its header, so the hunk's lines are counted again.
    pub fn diff(&self) -> Option<String> {
        let Some((start, new_lines)) = self.hunk() else {
            return if self.is_pull_request() { self.diff.clone() } else { None };
        };
        let (header, body) = self.old_hunk.as_deref()?.split_once('\n')?;
        let heading = header.splitn(3, "@@").nth(2).unwrap_or_default();
        let old_count = body.lines().filter(|line| !line.starts_with(['+', '\\'])).count();
        let new_count = new_lines.len();
        let path = one_line(&self.path());
        let body = body.trim_end_matches('\n');
        Some(format!("--- a/{path}\n+++ b/{path}\n@@ -{start},{old_count} +{start},{new_count} @@{heading}\n{body}\n"))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    const ROW: &str = concat!(
        r#"{"old": "b", "Comment": "Why?", "new": "c", "lang": "Python", "#,
        r#""old_hunk": "@@ -3,9 +4,9 @@ def f():\n-a\n+b", "m": {"code": "c"}}"#,
    );

    fn two_rows() -> String {
        format!("{ROW}\n{ROW}\n")
    }

    #[test]
    fn rows_are_the_same_however_the_file_is_saved() {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(two_rows().as_bytes()).unwrap();
        let gzipped = encoder.finish().unwrap();
        let utf16 = format!("\u{feff}{ROW}\r\n\r\n{ROW}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let array = format!("[{ROW},{ROW}]").into_bytes();
        let old_line_endings = format!("\u{feff}{ROW}\r{ROW}\r\x1a").into_bytes();

        let expected = parse_rows(two_rows().as_bytes()).unwrap();
        assert!(!expected.had_invalid_bytes);
        for bytes in [gzipped, utf16, array, old_line_endings] {
            assert_eq!(parse_rows(&bytes).unwrap(), expected);
        }
    }

    #[test]
    fn a_row_gives_its_id_its_stored_answer_and_a_diff_with_a_mended_header() {
        let row = parse_rows(two_rows().as_bytes()).unwrap().rows.remove(1);
        assert_eq!(row.id(), "row 2");
        assert_eq!(row.stored_answer("M"), Some("c"));
        assert_eq!(row.diff().unwrap(), "--- a/code.py\n+++ b/code.py\n@@ -4,1 +4,1 @@ def f():\n-a\n+b\n");
    }

    #[test]
    fn invalid_bytes_are_replaced_and_reported() {
        let file = parse_rows(b"{\"comment\": \"caf\xe9\"}").unwrap();
        assert_eq!(file.rows[0].comment.as_deref(), Some("caf\u{fffd}"));
        assert!(file.had_invalid_bytes);
    }

    #[test]
    fn a_bad_row_is_named() {
        for (second_row, cause) in [
            (r#"{"old": "#, "row 2 is broken"),
            ("7", "row 2 is not valid"),
            (r#"{"comments": [{}]}"#, "missing field `note`"),
        ] {
            let error = parse_rows(format!("{ROW}\n{second_row}").as_bytes()).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
