//! The parts of a change as a prompt shows them.

use precedent_diff::trim_bom_and_cr;
use precedent_domain::{Anchor, Excerpt, MAX_LINE_CHARS, short_line};
use precedent_text::{abbreviate, one_line};

/// The most commits whose subjects a prompt shows.
const MAX_SUBJECTS: usize = 8;
const MAX_SUBJECT_CHARS: usize = 120;

/// Returns the first line of each of the first commit messages.
pub(crate) fn commit_subjects(commit_messages: &[String]) -> Vec<String> {
    let subjects = commit_messages.iter().filter_map(|message| message.trim().lines().next());
    subjects.take(MAX_SUBJECTS).map(|subject| short_line(subject, MAX_SUBJECT_CHARS)).collect()
}

/// Cuts a line that is too long. Its runs of white space go first, so that padding cannot push code out of sight.
fn shortened(code: &str) -> String {
    if code.chars().nth(MAX_LINE_CHARS).is_none() {
        return code.to_owned();
    }
    let indentation: String = code.chars().take_while(|char| char.is_whitespace()).take(MAX_LINE_CHARS / 10).collect();
    abbreviate(&(indentation + &one_line(code)), MAX_LINE_CHARS)
}

/// Returns the excerpt's lines with their diff markers, and with numbers beside just the `numbered` ones.
pub(crate) fn hunk_listing(excerpt: &Excerpt, numbered: &[Anchor]) -> String {
    let width = numbered.last().map_or(0, |anchor| anchor.number().to_string().len());
    let rows = excerpt.hunk.lines().map(|line| {
        let anchor = numbered.iter().find(|anchor| anchor.place() == line.place);
        let number = anchor.map(|anchor| anchor.number().to_string()).unwrap_or_default();
        let code = shortened(trim_bom_and_cr(line.text));
        format!("{number:>width$} {} {code}", line.place.marker()).trim_end().to_owned()
    });
    rows.collect::<Vec<_>>().join("\n")
}
