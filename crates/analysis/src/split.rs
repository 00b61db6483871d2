//! Splitting long hunks into pieces that a model can read.
//!
//! A hunk of more than [`MAX_EXCERPT_LINES`] lines is cut between declarations if it can be, and otherwise between
//! statements or paragraphs.

use std::cell::LazyCell;
use std::ops::Range;

use precedent_diff::Hunk;
use precedent_domain::MAX_EXCERPT_LINES;
use precedent_syntax::{indentation, join_lines, nesting_depths};

use crate::file::ChangedFile;
use crate::side::Side;

/// The fewest lines in a piece. A shorter one would cost a model call, and show too little.
const MIN_PIECE_LINES: usize = MAX_EXCERPT_LINES / 5;
/// A hunk of more lines is cut at even intervals, because weighing a cut at each line takes memory.
const MAX_WEIGHED_LINES: usize = 100_000;

/// How bad a cut above a line would be. An earlier field outweighs all the later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CutCost {
    /// Whether the cut would part removed lines from the new ones that replace them.
    splits_replacement: bool,
    syntax_depth: u32,
    /// The line's indentation. Where the syntax says nothing, the least indented line after a blank one is the best
    /// guess.
    indentation: usize,
    splits_paragraph: bool,
}

/// Returns the file's hunks, with the long ones split. `focus` keeps only their parts on those lines of the new file.
///
/// Unless it `may_parse` the file, it cuts at even intervals.
pub(crate) fn split_hunks<'a>(
    file: &'a ChangedFile,
    focus: Option<&'a Range<u32>>,
    may_parse: bool,
) -> impl Iterator<Item = Hunk> {
    let path = &file.change.path;
    let file_depths = LazyCell::new(|| {
        file.full_text.as_ref().map(|full_text| nesting_depths(path, &full_text.new).unwrap_or_default())
    });
    let split = move |hunk: &Hunk| {
        let line_count = hunk.lines().count();
        if line_count <= MAX_EXCERPT_LINES {
            return vec![hunk.clone()];
        }
        if line_count > MAX_WEIGHED_LINES || !may_parse {
            return hunk.cut(&Vec::from_iter((MAX_EXCERPT_LINES..line_count).step_by(MAX_EXCERPT_LINES)));
        }
        let costs = match &*file_depths {
            Some(depths) => cut_costs(hunk, depths, 1),
            None => {
                let depths = nesting_depths(path, &join_lines(Side::New.texts(hunk))).unwrap_or_default();
                cut_costs(hunk, &depths, hunk.new_start().0)
            }
        };
        hunk.cut(&cheapest_cuts(&costs))
    };
    file.change.hunks.iter().flat_map(move |hunk| match focus {
        Some(lines) => part_on_lines(hunk, lines).iter().flat_map(&split).collect(),
        None => split(hunk),
    })
}

/// Returns the part of the hunk that is on these lines of the new file.
///
/// A removed line goes with the new line below it or, at the hunk's end, with the last one.
fn part_on_lines(hunk: &Hunk, lines: &Range<u32>) -> Vec<Hunk> {
    let cut_above = |line_number: u32| {
        let numbered = hunk.lines().enumerate().filter_map(|(index, line)| Some((index, line.place.new_line()?.0)));
        let last_line_above = numbered.filter(|&(_, number)| number < line_number).last();
        last_line_above.map_or(0, |(index, _)| index + 1)
    };
    let reaches_end = cut_above(lines.end) == cut_above(u32::MAX);
    let mut cuts = vec![cut_above(lines.start)];
    if !reaches_end {
        cuts.push(cut_above(lines.end));
    }
    cuts.dedup();
    hunk.cut(&cuts).into_iter().filter(|piece| lines.contains(&piece.new_start().0)).collect()
}

/// Returns the cost of a cut above each of the hunk's lines. `depths` starts at the new line numbered `first_line`.
fn cut_costs(hunk: &Hunk, depths: &[Option<u32>], first_line: u32) -> Vec<CutCost> {
    let mut costs = Vec::new();
    let mut follows_blank = false;
    let mut follows_removal = false;
    for line in hunk.lines() {
        let row = line.place.new_line().and_then(|number| number.0.checked_sub(first_line));
        let depth = row.and_then(|row| *depths.get(row as usize)?);
        let can_start_piece = line.text.trim_start().starts_with(|c: char| !")]}".contains(c));
        costs.push(CutCost {
            splits_replacement: follows_removal && row.is_some(),
            syntax_depth: depth.unwrap_or(u32::MAX),
            indentation: if can_start_piece { indentation(line.text) } else { usize::MAX },
            splits_paragraph: !follows_blank,
        });
        follows_blank = line.text.trim().is_empty();
        follows_removal = line.place.new_line().is_none();
    }
    costs
}

/// Returns the indices of the lines to cut above: each time the cheapest cut within reach, and of equal ones the last.
fn cheapest_cuts(costs: &[CutCost]) -> Vec<usize> {
    let mut cuts = Vec::new();
    let mut start = 0;
    while costs.len() - start > MAX_EXCERPT_LINES {
        let earliest = start + MIN_PIECE_LINES;
        let latest = (start + MAX_EXCERPT_LINES).min(costs.len() - MIN_PIECE_LINES);
        start = (earliest..=latest).rev().min_by_key(|&index| &costs[index]).unwrap_or(earliest);
        cuts.push(start);
    }
    cuts
}
