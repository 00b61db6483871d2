//! A hunk's changed lines as a query, and the score that it gives a block.

use std::collections::BTreeMap;

use super::terms::{LineId, LineVectors, TermId};

pub(super) struct Query {
    /// The weight of each line. They add up to 1.
    line_weights: Vec<f32>,
    /// Each term of each line, with the line's index and the term's weight in it. They are sorted by term.
    entries: Vec<(TermId, usize, f32)>,
}

impl Query {
    pub(super) fn new(vectors: &LineVectors, weights: &BTreeMap<LineId, f32>) -> Self {
        let total_weight: f32 = weights.values().sum();
        let mut query = Self { line_weights: Vec::new(), entries: Vec::new() };
        for (index, (&line, weight)) in weights.iter().filter(|(_, weight)| **weight > 0.0).enumerate() {
            query.line_weights.push(weight / total_weight);
            query.entries.extend(vectors.vector(line).iter().map(|&(term, weight)| (term, index, weight)));
        }
        query.entries.sort_by_key(|&(term, ..)| term);
        query
    }

    /// Returns the distinct terms.
    pub(super) fn terms(&self) -> impl Iterator<Item = TermId> {
        self.entries.chunk_by(|left, right| left.0 == right.0).map(|entries| entries[0].0)
    }

    /// Returns the weighted mean of each query line's best cosine with one of `lines`.
    pub(super) fn score(&self, vectors: &LineVectors, lines: &[LineId]) -> f32 {
        let mut best_cosines = vec![0.0_f32; self.line_weights.len()];
        let mut cosines = best_cosines.clone();
        for &line in lines {
            cosines.fill(0.0);
            for &(term, weight) in vectors.vector(line) {
                let first = self.entries.partition_point(|entry| entry.0 < term);
                for &(_, index, query_weight) in self.entries[first..].iter().take_while(|entry| entry.0 == term) {
                    cosines[index] += weight * query_weight;
                }
            }
            for (best, &cosine) in best_cosines.iter_mut().zip(&cosines) {
                *best = best.max(cosine);
            }
        }
        best_cosines.iter().zip(&self.line_weights).map(|(cosine, weight)| cosine * weight).sum()
    }
}
