//! Labelled data: JSON Lines or one JSON array, which may be gzipped.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// Before and after unpacking.
pub const MAX_DATA_BYTES: usize = 256 << 20;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DataError {
    #[error("it is over the limit of 256 MiB")]
    TooLarge,
    #[error("it cannot be unpacked: {0}")]
    Archive(String),
    #[error("it is not JSON Lines: {0}")]
    Syntax(String),
    #[error("row {0} is not valid: {1}")]
    Row(usize, String),
}

/// Either a revision, with `old`, `comment` and `new`, or a pull request, with `diff` and `comments`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Row {
    /// Its place in the file, counted from 1.
    #[serde(skip)]
    pub number: usize,
    pub lang: Option<String>,
    pub repo: Option<String>,
    path: Option<String>,
    pub old: Option<String>,
    pub comment: Option<String>,
    pub new: Option<String>,
    old_hunk: Option<String>,
    diff: Option<String>,
    pub comments: Option<Vec<Label>>,
    #[serde(alias = "merge_base")]
    pub base_commit: Option<String>,
    #[serde(alias = "target_commit")]
    pub reviewed_commit: Option<String>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

/// A comment on a pull request that is known to be right.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Label {
    pub note: String,
    pub path: String,
    pub from_line: u32,
    pub to_line: u32,
}

/// The rows of a data file.
#[derive(Debug, Clone, PartialEq)]
pub struct DataFile<T> {
    pub rows: Vec<T>,
    /// Whether bytes that are not valid text were replaced. The caller should name the file in a warning.
    pub had_invalid_bytes: bool,
}

pub fn parse_rows(bytes: &[u8]) -> Result<DataFile<Row>, DataError> {
    let mut file = read::<Row>(bytes)?;
    for (number, row) in (1..).zip(&mut file.rows) {
        row.number = number;
    }
    Ok(file)
}

pub(crate) fn read<T: DeserializeOwned>(bytes: &[u8]) -> Result<DataFile<T>, DataError> {
    let bytes = &*precedent_text::unpack(bytes, MAX_DATA_BYTES).map_err(DataError::Archive)?;
    if bytes.len() > MAX_DATA_BYTES {
        return Err(DataError::TooLarge);
    }
    let (text, mut rows) = (precedent_text::decode(bytes).replace('\r', "\n"), Vec::new());
    for value in serde_json::Deserializer::from_str(text.trim_end_matches('\x1a')).into_iter() {
        let values = match value.map_err(|error| {
            DataError::Syntax(format!("row {} is broken or cut off ({:?})", rows.len() + 1, error.classify()))
        })? {
            Value::Array(values) => values,
            value => vec![value],
        };
        for value in values {
            let number = rows.len() + 1;
            let Value::Object(fields) = value else {
                return Err(DataError::Row(number, "it is not an object".to_owned()));
            };
            let given = fields.into_iter().filter(|(_, value)| !value.is_null());
            let fields: Map<_, _> = given.map(|(name, value)| (name.to_lowercase(), value)).collect();
            let row = T::deserialize(fields)
                .map_err(|error| DataError::Row(number, precedent_text::abbreviate(&error.to_string(), 200)))?;
            rows.push(row);
        }
    }
    Ok(DataFile { rows, had_invalid_bytes: str::from_utf8(&precedent_text::to_ascii_compatible(bytes)).is_err() })
}

impl Row {
    pub fn id(&self) -> String {
        let given = ["id", "url"].iter().find_map(|name| self.others.get(*name).filter(|it| !it.is_null()));
        given.map_or(format!("row {}", self.number), |id| id.as_str().map_or(id.to_string(), str::to_owned))
    }

    pub fn is_revision(&self) -> bool {
        self.old.is_some() && self.comment.is_some() && self.new.is_some()
    }

    pub fn is_pull_request(&self) -> bool {
        self.diff.is_some() && self.comments.is_some()
    }

    /// Its own, or one that tells its language.
    pub fn path(&self) -> String {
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
        self.path.clone().unwrap_or_else(|| format!("code.{extension}"))
    }

    /// The answer under `name`: a string, or an object's `code`.
    pub fn stored_answer(&self, name: &str) -> Option<&str> {
        let stored = self.others.get(&name.to_lowercase())?;
        stored.get("code").unwrap_or(stored).as_str()
    }

    /// The names under which it has an object with `code`.
    pub fn stored_answer_names(&self) -> impl Iterator<Item = &str> {
        self.others.iter().filter(|(_, value)| value["code"].is_string()).map(|(name, _)| name.as_str())
    }

    /// The number of the first new line of the hunk that was commented on, and those lines.
    pub fn hunk(&self) -> Option<(u32, Vec<&str>)> {
        let mut lines = self.old_hunk.as_deref().filter(|_| self.is_revision())?.lines();
        let start = lines.next()?.split_once(" +")?.1.split([',', ' ']).next()?.parse::<u32>().ok()?;
        let kept = lines.filter(|line| !line.starts_with(['-', '\\']));
        Some((start.max(1), kept.map(|line| line.get(1..).unwrap_or_default()).collect()))
    }

    /// What is to be reviewed. A forge cuts a hunk short without mending its header, so its lines are counted anew.
    pub fn diff(&self) -> Option<String> {
        let Some((start, new)) = self.hunk() else { return self.diff.clone().filter(|_| self.is_pull_request()) };
        let (header, body) = self.old_hunk.as_deref()?.split_once('\n')?;
        let old = body.lines().filter(|line| !line.starts_with(['+', '\\'])).count();
        let (path, heading) =
            (precedent_text::one_line(&self.path()), header.splitn(3, "@@").nth(2).unwrap_or_default());
        Some(format!(
            "--- a/{path}\n+++ b/{path}\n@@ -{start},{old} +{start},{} @@{heading}\n{}\n",
            new.len(),
            body.trim_end_matches('\n')
        ))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    const ROW: &str = r#"{"old": "b", "Comment": "Why?", "new": "c", "lang": "Python", "old_hunk": "@@ -3,9 +4,9 @@ def f():\n-a\n+b", "m": {"code": "c"}}"#;

    #[test]
    fn rows_are_the_same_however_the_file_is_saved() {
        let lines = format!("{ROW}\n{ROW}\n");
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(lines.as_bytes()).unwrap();
        let wide = format!("\u{feff}{ROW}\r\n\r\n{ROW}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let rows = parse_rows(lines.as_bytes()).unwrap().rows;
        for bytes in [packed.finish().unwrap(), wide, format!("[{ROW},{ROW}]").into_bytes()] {
            assert_eq!(parse_rows(&bytes).unwrap().rows, rows);
        }
        assert_eq!(
            crate::parse_bugs(br#"{"description": null}"#).map(|file| file.rows),
            Ok(vec![crate::Bug::default()])
        );
        assert_eq!((rows[1].id(), rows[1].stored_answer("M")), ("row 2".to_owned(), Some("c")));
        assert_eq!(rows[0].diff().unwrap(), "--- a/code.py\n+++ b/code.py\n@@ -4,1 +4,1 @@ def f():\n-a\n+b\n");
    }

    #[test]
    fn a_bad_row_is_named() {
        for (rest, cause) in [
            (r#"{"old": "#, "row 2 is broken"),
            ("7", "row 2 is not valid"),
            (r#"{"comments": [{}]}"#, "missing field `note`"),
        ] {
            let error = parse_rows(format!("{ROW}\n{rest}").as_bytes()).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
