//! What became of commented lines, judging by two versions of their file.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use precedent_domain::{Fix, Outcome};
use similar::{DiffOp, DiffTag, TextDiff};

/// The distance within which an edit counts as a change to the commented lines.
///
/// A fix is often a line just above or below them, such as a check or a `defer`.
const NEARBY_LINES: usize = 2;
/// The most lines on each side of a fix. A larger change is a rewrite, which shows nothing of one comment.
const MAX_FIX_LINES: usize = 40;
const MAX_FIX_BYTES: usize = 8 << 10;
/// The time after which the difference between the versions is only approximated.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// A file as it was commented on, and as it was merged.
pub struct FileVersions<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    /// The differences between the two, in order.
    edits: Vec<DiffOp>,
}

impl<'a> FileVersions<'a> {
    /// Compares the two versions once, for all the comments on the file.
    pub fn new(commented: &'a str, merged: &'a str) -> Self {
        let old: Vec<_> = commented.lines().collect();
        let new: Vec<_> = merged.lines().collect();
        let mut edits = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_slices(&old, &new).ops().to_vec();
        edits.retain(|edit| edit.tag() != DiffTag::Equal);
        Self { old, new, edits }
    }

    /// Returns what became of the commented `lines`, which count from 1, and their fix if it is small enough to show.
    ///
    /// `last` is the text of the last of those lines. Forges misnumber some comments, so the nearest line that has this
    /// text is taken for it.
    pub fn outcome(&self, lines: RangeInclusive<u32>, last: &str) -> (Outcome, Option<Fix>) {
        let Some(commented) = self.locate(lines, last) else { return (Outcome::Unknown, None) };
        let is_nearby = |edit: &&DiffOp| {
            let edited = edit.old_range();
            edited.start < commented.end + NEARBY_LINES && commented.start < edited.end + NEARBY_LINES
        };
        let mut nearby = self.edits.iter().filter(is_nearby);
        let Some(first_edit) = nearby.next() else { return (Outcome::Unchanged, None) };
        let last_edit = nearby.next_back().unwrap_or(first_edit);
        (Outcome::Changed, self.fix(&commented, first_edit, last_edit))
    }

    /// Returns the number that a line of the later version has in the earlier one, unless an edit has written it.
    pub fn earlier_line(&self, line: u32) -> Option<u32> {
        let index = (line as usize).checked_sub(1).filter(|&index| index < self.new.len())?;
        let edit_above = self.edits.iter().rfind(|edit| edit.new_range().start <= index);
        let Some(edit) = edit_above else { return Some(line) };
        let below_edit = index.checked_sub(edit.new_range().end)?;
        Some((edit.old_range().end + below_edit + 1) as u32)
    }

    /// Returns the indices of the commented lines in the old version.
    fn locate(&self, lines: RangeInclusive<u32>, last: &str) -> Option<Range<usize>> {
        let matches = (1..).zip(&self.old).filter(|(_, line)| line.trim() == last.trim()).map(|(number, _)| number);
        let end = matches.min_by_key(|number: &usize| number.abs_diff(*lines.end() as usize))?;
        Some(end.saturating_sub(lines.count().max(1))..end)
    }

    /// Returns both versions of the stretch that covers the commented lines and the edits from `first` to `last`.
    fn fix(&self, commented: &Range<usize>, first: &DiffOp, last: &DiffOp) -> Option<Fix> {
        let unchanged_above = first.old_range().start.saturating_sub(commented.start);
        let unchanged_below = commented.end.saturating_sub(last.old_range().end);
        let side = |lines: &[&str], edited: Range<usize>| {
            let lines = lines.get(edited.start.checked_sub(unchanged_above)?..edited.end + unchanged_below)?;
            let text = lines.join("\n");
            (lines.len() <= MAX_FIX_LINES && text.len() <= MAX_FIX_BYTES).then_some(text)
        };
        Some(Fix {
            old: side(&self.old, first.old_range().start..last.old_range().end)?,
            new: side(&self.new, first.new_range().start..last.new_range().end)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compares the file `a b c d e f g h` with `merged`, where spaces separate lines. The fix comes as `old>new`.
    fn outcome_and_fix(merged: &str, lines: RangeInclusive<u32>, last: &str) -> (Outcome, String) {
        let commented = "a b c d e f g h".replace(' ', "\r\n");
        let merged = merged.replace(' ', "\r\n");
        let (outcome, fix) = FileVersions::new(&commented, &merged).outcome(lines, last);
        let fix = fix.map(|Fix { old, new }| format!("{old}>{new}").replace('\n', ""));
        (outcome, fix.unwrap_or_default())
    }

    #[test]
    fn a_line_is_traced_back_past_the_edits_above_it() {
        let versions = FileVersions::new("a\nb\nc\nd\n", "x\ny\na\nc\nD\n");
        let earlier: Vec<_> = (0..=6).map(|line| versions.earlier_line(line)).collect();
        assert_eq!(earlier, [None, None, None, Some(1), Some(3), None, None]);
    }

    #[test]
    fn only_an_edit_at_or_beside_the_commented_lines_is_their_fix() {
        assert_eq!(outcome_and_fix("x y a b c D e f g h", 4..=4, "d"), (Outcome::Changed, "d>D".into()));
        assert_eq!(outcome_and_fix("a b c d e + f g h", 3..=4, "\td"), (Outcome::Changed, "cde>cde+".into()));
        assert_eq!(outcome_and_fix("a b c e f g h", 9..=9, "d"), (Outcome::Changed, "d>".into()));
        assert_eq!(outcome_and_fix("A b c d e f G h", 4..=4, "d"), (Outcome::Unchanged, String::new()));
        assert_eq!(outcome_and_fix("a b c D e f g h", 4..=4, "elsewhere"), (Outcome::Unknown, String::new()));
        assert_eq!(
            outcome_and_fix(&format!("a b c {}e f g h", "x ".repeat(41)), 4..=4, "d"),
            (Outcome::Changed, String::new())
        );
    }
}
