//! The parts of a change as a prompt shows them.

use precedent_diff::{Hunk, LinePosition, NewLine, OldLine, trim_bom_and_cr};
use precedent_domain::{Anchor, Excerpt, MAX_LINE_CHARS, short_code, short_line};

/// The most commits whose subjects a prompt shows.
const MAX_SUBJECTS: usize = 8;
const MAX_SUBJECT_CHARS: usize = 120;

/// Returns the first line of each of the first commit messages.
pub(crate) fn commit_subjects(commit_messages: &[String]) -> Vec<String> {
    let subjects = commit_messages.iter().filter_map(|message| message.trim().lines().next());
    subjects.take(MAX_SUBJECTS).map(|subject| short_line(subject, MAX_SUBJECT_CHARS)).collect()
}

/// Returns the excerpt's lines with their diff markers, and with numbers beside just the `numbered` ones.
pub(crate) fn hunk_listing(excerpt: &Excerpt, numbered: &[Anchor]) -> String {
    let width = numbered.last().map_or(0, |anchor| anchor.number().to_string().len());
    let rows = excerpt.hunk.lines().map(|line| {
        let anchor = numbered.iter().find(|anchor| anchor.place() == line.place);
        let number = anchor.map(|anchor| anchor.number().to_string()).unwrap_or_default();
        let code = short_code(trim_bom_and_cr(line.text));
        format!("{number:>width$} {} {code}", line.place.marker()).trim_end().to_owned()
    });
    rows.collect::<Vec<_>>().join("\n")
}

/// Returns hunks of one file with a number on every line. A removed line has the base's, and any other the head's.
pub fn numbered_diff<'a>(hunks: impl IntoIterator<Item = &'a Hunk>) -> String {
    let mut rows = Vec::new();
    for hunk in hunks {
        rows.push(format!("@@ {}", short_line(hunk.heading(), MAX_LINE_CHARS)));
        for line in hunk.lines() {
            let (LinePosition::Added(NewLine(number))
            | LinePosition::Context(_, NewLine(number))
            | LinePosition::Removed(OldLine(number))) = line.place;
            rows.push(format!("{number} {} {}", line.place.marker(), short_code(line.code())));
        }
    }
    rows.iter().map(|row| row.trim_end()).collect::<Vec<_>>().join("\n")
}
