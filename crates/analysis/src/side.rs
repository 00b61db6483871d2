//! The two sides of a diff, and a hunk's lines as one side sees them.

use precedent_diff::Hunk;

/// The file before a change, or after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Old,
    New,
}

/// A line of one side of a hunk.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SideLine<'a> {
    pub(crate) number: u32,
    /// The text without a byte-order mark or a line ending.
    pub(crate) text: &'a str,
    /// Whether the line was removed from the old side, or added to the new one.
    pub(crate) is_changed: bool,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Old, Self::New];

    /// Returns the hunk's lines that are on this side.
    pub(crate) fn lines(self, hunk: &Hunk) -> impl Iterator<Item = SideLine<'_>> {
        hunk.lines().filter_map(move |line| {
            let number = match self {
                Self::Old => line.place.old_line()?.0,
                Self::New => line.place.new_line()?.0,
            };
            Some(SideLine { number, text: line.code(), is_changed: line.place.is_changed() })
        })
    }

    /// Returns the text of the hunk's lines that are on this side.
    pub(crate) fn texts(self, hunk: &Hunk) -> impl Iterator<Item = &str> {
        self.lines(hunk).map(|line| line.text)
    }

    /// Returns the number of the hunk's first line on this side.
    pub(crate) fn first_line(self, hunk: &Hunk) -> u32 {
        match self {
            Self::Old => hunk.old_start().0,
            Self::New => hunk.new_start().0,
        }
    }

    /// Returns the rows that the hunk covers on this side.
    pub(crate) fn rows(self, hunk: &Hunk) -> std::ops::Range<usize> {
        let first_row = row_of(self.first_line(hunk));
        first_row..first_row + self.lines(hunk).count()
    }

    pub(crate) fn opposite(self) -> Self {
        match self {
            Self::Old => Self::New,
            Self::New => Self::Old,
        }
    }
}

/// Turns a line number, which counts from 1, into a row, which counts from 0.
pub(crate) fn row_of(line_number: u32) -> usize {
    (line_number as usize).saturating_sub(1)
}
