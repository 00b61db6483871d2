//! The unit of model work: one hunk, or one piece of a long hunk.

use std::ops::Range;

use precedent_diff::{Hunk, NewLine, OldLine, Place, code_of};

use crate::Finding;

/// The most lines of a diff that one prompt shows.
pub const MAX_EXCERPT_LINES: usize = 80;

/// The most lines that a refiner writes out again for one candidate. Writing is the slowest work of a review.
const WINDOW_LINES: usize = 24;

/// A longer line is data or minified code. Models are shown its start, and never asked to rewrite it.
pub const MAX_LINE_CHARS: usize = 400;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Excerpt {
    /// The file's place in the change.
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

/// Consecutive lines of the new file, for a refiner to revise.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Window<'a> {
    pub start: NewLine,
    /// The index of the commented line, or of the one after it if it was removed. None if all are meant.
    pub focus: Option<usize>,
    /// As the diff has them, with any carriage return or byte order mark.
    pub lines: Vec<&'a str>,
}

impl Anchor {
    pub fn number(self) -> u32 {
        match self {
            Self::Added(NewLine(number)) | Self::Removed(OldLine(number)) => number,
        }
    }

    fn place(self) -> Place {
        match self {
            Self::Added(line) => Place::Added(line),
            Self::Removed(line) => Place::Removed(line),
        }
    }
}

impl Excerpt {
    /// Its lines, unchanged ones included.
    #[expect(clippy::len_without_is_empty, reason = "it never is")]
    pub fn len(&self) -> usize {
        self.hunk.lines().count()
    }

    /// Whether a model is shown only the start of some line.
    pub fn has_long_lines(&self) -> bool {
        self.hunk.lines().any(|line| line.code().chars().nth(MAX_LINE_CHARS).is_some())
    }

    /// The numbers of its lines in the new file.
    pub fn span(&self) -> Range<u32> {
        let start = self.hunk.new_start().0;
        start..start + self.new_lines().len() as u32
    }

    /// Its side of the new file.
    pub fn new_lines(&self) -> Vec<&str> {
        self.hunk.lines().filter(|line| line.place.new_line().is_some()).map(|line| line.code()).collect()
    }

    /// The number of the first line that a finding can sit on. The others move with it.
    pub fn first_anchor(&self) -> u32 {
        self.anchors().first().map_or(0, |anchor| anchor.number())
    }

    /// The added lines with code on them, or else the removed ones. All are on one side, so a number names one line.
    pub fn anchors(&self) -> Vec<Anchor> {
        let changed = self.hunk.lines().filter_map(|line| {
            let is_blank = line.text.trim().is_empty();
            match line.place {
                Place::Added(number) => Some(((is_blank, false), Anchor::Added(number))),
                Place::Removed(number) => Some(((is_blank, true), Anchor::Removed(number))),
                Place::Context(..) => None,
            }
        });
        let changed: Vec<_> = changed.collect();
        let best = changed.iter().map(|(class, _)| *class).min();
        changed.into_iter().filter(|(class, _)| Some(*class) == best).map(|(_, anchor)| anchor).collect()
    }

    pub fn anchor(&self, number: u32) -> Option<Anchor> {
        self.anchors().into_iter().find(|anchor| anchor.number() == number)
    }

    pub fn code_at(&self, anchor: Anchor) -> &str {
        self.hunk.lines().find(|line| line.place == anchor.place()).map_or("", |line| code_of(line.text))
    }

    /// For a removed line, the line of the new file just above the gap, or else the file's first.
    pub fn line_near(&self, anchor: Anchor) -> Option<NewLine> {
        let before = self.hunk.lines().take_while(|line| line.place != anchor.place());
        let above = before.filter_map(|line| line.place.new_line()).last();
        let above = above.unwrap_or(NewLine(self.hunk.new_start().0.saturating_sub(1).max(1)));
        matches!(anchor, Anchor::Removed(_)).then_some(above)
    }

