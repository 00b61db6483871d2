//! A known bug: an issue in SWE-bench's form, or a small program with its test.

use std::ops::RangeInclusive;

use precedent_diff::Place;
use serde::Deserialize;

use crate::DataError;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Bug {
    instance_id: Option<String>,
    id: Option<serde_json::Value>,
    pub lang: Option<String>,
    #[serde(alias = "description")]
    pub problem_statement: String,
    pub repo: Option<String>,
    pub base_commit: Option<String>,
    patch: Option<String>,
    gold_files: Option<Vec<String>>,
    pub buggy: Option<String>,
    pub fixed: Option<String>,
    pub test: Option<String>,
}

pub fn parse_bugs(bytes: &[u8]) -> Result<crate::DataFile<Bug>, DataError> {
    crate::rows::read(bytes)
}

impl Bug {
    /// The file that a program is in.
    pub const PROGRAM_PATH: &str = "program.py";

    /// `number` is its place in the file.
    pub fn id(&self, number: usize) -> String {
        let id = self.id.as_ref().map(|id| id.as_str().map_or(id.to_string(), str::to_owned));
        self.instance_id.clone().or(id).unwrap_or_else(|| format!("row {number}"))
    }

    pub fn is_program(&self) -> bool {
        let is_python = self.lang.as_ref().is_none_or(|it| it.eq_ignore_ascii_case("python"));
        is_python && self.buggy.is_some() && self.fixed.is_some() && self.test.is_some()
    }

    pub fn is_issue(&self) -> bool {
        self.repo.is_some()
            && self.base_commit.is_some()
            && !self.problem_statement.trim().is_empty()
            && !self.fixed_files().is_empty()
    }

    /// Those that its known fix changes.
    pub fn fixed_files(&self) -> Vec<String> {
        let mut files =
            self.gold_files.clone().unwrap_or_else(|| self.fixed_lines().into_iter().map(|it| it.0).collect());
        files.dedup();
        files
    }

    /// The lines that its known fix removes, and the one above each that it only adds.
    pub fn fixed_lines(&self) -> Vec<(String, RangeInclusive<u32>)> {
        let rewrite = self.buggy.as_ref().zip(self.fixed.as_ref()).map(|(old, new)| {
            let edits = similar::TextDiff::from_lines(old, new);
            edits
                .unified_diff()
                .header(&format!("a/{}", Self::PROGRAM_PATH), &format!("b/{}", Self::PROGRAM_PATH))
                .to_string()
        });
        let change = self.patch.clone().or(rewrite).and_then(|it| precedent_diff::parse(it.as_bytes()).ok());
        let mut places = Vec::new();
        for file in change.into_iter().flat_map(|it| it.files).filter(|it| it.change != precedent_diff::Change::Added) {
            for hunk in &file.hunks {
                let mut last = hunk.old_start().0.saturating_sub(1);
                for line in hunk.lines() {
                    if let Place::Context(old, _) | Place::Removed(old) = line.place {
                        last = old.0;
                    }
                    if !matches!(line.place, Place::Context(..)) {
                        places.push((file.old_path.as_ref().unwrap_or(&file.path).clone(), last.max(1)..=last.max(1)));
                    }
                }
            }
        }
        places.dedup();
        places
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_fix_gives_the_lines_that_it_replaces_or_adds_below() {
        let rows = br#"{"buggy": "a\nb\nc\nd\n", "fixed": "a\nB\nc\nd\ne\n", "Description": "Wrong."}"#;
        let places = Vec::from_iter(parse_bugs(rows).unwrap().rows[0].fixed_lines().into_iter().map(|it| it.1));
        assert_eq!(places, [2..=2, 4..=4]);
    }
}
