//! Tracking the lines that a prompt already shows, so that context does not repeat them.

use std::ops::Range;

/// Ranges of lines after the change, each with the path of its file.
#[derive(Default)]
pub(crate) struct ShownLines<'a>(Vec<(&'a str, Range<u32>)>);

impl<'a> ShownLines<'a> {
    pub(crate) fn add(&mut self, path: &'a str, lines: Range<u32>) {
        self.0.push((path, lines));
    }

    pub(crate) fn in_file(&self, path: &str) -> impl Iterator<Item = &Range<u32>> {
        self.0.iter().filter(move |(shown_path, _)| *shown_path == path).map(|(_, lines)| lines)
    }

    pub(crate) fn overlaps(&self, path: &str, lines: &Range<u32>) -> bool {
        self.in_file(path).any(|shown| shown.start < lines.end && lines.start < shown.end)
    }
}