    /// The code of the lines that a finding can sit on.
    pub fn changed_lines(&self) -> Vec<&str> {
        self.anchors().into_iter().map(|anchor| self.code_at(anchor)).collect()
    }

    /// The code of its lines, up to and including the one that `finding` is on.
    pub fn lines_up_to(&self, finding: &Finding) -> Vec<&str> {
        let place = self.anchor(finding.line).map(Anchor::place);
        let end = self.hunk.lines().position(|line| Some(line.place) == place).map_or(0, |index| index + 1);
        self.hunk.lines().take(end).map(|line| line.code()).collect()
    }

    /// The new lines around `anchor`, if there are any that a model can write out again.
    pub fn window(&self, anchor: Anchor) -> Option<Window<'_>> {
        let new_lines = || self.hunk.lines().filter(|line| line.place.new_line().is_some());
        let lines: Vec<_> = new_lines().map(|line| line.text).collect();
        let before = self.hunk.lines().take_while(|line| line.place != anchor.place());
        let centre = before.filter(|line| line.place.new_line().is_some()).count().min(lines.len().checked_sub(1)?);

        let too_long = |line: &&str| line.chars().nth(MAX_LINE_CHARS).is_some();
        let floor = lines[..=centre].iter().rposition(too_long).map_or(0, |index| index + 1);
        let ceiling = lines[centre..].iter().position(too_long).map_or(lines.len(), |offset| centre + offset);
        let first = centre.saturating_sub(WINDOW_LINES / 2).min(ceiling.saturating_sub(WINDOW_LINES)).max(floor);
        let lines = lines.get(first..ceiling.min(first + WINDOW_LINES))?.to_vec();
        let start = new_lines().nth(first)?.place.new_line()?;
        lines.iter().any(|line| !line.trim().is_empty()).then(|| Window { start, focus: Some(centre - first), lines })
    }
}

impl<'a> Window<'a> {
    /// Lines that a comment is about as a whole, unless they are all blank.
    pub fn whole(start: NewLine, lines: Vec<&'a str>) -> Option<Self> {
        lines.iter().any(|line| !line.trim().is_empty()).then_some(Self { start, focus: None, lines })
    }

    /// That of most of its lines.
    pub fn line_ending(&self) -> &'static str {
        let with_return = self.lines.iter().filter(|line| line.ends_with('\r')).count();
        if with_return * 2 >= self.lines.len() { "\r\n" } else { "\n" }
    }

    /// The lines as a model should see them.
    pub fn code(&self) -> String {
        self.lines.iter().map(|line| code_of(line)).collect::<Vec<_>>().join("\n")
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
        let excerpt = excerpt("a.js", &format!("@@ -0,0 +1,60 @@\n{}", (1..=60).map(line).collect::<String>()));
        let span = |number| excerpt.window(Anchor::Added(NewLine(number))).map(|it| (it.start.0, it.lines.len()));
        assert_eq!([1, 20, 49, 50, 51].map(span), [Some((1, 24)), Some((8, 24)), Some((26, 24)), None, Some((51, 10))]);
    }

    #[test]
    fn a_removed_line_is_near_the_new_line_above_it() {
        for (hunk, line, near) in
            [("@@ -8,3 +4,2 @@\n a\n-b\n c\n", 9, 4), ("@@ -9 +4,0 @@\n-b\n", 9, 4), ("@@ -1,2 +1 @@\n-b\n c\n", 1, 1)]
        {
            assert_eq!(excerpt("a.c", hunk).line_near(Anchor::Removed(OldLine(line))), Some(NewLine(near)), "{hunk}");
        }
    }

    #[test]
    fn a_removal_without_context_has_no_window() {
        assert_eq!(excerpt("a.c", "@@ -5 +4,0 @@\n-unlock();\n").window(Anchor::Removed(OldLine(5))), None);
    }
}
