//! The patch that a finding may carry.

use precedent_diff::trim_bom_and_cr;
use serde::Serialize;

/// A replacement for whole lines of the new file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Suggestion {
    /// The first replaced line, counted from 1.
    pub line: u32,
    /// The last replaced line.
    pub end_line: u32,
    /// The new lines, joined by the file's own line ending and without a final one. An empty text deletes the lines.
    pub text: String,
    /// The replaced lines, in the same form as `text`.
    pub original: String,
}

impl Suggestion {
    /// Returns `lines` after the edit, where `start` is the number of the first of them.
    ///
    /// Returns `None` unless the replaced lines are among `lines` and still equal [`Self::original`].
    pub fn apply<'a>(&'a self, start: u32, lines: &[&'a str]) -> Option<Vec<&'a str>> {
        let first = self.line.checked_sub(start)? as usize;
        let end = self.end_line.checked_sub(start)? as usize + 1;
        let replaced = lines.get(first..end)?.iter().copied().map(trim_bom_and_cr);
        if replaced.ne(self.original.split('\n').map(trim_bom_and_cr)) {
            return None;
        }
        let mut edited = lines[..first].to_vec();
        if !self.text.is_empty() {
            edited.extend(self.text.split('\n').map(trim_bom_and_cr));
        }
        edited.extend(&lines[end..]);
        Some(edited)
    }
}
