//! What became of commented lines, from two versions of their file.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use similar::{DiffOp, DiffTag, TextDiff};

use precedent_domain::{Fix, Outcome};

/// A fix is often a line just above or below the commented ones, such as a check or a `defer`.
const NEARBY_LINES: usize = 2;
/// More than this is a rewrite, which shows nothing of one comment.
const MAX_FIX_LINES: usize = 40;
const MAX_FIX_BYTES: usize = 8 << 10;
/// After this the difference is only approximate.
const PATIENCE: Duration = Duration::from_secs(1);

/// A file as it was commented on, and as it was merged.
pub struct FileVersions<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    edits: Vec<DiffOp>,
}

impl<'a> FileVersions<'a> {
    pub fn new(commented: &'a str, merged: &'a str) -> Self {
        let [old, new] = [commented, merged].map(|text| text.lines().collect::<Vec<_>>());
        let edits = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new).ops().to_vec();
        Self { old, new, edits: edits.into_iter().filter(|edit| edit.tag() != DiffTag::Equal).collect() }
    }

    /// `lines` count from 1, and `last` is the text of the last. Forges misnumber some, so the nearest such line is taken.
    pub fn outcome(&self, lines: RangeInclusive<u32>, last: &str) -> (Outcome, Option<Fix>) {
        let ends = (1..).zip(&self.old).filter(|(_, line)| line.trim() == last.trim()).map(|(number, _)| number);
        let Some(end) = ends.min_by_key(|end: &usize| end.abs_diff(*lines.end() as usize)) else {
            return (Outcome::Unknown, None);
        };
        let commented = end.saturating_sub(lines.count().max(1))..end;
        let is_near = |edit: &&DiffOp| {
            let Range { start, end } = edit.old_range();
            start < commented.end + NEARBY_LINES && commented.start < end + NEARBY_LINES
        };
        let near: Vec<_> = self.edits.iter().filter(is_near).collect();
        let (Some(first), Some(last)) = (near.first(), near.last()) else { return (Outcome::Unchanged, None) };
        let above = first.old_range().start.saturating_sub(commented.start);
        let below = commented.end.saturating_sub(last.old_range().end);
        let side = |lines: &[&str], range: fn(&DiffOp) -> Range<usize>| {
            let lines = lines.get(range(first).start.checked_sub(above)?..range(last).end + below)?;
            Some(lines.join("\n")).filter(|text| lines.len() <= MAX_FIX_LINES && text.len() <= MAX_FIX_BYTES)
        };
        let sides = side(&self.old, DiffOp::old_range).zip(side(&self.new, DiffOp::new_range));
        (Outcome::Changed, sides.map(|(old, new)| Fix { old, new }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_edit_at_or_beside_the_commented_lines_is_their_fix() {
        let of = |merged: &str, lines, last| {
            let [old, new] = ["a b c d e f g h", merged].map(|it| it.replace(' ', "\r\n"));
            let (outcome, fix) = FileVersions::new(&old, &new).outcome(lines, last);
            (outcome, fix.map(|Fix { old, new }| format!("{old}>{new}").replace('\n', "")).unwrap_or_default())
        };
        assert_eq!(of("x y a b c D e f g h", 4..=4, "d"), (Outcome::Changed, "d>D".into()));
        assert_eq!(of("a b c d e + f g h", 3..=4, "\td"), (Outcome::Changed, "cde>cde+".into()));
        assert_eq!(of("a b c e f g h", 9..=9, "d"), (Outcome::Changed, "d>".into()));
        assert_eq!(of("A b c d e f G h", 4..=4, "d"), (Outcome::Unchanged, String::new()));
        assert_eq!(of("a b c D e f g h", 4..=4, "elsewhere"), (Outcome::Unknown, String::new()));
        assert_eq!(of(&format!("a b c {}e f g h", "x ".repeat(41)), 4..=4, "d"), (Outcome::Changed, String::new()));
    }
}
