//! Cutting long hunks into pieces that a model can read, between declarations where that is possible.

use std::ops::Range;

use precedent_diff::Hunk;
use precedent_review::MAX_EXCERPT_LINES;

use crate::file::{File, Side, text_of};
use crate::syntax;

/// A shorter piece would cost a call, and show too little.
const MIN_LINES: usize = MAX_EXCERPT_LINES / 5;

/// With `only`, the parts of the hunks that are on those lines of the new file.
pub(crate) fn cut(file: &File, only: Option<&Range<u32>>) -> Vec<Hunk> {
    let parts = only.map(|lines| file.change.hunks.iter().flat_map(|hunk| part(hunk, lines)).collect::<Vec<_>>());
    let is_long = |hunk: &Hunk| hunk.lines().nth(MAX_EXCERPT_LINES).is_some();
    let (path, hunks) = (&file.change.path, parts.as_ref().unwrap_or(&file.change.hunks));
    let whole = file.whole.as_ref().filter(|_| hunks.iter().any(is_long)).map(|whole| syntax::depths(path, &whole.new));
    let pieces = hunks.iter().flat_map(|hunk| match &whole {
        _ if !is_long(hunk) => vec![hunk.clone()],
        Some(depths) => hunk.cut(&cuts(&costs(hunk, depths.as_deref(), 1))),
        None => {
            let depths = syntax::depths(path, &text_of(Side::New.of(hunk).map(|line| line.text)));
            hunk.cut(&cuts(&costs(hunk, depths.as_deref(), hunk.new_start().0)))
        }
    });
    pieces.collect()
}

/// Removed lines go with the new line below them, or else with the last.
fn part(hunk: &Hunk, lines: &Range<u32>) -> Vec<Hunk> {
    let after = |line: u32| {
        let numbers = hunk.lines().map(|it| it.place.new_line()).enumerate();
        numbers.filter(|(_, number)| number.is_some_and(|it| it.0 < line)).last().map_or(0, |(index, _)| index + 1)
    };
    let is_last = after(lines.end) == after(u32::MAX);
    let mut cuts = vec![after(lines.start), if is_last { usize::MAX } else { after(lines.end) }];
    cuts.dedup();
    hunk.cut(&cuts).into_iter().filter(|piece| lines.contains(&piece.new_start().0)).collect()
}

/// How bad a cut above each line would be. `depths` starts at the line numbered `first`.
///
/// Where the syntax says nothing, the least indented line after a blank one is the best guess. Old lines stay with the
/// new ones that replace them.
fn costs(hunk: &Hunk, depths: Option<&[Option<u32>]>, first: u32) -> Vec<(bool, u32, usize, bool)> {
    let (mut after_blank, mut after_removal) = (false, false);
    let costs = hunk.lines().map(|line| {
        let row = line.place.new_line().and_then(|it| it.0.checked_sub(first));
        let depth = row.and_then(|row| *depths?.get(row as usize)?).unwrap_or(u32::MAX);
        let is_opening = line.text.trim_start().starts_with(|c: char| !")]}".contains(c));
        let indent = if is_opening { line.text.len() - line.text.trim_start().len() } else { usize::MAX };
        let cost = (after_removal && row.is_some(), depth, indent, !after_blank);
        (after_blank, after_removal) = (line.text.trim().is_empty(), line.place.new_line().is_none());
        cost
    });
    costs.collect()
}

/// The cheapest cut within reach each time, and of equal ones the last.
fn cuts(costs: &[impl Ord]) -> Vec<usize> {
    let (mut cuts, mut start) = (Vec::new(), 0);
    while costs.len() - start > MAX_EXCERPT_LINES {
        let reach = start + MIN_LINES..=(start + MAX_EXCERPT_LINES).min(costs.len() - MIN_LINES);
        start = reach.rev().min_by_key(|&index| &costs[index]).unwrap_or(start + MIN_LINES);
        cuts.push(start);
    }
    cuts
}
