//! Similar context: the blocks of the changed files that are most like a hunk's changed lines.
//!
//! These blocks show where a hunk departs from the rest of its own change, as by calling an older API.
//!
//! 1. [`partition`] cuts each file into blocks, and [`terms`] turns each line into a TF-IDF vector.
//! 2. The query is the hunk's added lines or, if it adds none, its removed lines.
//! 3. Each query line takes its best cosine with a line of the block. The block's score is the mean of these cosines,
//!    weighted by the lengths of the query lines' vectors. A comment weighs less than code.
//! 4. Blocks that score zero or overlap what is already shown are left out, and the best five of the rest are chosen.
//!
//! Every hunk is scored against every block, so the time grows with their product.

mod partition;
mod terms;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::OnceLock;

use precedent_domain::{Excerpt, MAX_LINE_CHARS};
use precedent_text::abbreviate;
use rayon::prelude::*;
use terms::{DistinctLine, LineId, LineVectors};

use crate::file::ChangedFile;
use crate::paths::path_distance;
use crate::shown::ShownLines;

const MAX_BLOCKS: usize = 5;
/// The most paths that one search compares to break ties. Any further file counts as far away.
const MAX_COMPARED_PATHS: usize = 256;
/// The number of most frequent lines whose cosines are cached, because many hunks have them.
const CACHED_LINES: usize = 128;
/// The weight of a comment, where a line of code has 1.
const COMMENT_WEIGHT: f32 = 0.3;

/// The blocks and line vectors of a change. They are computed once, for all its hunks.
pub(crate) struct SimilarityIndex {
    blocks: Vec<Block>,
    /// The id of each distinct line, by its trimmed text.
    line_ids: HashMap<String, LineId>,
    vectors: LineVectors,
    /// The results of [`Self::best_cosines`] for the most frequent lines.
    cosine_cache: HashMap<LineId, OnceLock<Vec<f32>>>,
}

struct Block {
    /// The index of the block's file.
    file: usize,
    lines: Range<u32>,
    /// The ids of the block's distinct lines.
    line_ids: Vec<LineId>,
}

struct RankedBlock<'a> {
    block: &'a Block,
    score: f32,
    path_distance: usize,
}

impl RankedBlock<'_> {
    /// Returns whether this block stays ahead of `later`. Of equal scores, the nearer path wins.
    fn outranks(&self, later: &Self) -> bool {
        self.score > later.score || (self.score == later.score && self.path_distance <= later.path_distance)
    }
}

/// A table that numbers distinct lines and counts their occurrences.
#[derive(Default)]
struct LineTable<'a> {
    ids: HashMap<&'a str, LineId>,
    lines: Vec<DistinctLine<'a>>,
}

impl<'a> LineTable<'a> {
    fn add(&mut self, text: &'a str) -> LineId {
        let id = *self.ids.entry(text).or_insert_with(|| {
            self.lines.push(DistinctLine { text, occurrences: 0 });
            self.lines.len() as LineId - 1
        });
        self.lines[id as usize].occurrences += 1;
        id
    }

    fn most_frequent(&self, count: usize) -> Vec<LineId> {
        let mut ids: Vec<_> = (0..self.lines.len() as LineId).collect();
        ids.sort_by_key(|&id| Reverse(self.lines[id as usize].occurrences));
        ids.truncate(count);
        ids
    }
}

impl SimilarityIndex {
    pub(crate) fn new(files: &[ChangedFile]) -> Self {
        let partitions: Vec<_> = files.par_iter().map(partition::blocks).collect();
        let mut table = LineTable::default();
        let mut blocks = Vec::new();
        for (index, (file, partition)) in files.iter().zip(partitions).enumerate() {
            let row_ids: Vec<_> = file.rows.iter().map(|row| table.add(row.text.trim())).collect();
            for lines in partition {
                let mut line_ids: Vec<_> = file.new_row_indices(&lines).map(|row| row_ids[row]).collect();
                line_ids.sort_unstable();
                line_ids.dedup();
                blocks.push(Block { file: index, lines, line_ids });
            }
        }
        Self {
            blocks,
            vectors: LineVectors::new(&table.lines),
            cosine_cache: table.most_frequent(CACHED_LINES).into_iter().map(|id| (id, OnceLock::new())).collect(),
            line_ids: table.ids.into_iter().map(|(text, id)| (text.to_owned(), id)).collect(),
        }
    }

