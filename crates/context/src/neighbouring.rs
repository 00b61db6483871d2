//! Neighbouring context: the functions that a hunk changes.
//!
//! If the hunk changes no function, or changes a very long one, a window of lines around the hunk is shown instead.
//! Nothing is added if the hunk already shows all of it.

use std::ops::{Range, RangeInclusive};

use precedent_diff::LinePosition;
use precedent_domain::Excerpt;

use crate::file::ChangedFile;

/// The height of the window around a hunk.
const WINDOW_LINES: u32 = 50;
/// The length of the longest function that is shown whole. A longer one would crowd out all other context.
const MAX_FUNCTION_LINES: usize = 300;

/// Returns the ranges of lines to show. Each reaches beyond the excerpt.
pub(crate) fn blocks(file: &ChangedFile, excerpt: &Excerpt) -> Vec<Range<u32>> {
    let span = excerpt.span();
    let mut blocks = changed_functions(file, excerpt);
    let needs_window = blocks.is_empty() || blocks.iter().any(|lines| lines.len() > MAX_FUNCTION_LINES);
    if needs_window && file.is_whole {
        blocks = vec![window_around(file, &span)];
    }
    blocks.retain(|lines| !lines.is_empty() && (lines.start < span.start || lines.end > span.end));
    blocks
}

fn changed_functions(file: &ChangedFile, excerpt: &Excerpt) -> Vec<Range<u32>> {
    let edits = edit_positions(excerpt);
    let contains_an_edit = |function: &&Range<u32>| {
        edits.iter().any(|edit| function.contains(edit.start()) && function.contains(edit.end()))
    };
    file.functions.iter().filter(contains_an_edit).cloned().collect()
}

/// Returns where each changed line lies in the new file. A removed line lies between two lines.
fn edit_positions(excerpt: &Excerpt) -> Vec<RangeInclusive<u32>> {
    let mut positions = Vec::new();
    let mut next_line = excerpt.span().start;
    for line in excerpt.hunk.lines() {
        match line.place {
            LinePosition::Added(number) => positions.push(number.0..=number.0),
            LinePosition::Removed(_) => positions.push(next_line.saturating_sub(1)..=next_line),
            LinePosition::Context(..) => {}
        }
        if let Some(number) = line.place.new_line() {
            next_line = number.0 + 1;
        }
    }
    positions
}

/// Returns a window that is centred on `span`, and shifted if it would pass either end of the file.
fn window_around(file: &ChangedFile, span: &Range<u32>) -> Range<u32> {
    let file_end = file.end_line();
    let centred_start = span.start.midpoint(span.end).saturating_sub(WINDOW_LINES / 2);
    let latest_start = file_end.saturating_sub(WINDOW_LINES);
    let start = centred_start.min(latest_start).max(1);
    start..file_end.min(start + WINDOW_LINES)
}
