//! The texts of a file that the rules search, and the added lines that their matches fall on.

use std::borrow::Cow;
use std::cell::OnceCell;

use precedent_diff::Hunk;
use precedent_syntax::join_lines;

use super::suppression::suppresses;
use crate::file::ChangedFile;
use crate::rules::{Match, heuristics};
use crate::side::{Side, row_of};

/// Consecutive lines of one side of a file.
pub(super) struct Passage<'a> {
    pub(super) text: Cow<'a, str>,
    /// The number in the file of row 0.
    first_number: u32,
    /// Whether each row was added. The list ends with the last added row.
    is_added: Vec<bool>,
    /// The offset of each line feed, which only a passage with a match needs.
    line_ends: OnceCell<Vec<u32>>,
}

/// The rows of a passage that bear on one match.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct MatchRows {
    /// The number of the added line that gets the finding.
    pub(super) line_number: u32,
    first_row: usize,
    anchor_row: usize,
}

impl<'a> Passage<'a> {
    /// Returns both whole versions of the file or, if they are not known, both sides of each hunk.
    pub(super) fn all_of(file: &'a ChangedFile) -> Box<dyn Iterator<Item = Self> + 'a> {
        let Some(full_text) = &file.full_text else {
            let hunks = file.change.hunks.iter();
            return Box::new(hunks.flat_map(|hunk| Side::BOTH.into_iter().map(|side| Self::from_hunk(hunk, side))));
        };
        let added_rows = file.changed_lines(Side::New).map(|line| row_of(line.number));
        let new = Self::new(Cow::Borrowed(&full_text.new), 1, added_rows);
        let old = Self::new(Cow::Borrowed(&full_text.old), 1, std::iter::empty());
        Box::new([new, old].into_iter())
    }

    /// Returns one side of a hunk, with the hunk's heading as row 0.
    fn from_hunk(hunk: &Hunk, side: Side) -> Self {
        let text = join_lines([hunk.heading()].into_iter().chain(side.texts(hunk)));
        let added = (1..).zip(side.lines(hunk)).filter(|(_, line)| side == Side::New && line.is_changed);
        Self::new(Cow::Owned(text), side.first_line(hunk).saturating_sub(1), added.map(|(row, _)| row))
    }

    /// Takes the added rows in ascending order.
    fn new(text: Cow<'a, str>, first_number: u32, added_rows: impl Iterator<Item = usize>) -> Self {
        let mut is_added = Vec::new();
        for row in added_rows {
            is_added.resize(row, false);
            is_added.push(true);
        }
        Self { text, first_number, is_added, line_ends: OnceCell::new() }
    }

    pub(super) fn has_added_lines(&self) -> bool {
        !self.is_added.is_empty()
    }

    /// Places a match on the first added line from its anchor to its end, since a key may be replaced below a header
    /// that stays, and a command may be continued on a new line.
    pub(super) fn rows_of(&self, found: &Match) -> Option<MatchRows> {
        let end = found.secret.as_ref().unwrap_or(&found.span).end;
        let anchor_row = self.row_at(found.anchor);
        let last_row = self.row_at(end.saturating_sub(1)).max(anchor_row);
        let added_row = (anchor_row..=last_row).find(|&row| self.is_added.get(row) == Some(&true))?;
        let first_row = self.row_at(found.span.start).min(anchor_row);
        Some(MatchRows { line_number: self.first_number + added_row as u32, first_row, anchor_row })
    }

    /// Returns whether a comment suppresses the rule for a match on these rows.
    pub(super) fn is_suppressed(&self, MatchRows { first_row, anchor_row, .. }: MatchRows, rule_id: &str) -> bool {
        let line_above = first_row.checked_sub(1).map(|row| self.line(row));
        let comment_above = line_above.filter(|line| heuristics::is_comment(line));
        let mut lines = [self.line(first_row), self.line(anchor_row)].into_iter().chain(comment_above);
        lines.any(|line| suppresses(line, rule_id))
    }

    fn line_ends(&self) -> &[u32] {
        self.line_ends.get_or_init(|| self.text.match_indices('\n').map(|(offset, _)| offset as u32).collect())
    }

    fn row_at(&self, offset: usize) -> usize {
        self.line_ends().partition_point(|&line_end| (line_end as usize) < offset)
    }

    fn line(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |row_above| self.line_ends()[row_above] as usize + 1);
        let end = self.line_ends().get(row).map_or(self.text.len(), |&line_end| line_end as usize);
        &self.text[start..end]
    }
}