    /// Returns the blocks that are most like `excerpt` and are not yet shown, best first.
    pub(crate) fn best_blocks<'a>(
        &self,
        files: &'a [ChangedFile],
        excerpt: &Excerpt,
        shown: &ShownLines<'_>,
    ) -> Vec<(&'a ChangedFile, Range<u32>)> {
        let mut best = Vec::<RankedBlock<'_>>::new();
        let mut distances = HashMap::new();
        for (score, block) in self.scores(query_lines(excerpt)).into_iter().zip(&self.blocks) {
            let is_outscored = best.get(MAX_BLOCKS - 1).is_some_and(|last| score < last.score);
            if score <= 0.0 || is_outscored {
                continue;
            }
            let path = &files[block.file].path;
            if distances.len() < MAX_COMPARED_PATHS {
                distances.entry(block.file).or_insert_with(|| path_distance(path, &excerpt.path));
            }
            let path_distance = distances.get(&block.file).copied().unwrap_or(usize::MAX);
            let candidate = RankedBlock { block, score, path_distance };
            let rank = best.partition_point(|ranked| ranked.outranks(&candidate));
            if rank < MAX_BLOCKS && !shown.overlaps(path, &block.lines) {
                best.insert(rank, candidate);
                best.truncate(MAX_BLOCKS);
            }
        }
        best.into_iter().map(|ranked| (&files[ranked.block.file], ranked.block.lines.clone())).collect()
    }

    /// Returns each block's score: the weighted mean of the query lines' best cosines with it.
    fn scores<'a>(&self, query: impl IntoIterator<Item = &'a str>) -> Vec<f32> {
        let mut weights = BTreeMap::<LineId, f32>::new();
        for line in query {
            let Some(&id) = self.line_ids.get(abbreviate(line, MAX_LINE_CHARS).trim()) else { continue };
            let factor = if is_comment(line) { COMMENT_WEIGHT } else { 1.0 };
            *weights.entry(id).or_default() += factor * self.vectors.norm(id);
        }
        let total_weight: f32 = weights.values().sum();

        let mut scores = vec![0.0; self.blocks.len()];
        for (id, weight) in weights.into_iter().filter(|(_, weight)| *weight > 0.0) {
            let cosines = match self.cosine_cache.get(&id) {
                Some(cached) => cached.get_or_init(|| self.best_cosines(id)),
                None => &self.best_cosines(id),
            };
            for (score, cosine) in scores.iter_mut().zip(cosines) {
                *score += weight / total_weight * cosine;
            }
        }
        scores
    }

    /// Returns, for each block, the best cosine of `line` with any of the block's lines.
    fn best_cosines(&self, line: LineId) -> Vec<f32> {
        let cosines = self.vectors.cosines(line);
        let best_in = |block: &Block| {
            // The bits of positive floats are ordered like the floats themselves, and compare faster.
            let best_bits = block.line_ids.iter().map(|&id| cosines[id as usize].to_bits()).max();
            f32::from_bits(best_bits.unwrap_or(0))
        };
        self.blocks.iter().map(best_in).collect()
    }
}

/// Returns the excerpt's added lines or, if there are none, its removed lines. Blank lines do not count.
fn query_lines(excerpt: &Excerpt) -> Vec<&str> {
    let marked_with = |marker| -> Vec<_> {
        let lines = excerpt.hunk.lines().filter(|line| line.place.marker() == marker && !line.text.trim().is_empty());
        lines.map(|line| line.code()).collect()
    };
    let added = marked_with('+');
    if added.is_empty() { marked_with('-') } else { added }
}

fn is_comment(line: &str) -> bool {
    ["//", "/*", "* ", "# ", "-- ", "<!--"].iter().any(|prefix| line.trim_start().starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use precedent_analysis::{Input, analyse};

    use super::*;

    /// `reference/scores.py` computes the expected scores with scikit-learn.
    #[test]
    fn the_scores_are_those_of_an_independent_computation() {
        let change = precedent_diff::parse(include_bytes!("../../reference/change.diff")).unwrap();
        let analysis = analyse(Input { change, for_models: true, ..Input::default() }).unwrap();
        let files: Vec<_> = analysis.sources.iter().map(|source| ChangedFile::new(source, false)).collect();
        let index = SimilarityIndex::new(&files);
        let cases: Vec<(Vec<String>, BTreeMap<String, f32>)> =
            serde_json::from_str(include_str!("../../reference/scores.json")).unwrap();
        assert_eq!(cases.len(), analysis.excerpts.len());
        for (query, expected) in cases {
            let scores = index.scores(query.iter().map(String::as_str));
            assert_eq!(scores.len(), expected.len());
            for (score, block) in scores.into_iter().zip(&index.blocks) {
                let name = format!("{}:{}", files[block.file].path, block.lines.start);
                assert!((score - expected[&name]).abs() < 1e-5, "{name}: {score}, not {}", expected[&name]);
            }
        }
    }
}
