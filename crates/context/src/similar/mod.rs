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
//! A hunk is scored against at most [`MAX_CANDIDATES`] blocks, which share its rarest terms. The time therefore grows
//! in proportion to the change, and a change with no more blocks than that gets the exact result.

mod partition;
mod query;
mod terms;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use precedent_domain::{Excerpt, MAX_LINE_CHARS};
use precedent_text::abbreviate;
use query::Query;
use rayon::prelude::*;
use terms::{DistinctLine, LineId, LineVectors};

use crate::file::ChangedFile;
use crate::paths::path_distance;
use crate::shown::ShownLines;

const MAX_BLOCKS: usize = 5;
/// The most blocks that are scored for one hunk.
const MAX_CANDIDATES: usize = 128;
/// The weight of a comment, where a line of code has 1.
const COMMENT_WEIGHT: f32 = 0.3;

/// The blocks and line vectors of a change. They are computed once, for all its hunks.
pub(crate) struct SimilarityIndex {
    blocks: Vec<Block>,
    /// The id of each distinct line, by its trimmed text.
    line_ids: HashMap<String, LineId>,
    vectors: LineVectors,
    /// The inverted index: the indices of the blocks that have each term, in order.
    blocks_by_term: Vec<Vec<u32>>,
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
        let vectors = LineVectors::new(&table.lines);
        let mut blocks_by_term = vec![Vec::new(); vectors.term_count];
        for (index, block) in (0..).zip(&blocks) {
            for &(term, _) in block.line_ids.iter().flat_map(|&line| vectors.vector(line)) {
                let with_term = &mut blocks_by_term[term as usize];
                if with_term.last() != Some(&index) {
                    with_term.push(index);
                }
            }
        }
        let line_ids = table.ids.into_iter().map(|(text, id)| (text.to_owned(), id)).collect();
        Self { blocks, line_ids, vectors, blocks_by_term }
    }

    /// Returns the blocks that are most like `excerpt` and are not yet shown, best first.
    ///
    /// `own_file` is the index of the excerpt's file among `files`.
    pub(crate) fn best_blocks<'a>(
        &self,
        files: &'a [ChangedFile],
        own_file: usize,
        excerpt: &Excerpt,
        shown: &ShownLines<'_>,
    ) -> Vec<(&'a ChangedFile, Range<u32>)> {
        let query = self.query(query_lines(excerpt));
        let mut best = Vec::<RankedBlock<'_>>::new();
        for index in self.candidates(&query, own_file) {
            let block = &self.blocks[index as usize];
            let score = query.score(&self.vectors, &block.line_ids);
            if best.get(MAX_BLOCKS - 1).is_some_and(|last| score < last.score) {
                continue;
            }
            let path = &files[block.file].path;
            let candidate = RankedBlock { block, score, path_distance: path_distance(path, &excerpt.path) };
            let rank = best.partition_point(|ranked| ranked.outranks(&candidate));
            if rank < MAX_BLOCKS && !shown.overlaps(path, &block.lines) {
                best.insert(rank, candidate);
                best.truncate(MAX_BLOCKS);
            }
        }
        best.into_iter().map(|ranked| (&files[ranked.block.file], ranked.block.lines.clone())).collect()
    }

    fn query<'a>(&self, lines: impl IntoIterator<Item = &'a str>) -> Query {
        let mut weights = BTreeMap::<LineId, f32>::new();
        for line in lines {
            let Some(&id) = self.line_ids.get(abbreviate(line, MAX_LINE_CHARS).trim()) else { continue };
            let factor = if is_comment(line) { COMMENT_WEIGHT } else { 1.0 };
            *weights.entry(id).or_default() += factor * self.vectors.norm(id);
        }
        Query::new(&self.vectors, &weights)
    }

    /// Returns the indices of the blocks that have the query's rarest terms.
    ///
    /// Of a term that too many have, those from the hunk's own file onwards come first.
    fn candidates(&self, query: &Query, own_file: usize) -> BTreeSet<u32> {
        let mut lists: Vec<_> = query.terms().map(|term| &self.blocks_by_term[term as usize]).collect();
        lists.sort_by_key(|blocks| blocks.len());
        let mut candidates = BTreeSet::new();
        for blocks in lists {
            let (earlier, later) =
                blocks.split_at(blocks.partition_point(|&block| self.blocks[block as usize].file < own_file));
            for &block in later.iter().chain(earlier.iter().rev()) {
                candidates.insert(block);
                if candidates.len() == MAX_CANDIDATES {
                    return candidates;
                }
            }
        }
        candidates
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
            let query = index.query(query.iter().map(String::as_str));
            let candidates = index.candidates(&query, 0);
            assert_eq!(index.blocks.len(), expected.len());
            for (number, block) in (0..).zip(&index.blocks) {
                let score = query.score(&index.vectors, &block.line_ids);
                assert_eq!(candidates.contains(&number), score > 0.0);
                let name = format!("{}:{}", files[block.file].path, block.lines.start);
                assert!((score - expected[&name]).abs() < 1e-5, "{name}: {score}, not {}", expected[&name]);
            }
        }
    }

    #[test]
    fn in_a_large_change_a_block_with_a_rare_term_is_among_the_few_that_are_scored() {
        let mut diff = String::new();
        for file in 0..3 * MAX_CANDIDATES {
            let name = if file == 2 * MAX_CANDIDATES { "rare" } else { "usual" };
            diff += &format!("--- /dev/null\n+++ b/{file:03}.go\n@@ -0,0 +1 @@\n+var a{file} = open({name})\n");
        }
        let change = precedent_diff::parse(diff.as_bytes()).unwrap();
        let analysis = analyse(Input { change, for_models: true, ..Input::default() }).unwrap();
        let files: Vec<_> = analysis.sources.iter().map(|source| ChangedFile::new(source, false)).collect();
        let index = SimilarityIndex::new(&files);
        let rare_line = format!("var a{} = open(rare)", 2 * MAX_CANDIDATES);
        let candidates = index.candidates(&index.query([rare_line.as_str()]), 0);
        assert_eq!(candidates.len(), MAX_CANDIDATES);
        let rare_path = format!("{}.go", 2 * MAX_CANDIDATES);
        assert!(candidates.iter().any(|&block| files[index.blocks[block as usize].file].path == rare_path));
    }
}
