//! The functions that a hunk changes, or else the lines around it.

use std::ops::Range;

use precedent_diff::Place;
use precedent_review::Excerpt;

use crate::file::File;

/// What is shown around a hunk that is in no function.
const WINDOW_LINES: u32 = 50;
/// A longer function would crowd out all else, so the window stands in for it.
const MAX_FUNCTION_LINES: usize = 300;

/// Those that show more than the excerpt does.
pub(crate) fn blocks(file: &File, excerpt: &Excerpt) -> Vec<Range<u32>> {
    let span = excerpt.span();
    let mut next = span.start;
    // The first and the last line that a function must have to hold each change. A removal lies between two lines.
    let changes = excerpt.hunk.lines().filter_map(|line| {
        next = line.place.new_line().map_or(next, |number| number.0 + 1);
        match line.place {
            Place::Added(number) => Some((number.0, number.0)),
            Place::Removed(_) => Some((next.saturating_sub(1), next)),
            Place::Context(..) => None,
        }
    });
    let changes: Vec<_> = changes.collect();
    let holds_a_change =
        |lines: &&Range<u32>| changes.iter().any(|(first, last)| lines.contains(first) && lines.contains(last));
    let mut blocks: Vec<_> = file.functions.iter().filter(holds_a_change).cloned().collect();
    if file.is_whole && (blocks.is_empty() || blocks.iter().any(|lines| lines.len() > MAX_FUNCTION_LINES)) {
        let end = file.rows.last().map_or(1, |row| row.new + u32::from(row.marker != '-'));
        let start =
            span.start.midpoint(span.end).saturating_sub(WINDOW_LINES / 2).min(end.saturating_sub(WINDOW_LINES)).max(1);
        blocks.clear();
        blocks.push(start..end.min(start + WINDOW_LINES));
    }
    blocks.retain(|lines| !lines.is_empty() && (lines.start < span.start || lines.end > span.end));
    blocks
}
