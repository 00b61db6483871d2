//! What a change does to the keys of a YAML, JSON or TOML file.
//!
//! With only hunks to go by, `…` in a key's path stands for what the hunk does not show, and an index after it counts
//! from the hunk's first item.

use precedent_diff::Hunk;
use precedent_syntax::config::{self, Format, UNKNOWN_KEY, Value};

use super::value_diff::ValueDiff;
use crate::file::ChangedFile;
use crate::side::Side;
use crate::versions::FullText;

/// The most digits of a JSON number that surely survive being read. A longer number is rounded.
const MAX_EXACT_NUMBER_LENGTH: usize = 15;

/// Compares the keys of the two sides. Returns `None` for a template, a broken file, and any other kind of file.
pub(super) fn compare(file: &ChangedFile) -> Option<ValueDiff> {
    let format = Format::from_path(&file.change.path)?;
    match &file.full_text {
        Some(full_text) => compare_whole_files(format, file, full_text),
        None => compare_hunks(format, &file.change.hunks),
    }
}

fn compare_whole_files(format: Format, file: &ChangedFile, full_text: &FullText) -> Option<ValueDiff> {
    // A template whose actions are all in strings would parse, but its keys are not those that it renders.
    let is_in_templates = file.change.path.to_lowercase().split('/').any(|folder| folder == "templates");
    if is_in_templates && (full_text.old.contains("{{") || full_text.new.contains("{{")) {
        return None;
    }
    let mut diff = ValueDiff::default();
    diff.compare_documents(&config::parse(format, &full_text.old)?, &config::parse(format, &full_text.new)?);

    // Two numbers that were rounded may only seem equal.
    let adds_long_number = || file.changed_lines(Side::New).any(|line| has_long_number(line.text));
    if diff.lines.is_empty() && format == Format::Json && adds_long_number() {
        return None;
    }
    Some(diff)
}

fn has_long_number(line: &str) -> bool {
    line.split(|c: char| !c.is_ascii_digit() && c != '.').any(|number| number.len() > MAX_EXACT_NUMBER_LENGTH)
}

fn compare_hunks(format: Format, hunks: &[Hunk]) -> Option<ValueDiff> {
    let mut diff = ValueDiff::default();
    for hunk in hunks {
        diff.compare_documents(&parse_side(format, hunk, Side::Old)?, &parse_side(format, hunk, Side::New)?);
    }
    // A key that went from one hunk to another has only moved.
    let all_lines = diff.lines.clone();
    diff.lines.retain(|line| !all_lines.iter().any(|other| is_move(line, other)));
    Some(diff)
}

/// Parses one side of a hunk, which must lie within one document.
///
/// Without its kind and name, a further document that the hunk cuts off could pass for a new one.
fn parse_side(format: Format, hunk: &Hunk, side: Side) -> Option<Vec<Value>> {
    let lines: Vec<_> = side.texts(hunk).collect();
    let both_sides: Vec<_> = hunk.lines().map(|line| line.code()).collect();
    config::parse_hunk(format, &lines, &both_sides, side.first_line(hunk) > 1).filter(|documents| documents.len() == 1)
}

/// Returns whether one line of the diff adds what the other may be removing.
fn is_move(first: &str, second: &str) -> bool {
    let has_opposite_signs = matches!((&first[..1], &second[..1]), ("+", "-") | ("-", "+"));
    let ends_like = |line: &str, other: &str| {
        line.rsplit_once(UNKNOWN_KEY).is_some_and(|(_, known_part)| other.ends_with(known_part))
    };
    has_opposite_signs && (first[1..] == second[1..] || ends_like(first, second) || ends_like(second, first))
}
