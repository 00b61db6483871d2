//! The texts of a file that the rules search, and the added lines that their matches fall on.

use std::borrow::Cow;
use std::collections::BTreeMap;

use precedent_diff::Hunk;
use precedent_syntax::join_lines;

use super::suppression::suppresses;
use crate::file::ChangedFile;
use crate::rules::{Match, heuristics};
use crate::side::{Side, row_of};

/// Consecutive lines of one side of a file.
pub(super) struct Passage<'a> {
    pub(super) text: Cow<'a, str>,
    /// The number in the file of each added line, by its row in `text`.
    added_lines: BTreeMap<usize, u32>,
}

/// An added line that a rule matches.
#[derive(PartialEq, Eq)]
pub(super) struct MatchedLine {
    pub(super) number: u32,
    pub(super) is_suppressed: bool,
}

/// The rows of a passage that bear on one match.
#[derive(PartialEq, Eq)]
struct MatchRows {
    /// The number of the added line that gets the finding.
    line_number: u32,
    first_row: usize,
    anchor_row: usize,
}

impl<'a> Passage<'a> {
    /// Returns both whole versions of the file or, if they are not known, both sides of each hunk.
    pub(super) fn all_of(file: &'a ChangedFile) -> Vec<Self> {
        let Some(full_text) = &file.full_text else {
            let hunks = file.change.hunks.iter();
            return hunks.flat_map(|hunk| Side::BOTH.map(|side| Self::from_hunk(hunk, side))).collect();
        };
        let added_lines = file.changed_lines(Side::New).map(|line| (row_of(line.number), line.number)).collect();
        vec![
            Self { text: Cow::Borrowed(&full_text.new), added_lines },
            Self { text: Cow::Borrowed(&full_text.old), added_lines: BTreeMap::new() },
        ]
    }

    /// Returns one side of a hunk, with the hunk's heading as row 0.
    fn from_hunk(hunk: &Hunk, side: Side) -> Self {
        let text = join_lines([hunk.heading()].into_iter().chain(side.texts(hunk)));
        let added = (1..).zip(side.lines(hunk)).filter(|(_, line)| side == Side::New && line.is_changed);
        Self { text: Cow::Owned(text), added_lines: added.map(|(row, line)| (row, line.number)).collect() }
    }

    pub(super) fn has_added_lines(&self) -> bool {
        !self.added_lines.is_empty()
    }

    /// Returns the added line of each match that has one, and whether a comment suppresses the rule there.
    pub(super) fn matched_lines(&self, matches: &[Match], rule_id: &str) -> Vec<MatchedLine> {
        let index = LineIndex::new(&self.text);
        let mut all_rows: Vec<_> = matches.iter().filter_map(|found| self.rows_of(found, &index)).collect();
        all_rows.dedup();
        let judge = |MatchRows { line_number, first_row, anchor_row }| {
            let line_above = first_row.checked_sub(1).map(|row| index.line(row));
            let comment_above = line_above.filter(|line| heuristics::is_comment(line));
            let mut lines = [index.line(first_row), index.line(anchor_row)].into_iter().chain(comment_above);
            MatchedLine { number: line_number, is_suppressed: lines.any(|line| suppresses(line, rule_id)) }
        };
        all_rows.into_iter().map(judge).collect()
    }

    /// Places a match on the first added line from its anchor to its end, since a key may be replaced below a header
    /// that stays, and a command may be continued on a new line.
    fn rows_of(&self, found: &Match, index: &LineIndex<'_>) -> Option<MatchRows> {
        let end = found.secret.as_ref().unwrap_or(&found.span).end;
        let anchor_row = index.row_at(found.anchor);
        let last_row = index.row_at(end.saturating_sub(1)).max(anchor_row);
        let (_, &line_number) = self.added_lines.range(anchor_row..=last_row).next()?;
        Some(MatchRows { line_number, first_row: index.row_at(found.span.start).min(anchor_row), anchor_row })
    }
}

/// The offsets of a text's line feeds.
struct LineIndex<'a> {
    text: &'a str,
    line_ends: Vec<usize>,
}

impl<'a> LineIndex<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, line_ends: text.match_indices('\n').map(|(offset, _)| offset).collect() }
    }

    fn row_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&line_end| line_end < offset)
    }

    fn line(&self, row: usize) -> &'a str {
        let start = row.checked_sub(1).map_or(0, |row_above| self.line_ends[row_above] + 1);
        let end = self.line_ends.get(row).copied().unwrap_or(self.text.len());
        &self.text[start..end]
    }
}
