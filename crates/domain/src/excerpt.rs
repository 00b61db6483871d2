//! The unit of a model's work: one hunk, or one part of a long hunk.

use std::ops::Range;

use precedent_diff::{Hunk, Line, LinePosition, NewLine, OldLine, trim_bom_and_cr};

use crate::limits::is_too_long;
use crate::{Finding, Side, Window};

/// The most lines in a [`Window`], which a refiner writes out again for each candidate. Writing is the slowest work
/// of a review.
const MAX_WINDOW_LINES: usize = 24;

/// A hunk, or a part of a long one, that a model reviews in one prompt.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Excerpt {
    /// The index of the file among those of the change.
    pub(crate) file: usize,
    pub path: String,
    pub hunk: Hunk,
}

/// A changed line that a finding can sit on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    Added(NewLine),
    Removed(OldLine),
}

impl Anchor {
    /// Returns the anchor of the line at `place`, unless that is unchanged.
    pub fn at(place: LinePosition) -> Option<Self> {
        match place {
            LinePosition::Added(number) => Some(Self::Added(number)),
            LinePosition::Removed(number) => Some(Self::Removed(number)),
            LinePosition::Context(..) => None,
        }
    }

    /// Returns the line's number on its own side of the diff.
    pub fn number(self) -> u32 {
        match self {
            Self::Added(NewLine(number)) | Self::Removed(OldLine(number)) => number,
        }
    }

    pub fn side(self) -> Side {
        match self {
            Self::Added(_) => Side::New,
            Self::Removed(_) => Side::Old,
        }
    }

    /// Returns the line's position in its hunk.
    pub fn place(self) -> LinePosition {
        match self {
            Self::Added(line) => LinePosition::Added(line),
            Self::Removed(line) => LinePosition::Removed(line),
        }
    }
}

impl Excerpt {
    /// Returns the number of lines, unchanged ones included.
    #[expect(clippy::len_without_is_empty, reason = "an excerpt is never empty")]
    pub fn len(&self) -> usize {
        self.hunk.lines().count()
    }

    /// Returns whether some line is so long that a model is shown only its start.
    pub fn has_long_lines(&self) -> bool {
        self.hunk.lines().any(|line| is_too_long(line.code()))
    }

    /// Returns the numbers that the excerpt's lines have in the new file.
    pub fn span(&self) -> Range<u32> {
        let start = self.hunk.new_start().0;
        start..start + self.new_side().count() as u32
    }

    /// Returns the code of the added and the unchanged lines.
    pub fn new_lines(&self) -> Vec<&str> {
        self.new_side().map(|line| line.code()).collect()
    }

    /// Returns the number of the first line that a finding can sit on.
    ///
    /// When an excerpt moves between pushes, all of its anchors move as far as this one.
    pub fn first_anchor(&self) -> u32 {
        self.anchors().first().map_or(0, |anchor| anchor.number())
    }

    /// Returns the lines that a finding can sit on. All are on one side of the diff, so a number names one line.
    ///
    /// They are the added lines that hold code, or else the removed ones. Blank lines count only if no other changed.
    pub fn anchors(&self) -> Vec<Anchor> {
        let mut changed = Vec::new();
        for line in self.hunk.lines() {
            let Some(anchor) = Anchor::at(line.place) else { continue };
            let is_blank = line.text.trim().is_empty();
            let is_removed = matches!(anchor, Anchor::Removed(_));
            changed.push(((is_blank, is_removed), anchor));
        }
        let best_rank = changed.iter().map(|(rank, _)| *rank).min();
        changed.into_iter().filter(|(rank, _)| Some(*rank) == best_rank).map(|(_, anchor)| anchor).collect()
    }

    /// Returns every added and removed line, whether or not a model's finding can sit on it.
    pub(crate) fn changed_places(&self) -> impl Iterator<Item = Anchor> {
        self.hunk.lines().filter_map(|line| Anchor::at(line.place))
    }

    /// Returns the anchor that has this line number, if there is one.
    pub fn anchor(&self, number: u32) -> Option<Anchor> {
        self.anchors().into_iter().find(|anchor| anchor.number() == number)
    }

    /// Returns the anchor that is nearest to the line at `place`, or `None` if the excerpt has no such line.
    pub fn anchor_near(&self, place: LinePosition) -> Option<Anchor> {
        let row_of = |place: LinePosition| self.hunk.lines().position(|line| line.place == place);
        let row = row_of(place)?;
        self.anchors().into_iter().min_by_key(|anchor| row_of(anchor.place()).map(|other| other.abs_diff(row)))
    }

    /// Returns the code of the anchored line.
    pub fn code_at(&self, anchor: Anchor) -> &str {
        self.hunk.lines().find(|line| line.place == anchor.place()).map_or("", |line| trim_bom_and_cr(line.text))
    }

