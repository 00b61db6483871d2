//! A known bug with its fix, for measuring repairs.

use std::ops::RangeInclusive;

use precedent_diff::{Change, Hunk, LinePosition};
use serde::Deserialize;
use similar::TextDiff;

use crate::data_file::{self, DataError, DataFile, id_text};

/// Either an issue in SWE-bench's form, or a small Python program with its test.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Bug {
    instance_id: Option<String>,
    id: Option<serde_json::Value>,
    /// A program's language. Only Python can be run.
    pub lang: Option<String>,
    #[serde(alias = "description")]
    pub problem_statement: String,
    /// An issue's repository, as `OWNER/NAME`.
    pub repo: Option<String>,
    /// The commit that has an issue's bug.
    pub base_commit: Option<String>,
    /// An issue's known fix, as a diff.
    patch: Option<String>,
    /// The files of an issue's known fix.
    gold_files: Option<Vec<String>>,
    /// A program's code with the bug.
    pub buggy: Option<String>,
    /// A program's code without the bug.
    pub fixed: Option<String>,
    /// A program's test, which is run after its code.
    pub test: Option<String>,
}

/// Parses a data file of bugs.
pub fn parse_bugs(bytes: &[u8]) -> Result<DataFile<Bug>, DataError> {
    data_file::parse(bytes)
}

impl Bug {
    /// The name of the file that a program is saved in.
    pub const PROGRAM_PATH: &str = "program.py";

    /// Returns the name by which reports refer to the bug. `number` is its position in its file.
    pub fn id(&self, number: usize) -> String {
        let given = self.instance_id.clone().or_else(|| self.id.as_ref().map(id_text));
        given.unwrap_or_else(|| format!("row {number}"))
    }

    /// Returns whether the bug has all that a program needs.
    pub fn is_program(&self) -> bool {
        let is_python = self.lang.as_ref().is_none_or(|lang| lang.eq_ignore_ascii_case("python"));
        is_python && self.buggy.is_some() && self.fixed.is_some() && self.test.is_some()
    }

    /// Returns whether the bug has all that an issue needs.
    pub fn is_issue(&self) -> bool {
        self.repo.is_some()
            && self.base_commit.is_some()
            && !self.problem_statement.trim().is_empty()
            && !self.fixed_files().is_empty()
    }

    /// Returns the paths of the files that the known fix changes.
    pub fn fixed_files(&self) -> Vec<String> {
        let mut paths = match &self.gold_files {
            Some(paths) => paths.clone(),
            None => self.fixed_lines().into_iter().map(|(path, _)| path).collect(),
        };
        paths.dedup();
        paths
    }

    /// Returns the path and the old line of each edit of the known fix. An added line counts as the line above it.
    pub fn fixed_lines(&self) -> Vec<(String, RangeInclusive<u32>)> {
        let Some(change) = self.fix_diff().and_then(|diff| precedent_diff::parse(diff.as_bytes()).ok()) else {
            return Vec::new();
        };
        let mut places = Vec::new();
        for file in change.files.iter().filter(|file| file.change != Change::Added) {
            let path = file.old_path.as_ref().unwrap_or(&file.path);
            places.extend(file.hunks.iter().flat_map(edited_old_lines).map(|line| (path.clone(), line..=line)));
        }
        places.dedup();
        places
    }

    fn fix_diff(&self) -> Option<String> {
        if let Some(patch) = &self.patch {
            return Some(patch.clone());
        }
        let diff = TextDiff::from_lines(self.buggy.as_ref()?, self.fixed.as_ref()?);
        let path = Self::PROGRAM_PATH;
        Some(diff.unified_diff().header(&format!("a/{path}"), &format!("b/{path}")).to_string())
    }
}

fn edited_old_lines(hunk: &Hunk) -> Vec<u32> {
    let mut edited = Vec::new();
    let mut last_old_line = hunk.old_start().0.saturating_sub(1);
    for line in hunk.lines() {
        if let LinePosition::Context(old, _) | LinePosition::Removed(old) = line.place {
            last_old_line = old.0;
        }
        if !matches!(line.place, LinePosition::Context(..)) {
            edited.push(last_old_line.max(1));
        }
    }
    edited
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_fix_gives_the_lines_that_it_replaces_or_adds_below() {
        let row = br#"{"buggy": "a\nb\nc\nd\n", "fixed": "a\nB\nc\nd\ne\n", "Description": "Wrong."}"#;
        let bug = parse_bugs(row).unwrap().rows.remove(0);
        let lines: Vec<_> = bug.fixed_lines().into_iter().map(|(_, lines)| lines).collect();
        assert_eq!(lines, [2..=2, 4..=4]);
    }

    #[test]
    fn a_null_field_is_a_missing_one() {
        assert_eq!(parse_bugs(br#"{"description": null}"#).unwrap().rows, [Bug::default()]);
    }
}
