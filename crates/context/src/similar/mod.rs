//! The blocks of the changed files that are most like a hunk's changed lines.

mod partition;
mod terms;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::OnceLock;

use precedent_review::{Excerpt, MAX_LINE_CHARS};
use precedent_text::abbreviate;
use rayon::prelude::*;
use terms::Vectors;

use crate::Shown;
use crate::file::File;

const BEST_BLOCKS: usize = 5;
const COMMON_LINES: usize = 128;
/// How much a comment counts beside a line of code.
const COMMENT_WEIGHT: f32 = 0.3;

/// Every line of the change's files is counted once, for all hunks.
pub(crate) struct Index {
    blocks: Vec<Block>,
    /// The number of each distinct line.
    numbers: HashMap<String, u32>,
    vectors: Vectors,
    /// [`Self::nearest`] of the lines that occur most, which many hunks ask about.
    common: HashMap<u32, OnceLock<Vec<f32>>>,
}

struct Block {
    file: usize,
    lines: Range<u32>,
    /// The numbers of its distinct lines.
    content: Vec<u32>,
}

impl Index {
    pub(crate) fn new(files: &[File]) -> Self {
        let (mut numbers, mut distinct, mut blocks) = (HashMap::<&str, u32>::new(), Vec::new(), Vec::new());
        let partitions: Vec<_> = files.par_iter().map(partition::blocks).collect();
        for (index, (file, partition)) in files.iter().zip(partitions).enumerate() {
            let rows = file.rows.iter().map(|row| {
                let number = *numbers.entry(row.text.trim()).or_insert_with(|| {
                    distinct.push((row.text.trim(), 0));
                    distinct.len() as u32 - 1
                });
                distinct[number as usize].1 += 1;
                number
            });
            let rows: Vec<_> = rows.collect();
            for lines in partition {
                let mut content: Vec<_> =
                    file.indices(&lines).filter(|&at| file.rows[at].marker != '-').map(|at| rows[at]).collect();
                content.sort_unstable();
                content.dedup();
                blocks.push(Block { file: index, lines, content });
            }
        }
        let numbers = numbers.into_iter().map(|(line, number)| (line.to_owned(), number)).collect();
        let mut by_frequency: Vec<_> = (0..distinct.len() as u32).collect();
        by_frequency.sort_by_key(|&number| std::cmp::Reverse(distinct[number as usize].1));
        let common = by_frequency.into_iter().take(COMMON_LINES).map(|number| (number, OnceLock::new())).collect();
        Self { blocks, numbers, common, vectors: Vectors::new(&distinct) }
    }

    /// The best that are not shown already. Of equals, the one whose path is most like the excerpt's comes first.
    pub(crate) fn best<'a>(
        &self,
        files: &'a [File],
        excerpt: &Excerpt,
        shown: &Shown<'_>,
    ) -> Vec<(&'a File, Range<u32>)> {
        let changed = |marker| {
            excerpt.hunk.lines().filter(move |line| line.place.marker() == marker && !line.text.trim().is_empty())
        };
        let marker = if changed('+').next().is_some() { '+' } else { '-' };
        let scores = self.scores(changed(marker).map(|line| line.code()));
        let (mut best, mut distances) = (Vec::<(f32, usize, &Block)>::new(), vec![None; files.len()]);
        for (score, block) in scores.into_iter().zip(&self.blocks) {
            if score <= 0.0 || best.get(BEST_BLOCKS - 1).is_some_and(|last| score < last.0) {
                continue;
            }
            let path = &files[block.file].path;
            let distance = *distances[block.file].get_or_insert_with(|| crate::path_distance(path, &excerpt.path));
            let rank = best.partition_point(|known| known.0 > score || (known.0 == score && known.1 <= distance));
            if rank < BEST_BLOCKS && !shown.overlaps(path, &block.lines) {
                best.insert(rank, (score, distance, block));
                best.truncate(BEST_BLOCKS);
            }
        }
        best.into_iter().map(|(.., block)| (&files[block.file], block.lines.clone())).collect()
    }

    /// For each block, the weighted mean over `targets` of the cosine with the block's nearest line.
    fn scores<'a>(&self, targets: impl Iterator<Item = &'a str>) -> Vec<f32> {
        let mut weights = BTreeMap::<u32, f32>::new();
        for line in targets {
            let Some(&number) = self.numbers.get(abbreviate(line, MAX_LINE_CHARS).trim()) else { continue };
            let share = if is_comment(line) { COMMENT_WEIGHT } else { 1.0 };
            *weights.entry(number).or_default() += share * self.vectors.norms[number as usize];
        }
        let (total, mut scores) = (weights.values().sum::<f32>(), vec![0.0; self.blocks.len()]);
        for (number, weight) in weights.into_iter().filter(|(_, weight)| *weight > 0.0) {
            let nearest = match self.common.get(&number) {
                Some(known) => known.get_or_init(|| self.nearest(number)),
                None => &self.nearest(number),
            };
            scores.iter_mut().zip(nearest).for_each(|(score, cosine)| *score += weight / total * cosine);
        }
        scores
    }

    /// For each block, the cosine of one line with the block's nearest.
    fn nearest(&self, line: u32) -> Vec<f32> {
        let cosines = self.vectors.cosines(line);
        // The bits of positive numbers are in the numbers' order, and compare faster.
        let nearest = |block: &Block| block.content.iter().map(|&other| cosines[other as usize].to_bits()).max();
        self.blocks.iter().map(|block| f32::from_bits(nearest(block).unwrap_or(0))).collect()
    }
}

fn is_comment(line: &str) -> bool {
    ["//", "/*", "* ", "# ", "-- ", "<!--"].iter().any(|start| line.trim_start().starts_with(start))
}

#[cfg(test)]
mod tests {
    use precedent_analysis::{Input, analyse};

    use super::*;

    /// `reference/scores.py` computes them with scikit-learn.
    #[test]
    fn the_scores_are_those_of_an_independent_computation() {
        let change = precedent_diff::parse(include_bytes!("../../reference/change.diff")).unwrap();
        let analysis = analyse(Input { change, for_models: true, ..Input::default() }).unwrap();
        let files: Vec<_> = analysis.sources.iter().map(|source| File::new(source, false)).collect();
        let index = Index::new(&files);
        let expected: Vec<(Vec<String>, BTreeMap<String, f32>)> =
            serde_json::from_str(include_str!("../../reference/scores.json")).unwrap();
        assert_eq!(expected.len(), analysis.excerpts.len());
        for (targets, expected) in expected {
            let scores = index.scores(targets.iter().map(String::as_str));
            assert_eq!(scores.len(), expected.len());
            for (score, block) in scores.into_iter().zip(&index.blocks) {
                let name = format!("{}:{}", files[block.file].path, block.lines.start);
                assert!((score - expected[&name]).abs() < 1e-5, "{name}: {score}, not {}", expected[&name]);
            }
        }
    }
}