    /// Returns the line of the new file just above a removed line, or the file's first line if none is above.
    ///
    /// Returns `None` for an added line, which is in the new file itself.
    pub fn line_near(&self, anchor: Anchor) -> Option<NewLine> {
        if matches!(anchor, Anchor::Added(_)) {
            return None;
        }
        let above_hunk = NewLine(self.hunk.new_start().0.saturating_sub(1).max(1));
        Some(self.new_lines_above(anchor).last().unwrap_or(above_hunk))
    }

    /// Returns the code of the lines that a finding can sit on.
    pub fn changed_lines(&self) -> Vec<&str> {
        self.anchors().into_iter().map(|anchor| self.code_at(anchor)).collect()
    }

    /// Returns the code of the excerpt's lines, up to and including the one that `finding` is on.
    pub fn lines_up_to(&self, finding: &Finding) -> Vec<&str> {
        let place = self.anchor(finding.line).map(Anchor::place);
        let end = self.hunk.lines().position(|line| Some(line.place) == place).map_or(0, |index| index + 1);
        self.hunk.lines().take(end).map(|line| line.code()).collect()
    }

    /// Returns the new lines around `anchor`, or `None` if there are none that a model can write out again.
    ///
    /// The window is centred on the anchor as far as the excerpt allows, and includes no overlong line.
    pub fn window(&self, anchor: Anchor) -> Option<Window<'_>> {
        let lines: Vec<_> = self.new_side().map(|line| line.text).collect();
        let last = lines.len().checked_sub(1)?;
        let centre = self.new_lines_above(anchor).count().min(last);

        let long_above = lines[..=centre].iter().rposition(|line| is_too_long(line));
        let long_below = lines[centre..].iter().position(|line| is_too_long(line));
        let min_first = long_above.map_or(0, |index| index + 1);
        let max_end = long_below.map_or(lines.len(), |offset| centre + offset);

        let centred_first = centre.saturating_sub(MAX_WINDOW_LINES / 2);
        let first = centred_first.min(max_end.saturating_sub(MAX_WINDOW_LINES)).max(min_first);
        let end = max_end.min(first + MAX_WINDOW_LINES);

        let start = self.new_side().nth(first)?.place.new_line()?;
        let window = Window::whole(start, lines.get(first..end)?.to_vec())?;
        Some(Window { focus: Some(centre - first), ..window })
    }

    fn new_side(&self) -> impl Iterator<Item = Line<'_>> {
        self.hunk.lines().filter(|line| line.place.new_line().is_some())
    }

    fn new_lines_above(&self, anchor: Anchor) -> impl Iterator<Item = NewLine> {
        self.hunk.lines().take_while(move |line| line.place != anchor.place()).filter_map(|line| line.place.new_line())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{excerpt, go_excerpt};

    #[test]
    fn findings_sit_on_added_code_or_else_on_removed_code() {
        assert_eq!(go_excerpt().anchors(), [Anchor::Added(NewLine(11)), Anchor::Added(NewLine(12))]);
        assert_eq!(excerpt("a.c", "@@ -4,2 +4,2 @@\n a\n-unlock();\n+\n").anchors(), [Anchor::Removed(OldLine(5))]);
        assert_eq!(excerpt("a.c", "@@ -4 +4,2 @@\n a\n+\n").anchors(), [Anchor::Added(NewLine(5))]);
    }

    #[test]
    fn a_window_surrounds_its_anchor_and_stops_at_overlong_lines() {
        let line = |number| if number == 50 { format!("+{}\n", "x".repeat(401)) } else { format!("+line {number}\n") };
        let added: String = (1..=60).map(line).collect();
        let excerpt = excerpt("a.js", &format!("@@ -0,0 +1,60 @@\n{added}"));
        let start_and_length = |number| {
            let window = excerpt.window(Anchor::Added(NewLine(number)))?;
            Some((window.start.0, window.lines.len()))
        };
        assert_eq!(start_and_length(1), Some((1, 24)));
        assert_eq!(start_and_length(20), Some((8, 24)));
        assert_eq!(start_and_length(49), Some((26, 24)));
        assert_eq!(start_and_length(50), None);
        assert_eq!(start_and_length(51), Some((51, 10)));
    }

    #[test]
    fn a_removed_line_is_near_the_new_line_above_it() {
        let near = |hunk, removed| excerpt("a.c", hunk).line_near(Anchor::Removed(OldLine(removed)));
        assert_eq!(near("@@ -8,3 +4,2 @@\n a\n-b\n c\n", 9), Some(NewLine(4)));
        assert_eq!(near("@@ -9 +4,0 @@\n-b\n", 9), Some(NewLine(4)));
        assert_eq!(near("@@ -1,2 +1 @@\n-b\n c\n", 1), Some(NewLine(1)));
    }

    #[test]
    fn a_removal_without_context_has_no_window() {
        assert_eq!(excerpt("a.c", "@@ -5 +4,0 @@\n-unlock();\n").window(Anchor::Removed(OldLine(5))), None);
    }
}
