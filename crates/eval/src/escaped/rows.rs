//! The rows of a backtest, in the form in which people save and edit them.

use precedent_analysis::fixes::Attribution;
use precedent_domain::short_id;
use precedent_text::{abbreviate, inline};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::data_file::{self, DataError, DataFile};

const ROW_VERSION: u32 = 1;
const MAX_TITLE_CHARS: usize = 70;

/// A change to review again. Only `head` is needed; the fields that describe it are for a person who reads the file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EscapedRow {
    pub row_version: u32,
    /// `escaped` for a change that brought a bug, or `control`.
    pub set: String,
    /// The repository, as `OWNER/NAME`.
    pub repo: String,
    /// The commit at which the change starts. It is the parent of `head` if it is empty.
    pub base: String,
    pub head: String,
    pub date: String,
    pub title: String,
    pub changed_lines: usize,
    pub files: usize,
    /// The most trustworthy way in which any of its fixes points to the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found_by: Option<Attribution>,
    /// The later fixes of the change. A control has none.
    pub golden: Vec<LaterFix>,
}

/// A commit that fixed a bug of a row's change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaterFix {
    /// The commit's id. It may be empty if `comment` describes the bug.
    pub fix: String,
    pub fix_date: String,
    /// The commit's message, or a person's description of the bug.
    pub comment: String,
    /// The commit's diff, which is used if the clone lacks the commit.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub fix_diff: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found_by: Option<Attribution>,
    /// Whether a judge has agreed with the miner. One that is false is put to the judge before a replay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmed: Option<bool>,
}

impl Default for EscapedRow {
    fn default() -> Self {
        Self {
            row_version: ROW_VERSION,
            set: String::new(),
            repo: String::new(),
            base: String::new(),
            head: String::new(),
            date: String::new(),
            title: String::new(),
            changed_lines: 0,
            files: 0,
            found_by: None,
            golden: Vec::new(),
        }
    }
}

impl EscapedRow {
    pub fn is_control(&self) -> bool {
        self.golden.is_empty()
    }

    /// Sets the fixes, and the fields that follow from them.
    pub fn with_fixes(self, golden: Vec<LaterFix>) -> Self {
        let set = if golden.is_empty() { "control" } else { "escaped" }.to_owned();
        Self { set, found_by: golden.iter().filter_map(|fix| fix.found_by).min(), golden, ..self }
    }

    /// Whether no developer has named the change, and no judge has confirmed it.
    pub fn rests_on_blame_alone(&self) -> bool {
        self.found_by == Some(Attribution::Blame) && self.golden.iter().all(|fix| fix.confirmed == Some(false))
    }

    /// Returns a line for a terminal: the change, how it was found, and its first fix.
    pub fn to_line(&self) -> String {
        let found_by = self.found_by.map_or("file", Into::into);
        let fix = self.golden.first().map(|fix| short_id(&fix.fix)).unwrap_or_default();
        format!("{} {} {found_by:<7} fixed by {fix}  {}", short_id(&self.head), self.date, self.short_title())
    }

    pub(super) fn short_title(&self) -> String {
        inline(&abbreviate(&self.title, MAX_TITLE_CHARS))
    }

    /// Returns the number under which an artefact keeps the row's replays.
    pub fn number(&self) -> usize {
        let fixes = self.golden.iter().flat_map(|fix| [fix.fix.as_str(), &fix.comment]);
        case_number([self.base.as_str(), &self.head].into_iter().chain(fixes))
    }

    fn check(&self) -> Result<(), &'static str> {
        let set = self.set.trim().to_lowercase();
        if self.row_version > ROW_VERSION {
            Err("a newer version of Precedent wrote it")
        } else if self.head.trim().is_empty() {
            Err("it has no `head`")
        } else if self.golden.iter().any(|fix| fix.fix.trim().is_empty() && fix.comment.trim().is_empty()) {
            Err("an entry of `golden` has neither `fix` nor `comment`")
        } else if set == "escaped" && self.is_control() {
            Err("it is `escaped`, but has no fix under `golden`; delete it, or make it a `control`")
        } else if set == "control" && !self.is_control() {
            Err("it is a `control`, but has a fix under `golden`")
        } else {
            Ok(())
        }
    }
}

/// Makes an artefact's number for a case from what the case is, so that a run resumes after rows have come or gone.
///
/// It has 48 bits, which any reader of JSON keeps exactly.
pub fn case_number<'a>(parts: impl IntoIterator<Item = &'a str>) -> usize {
    let digest = Sha256::digest(parts.into_iter().collect::<Vec<_>>().join("\0"));
    digest[..6].iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

/// A row, or all rows as `--format json` prints them.
#[derive(Deserialize)]
struct Entry {
    rows: Option<Vec<EscapedRow>>,
    #[serde(flatten)]
    row: EscapedRow,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Entry {
    /// Returns a field that is likely a misspelt `golden`, without which a bug would pass for a control.
    fn misspelt_fixes(&self) -> Option<&String> {
        let lists_fixes = |value: &Value| !value[0]["fix"].is_null() || !value[0]["comment"].is_null();
        let field = self.unknown.iter().find(|(_, value)| lists_fixes(value)).map(|(name, _)| name);
        field.filter(|_| self.row.is_control())
    }
}

pub fn parse_escaped_rows(bytes: &[u8]) -> Result<DataFile<EscapedRow>, DataError> {
    let DataFile { rows: entries, had_invalid_bytes } = data_file::parse::<Entry>(bytes)?;
    if let Some((number, field)) =
        (1..).zip(&entries).find_map(|(number, entry)| Some((number, entry.misspelt_fixes()?)))
    {
        return Err(DataError::Row(number, format!("its fixes are under {field:?}, and belong under `golden`")));
    }
    let rows: Vec<_> = entries.into_iter().flat_map(|entry| entry.rows.unwrap_or_else(|| vec![entry.row])).collect();
    for (number, row) in (1..).zip(&rows) {
        row.check().map_err(|cause| DataError::Row(number, cause.to_owned()))?;
    }
    Ok(DataFile { rows, had_invalid_bytes })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_read_as_lines_and_as_they_are_printed() {
        let row = r#"{"head": "b", "license": "x", "golden": [{"Fix": "c", "comment": null, "days": 3, "found_by": "blame"}]}"#;
        let rows = parse_escaped_rows(format!("\u{feff}{row}\r\n\r\n").as_bytes()).unwrap().rows;
        assert_eq!(rows[0].golden[0].found_by, Some(Attribution::Blame));
        assert_eq!(parse_escaped_rows(format!(r#"{{"rows": [{row}]}}"#).as_bytes()).unwrap().rows, rows);
    }

    #[test]
    fn a_row_that_contradicts_itself_is_named() {
        for (row, cause) in [
            (r#"{"base": "a"}"#, "no `head`"),
            (r#"{"head": "b", "set": "Escaped"}"#, "has no fix"),
            (r#"{"head": "b", "golden": [{}]}"#, "neither `fix` nor `comment`"),
            (r#"{"head": "b", "goldn": [{"fix": "c"}]}"#, "belong under `golden`"),
            (r#"{"head": "b", "row_version": 2}"#, "a newer version"),
        ] {
            let error = parse_escaped_rows(format!("{{\"head\": \"a\"}}\n{row}").as_bytes()).unwrap_err().to_string();
            assert!(error.starts_with("row 2") && error.contains(cause), "{error}");
        }
    }
}
