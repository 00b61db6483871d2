//! A changed file as one list of its old and new lines, as far as they are known.

use std::ops::Range;

use precedent_analysis::SourceFile;
use precedent_diff::Hunk;
use precedent_domain::{MAX_LINE_CHARS, Snippet, SnippetKind};
use precedent_text::abbreviate;

pub(crate) struct ChangedFile {
    pub(crate) path: String,
    pub(crate) rows: Vec<Row>,
    /// The lines of the outermost functions. The list is empty unless the whole file is known and has a grammar.
    pub(crate) functions: Vec<Range<u32>>,
    /// Whether the whole file is known, and not only its hunks.
    pub(crate) is_whole: bool,
}

/// A line of the old file, of the new file, or of both.
///
/// On a side that lacks the line, the row has the number of the line that follows.
pub(crate) struct Row {
    /// The line's prefix in a diff: `+`, `-` or a space.
    marker: char,
    old_line: u32,
    new_line: u32,
    pub(crate) text: String,
}

impl Row {
    fn is_in_old_file(&self) -> bool {
        self.marker != '+'
    }

    fn is_in_new_file(&self) -> bool {
        self.marker != '-'
    }
}

impl ChangedFile {
    /// Returns about how many rows the file would have, without building it.
    pub(crate) fn estimate_rows(source: &SourceFile) -> usize {
        let in_hunks = source.hunks.iter().map(|hunk| hunk.lines().count()).sum();
        let in_text = source.text.as_ref().map_or(0, |text| text.lines().count());
        in_text.max(in_hunks)
    }

    pub(crate) fn new(source: &SourceFile, find_functions: bool) -> Self {
        let new_lines: Vec<_> = source.text.iter().flat_map(|text| text.split_terminator('\n')).collect();
        let mut builder = RowBuilder { rows: Vec::new(), old_line: 1, new_line: 1 };
        for hunk in &source.hunks {
            let lines_above = (hunk.new_start().0 as usize).saturating_sub(1);
            builder.push_unchanged(&new_lines, lines_above);
            builder.push_hunk(hunk);
        }
        builder.push_unchanged(&new_lines, new_lines.len());

        let functions = match &source.text {
            Some(text) if find_functions => precedent_syntax::function_ranges(&source.path, text),
            _ => Vec::new(),
        };
        Self { path: source.path.clone(), rows: builder.rows, functions, is_whole: source.text.is_some() }
    }

    /// Returns the number of the line after the last known line of the new file.
    pub(crate) fn end_line(&self) -> u32 {
        self.rows.last().map_or(1, |row| row.new_line + u32::from(row.is_in_new_file()))
    }

    /// Returns the runs of consecutive lines of the new file that are known.
    pub(crate) fn known_ranges(&self) -> Vec<Range<u32>> {
        let mut ranges = Vec::<Range<u32>>::new();
        for row in self.rows.iter().filter(|row| row.is_in_new_file()) {
            match ranges.last_mut() {
                Some(last) if last.end == row.new_line => last.end += 1,
                _ => ranges.push(row.new_line..row.new_line + 1),
            }
        }
        ranges
    }

    /// Returns the indices of the rows that hold these lines of the new file.
    pub(crate) fn new_row_indices(&self, lines: &Range<u32>) -> impl Iterator<Item = usize> {
        self.row_indices(lines).filter(|&index| self.rows[index].is_in_new_file())
    }

    /// Returns the indices of the rows that hold these lines of the new file, and the removed lines above each.
    fn row_indices(&self, lines: &Range<u32>) -> Range<usize> {
        let start = self.rows.partition_point(|row| row.new_line < lines.start);
        let end = self.rows.partition_point(|row| row.new_line < lines.end);
        start..end.max(start)
    }

    /// Returns these lines of the new file as a snippet. If the change touches them, they are shown as a diff.
    pub(crate) fn snippet(&self, kind: SnippetKind, title: String, lines: Range<u32>) -> Snippet {
        let rows = &self.rows[self.row_indices(&lines)];
        let mut text = Vec::new();
        if rows.iter().any(|row| row.marker != ' ') {
            let old_count = rows.iter().filter(|row| row.is_in_old_file()).count();
            let new_count = rows.iter().filter(|row| row.is_in_new_file()).count();
            text.push(format!("@@ -{},{old_count} +{},{new_count} @@", rows[0].old_line, rows[0].new_line));
        }
        text.extend(rows.iter().map(|row| format!("{}{}", row.marker, row.text)));
        Snippet::new(kind, title, &self.path, lines, text.join("\n"))
    }
}

/// The rows collected so far, and the line numbers of the next one.
struct RowBuilder {
    rows: Vec<Row>,
    old_line: u32,
    new_line: u32,
}

impl RowBuilder {
    fn push(&mut self, marker: char, text: &str) {
        let text = abbreviate(text, MAX_LINE_CHARS);
        let row = Row { marker, old_line: self.old_line, new_line: self.new_line, text };
        self.old_line += u32::from(row.is_in_old_file());
        self.new_line += u32::from(row.is_in_new_file());
        self.rows.push(row);
    }

    /// Adds the lines of the new file from the next one up to the index `end`, if they are known.
    fn push_unchanged(&mut self, new_lines: &[&str], end: usize) {
        let start = (self.new_line as usize).saturating_sub(1);
        for text in new_lines.get(start..end).unwrap_or_default() {
            self.push(' ', text);
        }
    }

    fn push_hunk(&mut self, hunk: &Hunk) {
        self.old_line = hunk.old_start().0;
        self.new_line = hunk.new_start().0;
        for line in hunk.lines() {
            self.push(line.place.marker(), line.code());
        }
    }
}
