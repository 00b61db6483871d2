//! Cutting a file into blocks of about one size, between functions and at blank lines.

use std::ops::Range;

use crate::file::File;

/// A stretch between functions that is no longer than this joins one of them.
const MERGE_LINES: usize = 10;
/// The programme's cost grows with the square of its input, so a longer stretch is first cut evenly.
const MAX_PLANNED_LINES: usize = 600;
const SIZES: Sizes = Sizes { least: 10, target: 20, most: 30, cut_penalty: 50 };

#[derive(Debug, Clone, Copy)]
struct Sizes {
    least: usize,
    target: usize,
    most: usize,
    /// For a cut after a line that is not blank. A block may miss its target by the root of this to avoid one.
    cut_penalty: usize,
}

/// Together they are all of the new file that is known.
pub(super) fn blocks(file: &File) -> Vec<Range<u32>> {
    let mut blocks = Vec::new();
    for part in file.stretches().into_iter().flat_map(|stretch| around(&file.functions, stretch)) {
        let rows = file.rows[file.indices(&part)].iter().filter(|row| row.marker != '-');
        let is_blank: Vec<_> = rows.map(|row| row.text.trim().is_empty()).collect();
        let even = is_blank.len().div_ceil(is_blank.len().div_ceil(MAX_PLANNED_LINES).max(1)).max(1);
        let mut start = part.start;
        for length in is_blank.chunks(even).flat_map(|lines| split(lines, SIZES)) {
            blocks.push(start..start + length as u32);
            start += length as u32;
        }
    }
    blocks
}

/// The functions, and the stretches between them. A short one joins the function below, whose comment it usually is.
fn around(functions: &[Range<u32>], whole: Range<u32>) -> Vec<Range<u32>> {
    let (mut parts, mut start) = (Vec::<Range<u32>>::new(), whole.start);
    for function in functions {
        if (start..function.start).len() > MERGE_LINES {
            parts.push(start..function.start);
            start = function.start;
        }
        parts.push(start..function.end);
        start = function.end;
    }
    match parts.last_mut() {
        Some(last) if (start..whole.end).len() <= MERGE_LINES => last.end = whole.end,
        _ => parts.push(start..whole.end),
    }
    parts
}

impl Sizes {
    /// As many blocks as fit at the target size, or more if those would be too large.
    fn count(self, lines: usize) -> usize {
        (lines / self.target).max(lines.div_ceil(self.most))
    }

    /// Of the block that ends before `end`.
    fn cost(self, is_blank: &[bool], end: usize, length: usize) -> usize {
        let is_forced = end < is_blank.len() && !is_blank[end - 1];
        length.abs_diff(self.target).pow(2) + if is_forced { self.cut_penalty } else { 0 }
    }
}

/// The lengths of the blocks whose costs have the least sum.
fn split(is_blank: &[bool], sizes: Sizes) -> Vec<usize> {
    let (lines, count) = (is_blank.len(), sizes.count(is_blank.len()));
    if count <= 1 {
        return vec![lines];
    }
    // For so many blocks that end before each line: their least cost, and the last one's length.
    let mut best = vec![vec![None::<(usize, usize)>; lines + 1]; count + 1];
    best[0][0] = Some((0, 0));
    for blocks in 1..=count {
        let rest = count - blocks;
        let first = (blocks * sizes.least).max(lines.saturating_sub(rest * sizes.most));
        for end in first..=(blocks * sizes.most).min(lines - rest * sizes.least) {
            let options = (sizes.least..=sizes.most.min(end)).filter_map(|length| {
                Some((best[blocks - 1][end - length]?.0 + sizes.cost(is_blank, end, length), length))
            });
            best[blocks][end] = options.min();
        }
    }
    let (mut lengths, mut end) = (vec![0; count], lines);
    for blocks in (1..=count).rev() {
        lengths[blocks - 1] = best[blocks][end].map_or(end, |(_, length)| length);
        end -= lengths[blocks - 1];
    }
    lengths
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The cost of every way to cut the lines from `start` on into `blocks` blocks.
    fn brute_force(is_blank: &[bool], start: usize, blocks: usize, sizes: Sizes) -> Vec<usize> {
        if blocks == 0 {
            return if start == is_blank.len() { vec![0] } else { Vec::new() };
        }
        let ends = (start + sizes.least..=start + sizes.most).filter(|&end| end <= is_blank.len());
        let ways = ends.flat_map(|end| {
            let penalty = if blocks > 1 && !is_blank[end - 1] { sizes.cut_penalty } else { 0 };
            let own = (end - start).abs_diff(sizes.target).pow(2) + penalty;
            brute_force(is_blank, end, blocks - 1, sizes).into_iter().map(move |rest| own + rest)
        });
        ways.collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_programme_finds_what_brute_force_finds(lines in prop::collection::vec(prop::bool::weighted(0.12), 31..100), is_small: bool) {
            let sizes = if is_small { Sizes { least: 5, target: 10, most: 15, cut_penalty: 10 } } else { SIZES };
            let lines = &lines[..lines.len().min(5 * sizes.target)];
            let (lengths, mut end, mut cost) = (split(lines, sizes), 0, 0);
            for &length in &lengths {
                prop_assert!((sizes.least..=sizes.most).contains(&length));
                end += length;
                cost += sizes.cost(lines, end, length);
            }
            prop_assert_eq!((end, lengths.len()), (lines.len(), sizes.count(lines.len())));
            prop_assert_eq!(Some(cost), brute_force(lines, 0, lengths.len(), sizes).into_iter().min());
        }
    }

    #[test]
    fn short_stretches_join_a_function_and_long_ones_stand_alone() {
        assert_eq!(around(&[12..20, 23..30, 60..70], 1..75), [1..12, 12..20, 20..30, 30..60, 60..75]);
    }
}
