//! A changed file as one list of its old and new lines, as far as they are known.

use std::ops::Range;

use precedent_analysis::Source;
use precedent_diff::Place;
use precedent_review::{MAX_LINE_CHARS, Snippet, SnippetKind};
use precedent_text::abbreviate;

pub(crate) struct File {
    pub(crate) path: String,
    pub(crate) rows: Vec<Row>,
    /// The outermost functions, if the whole file is known and has a grammar.
    pub(crate) functions: Vec<Range<u32>>,
    pub(crate) is_whole: bool,
}

/// A line that one side lacks has there the number of the line that follows it.
pub(crate) struct Row {
    pub(crate) marker: char,
    old: u32,
    pub(crate) new: u32,
    pub(crate) text: String,
}

impl File {
    /// About how many rows it would have.
    pub(crate) fn size(source: &Source) -> usize {
        let in_hunks = source.hunks.iter().map(|hunk| hunk.lines().count()).sum();
        source.text.as_ref().map_or(0, |text| text.lines().count()).max(in_hunks)
    }

    pub(crate) fn new(source: &Source, with_functions: bool) -> Self {
        let lines: Vec<_> = source.text.iter().flat_map(|text| text.split_terminator('\n')).collect();
        let (mut rows, mut old, mut new) = (Vec::new(), 1, 1);
        let row = |marker, old, new, text: &str| Row { marker, old, new, text: abbreviate(text, MAX_LINE_CHARS) };
        for hunk in source.hunks.iter().map(Some).chain([None]) {
            let end = hunk.map_or(lines.len(), |hunk| (hunk.new_start().0 as usize).saturating_sub(1));
            let between = lines.get((new as usize).saturating_sub(1)..end).unwrap_or_default();
            rows.extend((0..).zip(between).map(|(offset, text)| row(' ', old + offset, new + offset, text)));
            let Some(hunk) = hunk else { break };
            (old, new) = (hunk.old_start().0, hunk.new_start().0);
            for line in hunk.lines() {
                rows.push(row(line.place.marker(), old, new, line.code()));
                old += u32::from(!matches!(line.place, Place::Added(_)));
                new += u32::from(!matches!(line.place, Place::Removed(_)));
            }
        }
        let text = source.text.as_deref().filter(|_| with_functions);
        let functions = text.map(|text| precedent_analysis::functions(&source.path, text)).unwrap_or_default();
        Self { path: source.path.clone(), rows, functions, is_whole: source.text.is_some() }
    }

    /// The runs of the new file's lines that are known.
    pub(crate) fn stretches(&self) -> Vec<Range<u32>> {
        let mut stretches = Vec::<Range<u32>>::new();
        for row in self.rows.iter().filter(|row| row.marker != '-') {
            match stretches.last_mut() {
                Some(last) if last.end == row.new => last.end += 1,
                _ => stretches.push(row.new..row.new + 1),
            }
        }
        stretches
    }

    /// The indices of these lines of the new file, and of the removed ones above each.
    pub(crate) fn indices(&self, lines: &Range<u32>) -> Range<usize> {
        let start = self.rows.partition_point(|row| row.new < lines.start);
        start..self.rows.partition_point(|row| row.new < lines.end).max(start)
    }

    /// Where the change has touched these lines, they are shown as a diff.
    pub(crate) fn snippet(&self, kind: SnippetKind, title: String, lines: Range<u32>) -> Snippet {
        let rows = &self.rows[self.indices(&lines)];
        let length = |other| rows.iter().filter(|row| row.marker != other).count();
        let header = rows.first().filter(|_| rows.iter().any(|row| row.marker != ' '));
        let header = header.map(|first| format!("@@ -{},{} +{},{} @@", first.old, length('+'), first.new, length('-')));
        let text = header.into_iter().chain(rows.iter().map(|row| format!("{}{}", row.marker, row.text)));
        Snippet::new(kind, title, &self.path, lines, text.collect::<Vec<_>>().join("\n"))
    }
}
