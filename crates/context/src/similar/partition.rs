//! Cutting a file into blocks of about the same size, between functions and at blank lines.
//!
//! A file is first cut at its functions. A section of more than 30 lines is then cut into ⌊lines / 20⌋ blocks, but at
//! least two, of 10 to 30 lines each. Dynamic programming minimises the sum of the blocks' squared distances from 20
//! lines, plus a penalty for each cut that does not follow a blank line.

use std::ops::Range;

use crate::file::ChangedFile;

/// The length of the longest gap between functions that joins one of them.
const MAX_JOINED_GAP_LINES: usize = 10;
/// The most lines that are split optimally at once. That takes quadratic time, so a longer section is first cut evenly.
const MAX_OPTIMISED_LINES: usize = 600;
const SIZES: BlockSizes = BlockSizes { min: 10, target: 20, max: 30, cut_penalty: 50 };

#[derive(Debug, Clone, Copy)]
struct BlockSizes {
    min: usize,
    target: usize,
    max: usize,
    /// The cost of a cut after a line that is not blank. To avoid one, a block may miss its target by the square root.
    cut_penalty: usize,
}

impl BlockSizes {
    /// Returns how many blocks fit at the target size, or more if those would be too large.
    fn block_count(self, lines: usize) -> usize {
        (lines / self.target).max(lines.div_ceil(self.max))
    }

    /// Returns the cost of the block of `length` lines that ends before the index `end`.
    fn cost(self, is_blank: &[bool], end: usize, length: usize) -> usize {
        let cuts_through_code = end < is_blank.len() && !is_blank[end - 1];
        let penalty = if cuts_through_code { self.cut_penalty } else { 0 };
        length.abs_diff(self.target).pow(2) + penalty
    }
}

/// Returns blocks that together cover every known line of the new file.
pub(super) fn blocks(file: &ChangedFile) -> Vec<Range<u32>> {
    let mut blocks = Vec::new();
    for section in file.known_ranges().into_iter().flat_map(|known| cut_at_functions(&file.functions, known)) {
        let is_blank: Vec<_> =
            file.new_row_indices(&section).map(|row| file.rows[row].text.trim().is_empty()).collect();
        let chunk_count = is_blank.len().div_ceil(MAX_OPTIMISED_LINES).max(1);
        let chunk_lines = is_blank.len().div_ceil(chunk_count).max(1);
        let mut start = section.start;
        for length in is_blank.chunks(chunk_lines).flat_map(|chunk| cheapest_split(chunk, SIZES)) {
            blocks.push(start..start + length as u32);
            start += length as u32;
        }
    }
    blocks
}

/// Cuts `whole` into its functions and the gaps between them.
///
/// A short gap joins the function below, whose comment it usually is.
fn cut_at_functions(functions: &[Range<u32>], whole: Range<u32>) -> Vec<Range<u32>> {
    let mut sections = Vec::<Range<u32>>::new();
    let mut start = whole.start;
    for function in functions {
        if (start..function.start).len() > MAX_JOINED_GAP_LINES {
            sections.push(start..function.start);
            start = function.start;
        }
        sections.push(start..function.end);
        start = function.end;
    }
    match sections.last_mut() {
        Some(last) if (start..whole.end).len() <= MAX_JOINED_GAP_LINES => last.end = whole.end,
        _ => sections.push(start..whole.end),
    }
    sections
}

/// A way to split the first lines into some number of blocks. Cheaper ways are ordered first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PartialSplit {
    cost: usize,
    last_length: usize,
}

/// Returns the lengths of the blocks whose costs have the least sum.
fn cheapest_split(is_blank: &[bool], sizes: BlockSizes) -> Vec<usize> {
    let lines = is_blank.len();
    let count = sizes.block_count(lines);
    if count <= 1 {
        return vec![lines];
    }

    // The entry `best[blocks][end]` is the cheapest way to split the lines before `end` into that many blocks.
    let mut best = vec![vec![None; lines + 1]; count + 1];
    best[0][0] = Some(PartialSplit { cost: 0, last_length: 0 });
    for blocks in 1..=count {
        let later_blocks = count - blocks;
        let earliest_end = (blocks * sizes.min).max(lines.saturating_sub(later_blocks * sizes.max));
        let latest_end = (blocks * sizes.max).min(lines - later_blocks * sizes.min);
        for end in earliest_end..=latest_end {
            let options = (sizes.min..=sizes.max.min(end)).filter_map(|length| {
                let before = best[blocks - 1][end - length]?;
                Some(PartialSplit { cost: before.cost + sizes.cost(is_blank, end, length), last_length: length })
            });
            best[blocks][end] = options.min();
        }
    }

    let mut lengths = vec![0; count];
    let mut end = lines;
    for blocks in (1..=count).rev() {
        lengths[blocks - 1] = best[blocks][end].map_or(end, |split| split.last_length);
        end -= lengths[blocks - 1];
    }
    lengths
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SMALL_SIZES: BlockSizes = BlockSizes { min: 5, target: 10, max: 15, cut_penalty: 10 };

    /// Returns the cost of every way to cut the lines from `start` on into `blocks` blocks.
    fn brute_force(is_blank: &[bool], start: usize, blocks: usize, sizes: BlockSizes) -> Vec<usize> {
        if blocks == 0 {
            return if start == is_blank.len() { vec![0] } else { Vec::new() };
        }
        let ends = (start + sizes.min..=start + sizes.max).filter(|&end| end <= is_blank.len());
        let costs = ends.flat_map(|end| {
            let penalty = if blocks > 1 && !is_blank[end - 1] { sizes.cut_penalty } else { 0 };
            let first = (end - start).abs_diff(sizes.target).pow(2) + penalty;
            brute_force(is_blank, end, blocks - 1, sizes).into_iter().map(move |rest| first + rest)
        });
        costs.collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 96,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn the_cheapest_split_is_the_one_that_brute_force_finds(
            is_blank in prop::collection::vec(prop::bool::weighted(0.12), 31..100),
            is_small: bool,
        ) {
            let sizes = if is_small { SMALL_SIZES } else { SIZES };
            let is_blank = &is_blank[..is_blank.len().min(5 * sizes.target)];
            let lengths = cheapest_split(is_blank, sizes);
            let mut end = 0;
            let mut cost = 0;
            for &length in &lengths {
                prop_assert!((sizes.min..=sizes.max).contains(&length));
                end += length;
                cost += sizes.cost(is_blank, end, length);
            }
            prop_assert_eq!(end, is_blank.len());
            prop_assert_eq!(lengths.len(), sizes.block_count(is_blank.len()));
            prop_assert_eq!(Some(cost), brute_force(is_blank, 0, lengths.len(), sizes).into_iter().min());
        }
    }

    #[test]
    fn short_gaps_join_a_function_and_long_ones_stand_alone() {
        assert_eq!(cut_at_functions(&[12..20, 23..30, 60..70], 1..75), [1..12, 12..20, 20..30, 30..60, 60..75]);
    }
}
