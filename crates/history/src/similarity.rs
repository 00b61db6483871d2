//! How alike two topics are.
//!
//! ```text
//! similarity = ⅔ × cosine of the words + ⅙ × cosine of the code + ⅙ × overlap of the terms
//! ```
//!
//! Each cosine is first scaled so that unrelated texts get 0 with any embedding model.

use precedent_domain::{Terms, Topic};

/// The weight of the words in a similarity. The code's vector and its terms share the rest equally.
///
/// `docs/benchmarks.md` has the evidence.
const WORDS_WEIGHT: f32 = 2.0 / 3.0;
/// The highest cosine that is taken for unrelated texts. It keeps the scaling from dividing by zero.
const MAX_BASELINE_COSINE: f32 = 0.99;
/// The number of partial sums in a dot product. Separate sums let the compiler use vector instructions.
const LANES: usize = 16;

/// A [`Topic`] as one embedding model sees it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TopicEmbedding {
    /// The unit vector of the topic's words.
    pub words: Vec<f32>,
    /// The unit vector of the topic's code.
    pub code: Vec<f32>,
    /// The terms of the topic's code.
    pub terms: Terms,
}

/// Turns one model's cosines into similarities, of which 0 is unrelated and 1 is the same.
///
/// Unrelated texts have a cosine near 0 with some models, and near 0.8 with others. Scaling lets one floor suit them all.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SimilarityScale {
    /// The mean cosine of unrelated texts.
    unrelated: f32,
}

impl TopicEmbedding {
    /// Embeds `topic`. `embed` returns the unit vector of each of its [texts](Topic::texts).
    pub fn new(topic: &Topic, embed: impl Fn(&str) -> Vec<f32>) -> Self {
        Self { words: embed(&topic.words), code: embed(&topic.code), terms: Terms::from_code(&topic.code) }
    }
}

impl SimilarityScale {
    /// Comments and lines of code that have nothing to do with each other, for calibrating a scale.
    pub const PROBES: [&str; 12] = [
        "This lock is held across a network call.",
        "Please spell the product's name with a capital.",
        "Could the test cover an empty list too?",
        "The migration needs an index on that column.",
        "I would round the price only once, at the end.",
        "Why was the licence header removed?",
        "for (int row = 0; row < height; row++) {",
        "import { useState } from 'react';",
        "return fmt.Errorf(\"parse date: %w\", err)",
        "self.logger.debug('cache warmed')",
        "RUN apt-get install -y curl",
        "let total: u64 = sizes.iter().sum();",
    ];

    /// Calibrates a scale from a model's vectors of [`Self::PROBES`].
    pub fn new(probes: &[Vec<f32>]) -> Self {
        let mut cosines = Vec::new();
        for (index, probe) in probes.iter().enumerate() {
            cosines.extend(probes[..index].iter().map(|earlier| cosine(probe, earlier)));
        }
        Self::from_unrelated_cosine(cosines.iter().sum::<f32>() / cosines.len().max(1) as f32)
    }

    /// Restores the scale that has this [`Self::unrelated_cosine`].
    pub fn from_unrelated_cosine(cosine: f32) -> Self {
        Self { unrelated: cosine.clamp(0.0, MAX_BASELINE_COSINE) }
    }

    /// Returns the mean cosine of unrelated texts, which is all that there is to a scale.
    pub fn unrelated_cosine(self) -> f32 {
        self.unrelated
    }

    /// Returns the similarity of the words alone. A precedent needs it to support a finding, since similar code is no
    /// evidence.
    pub fn text_similarity(self, a: &TopicEmbedding, b: &TopicEmbedding) -> f32 {
        self.scaled_cosine(&a.words, &b.words)
    }

    /// Returns the similarity of the words and the code together.
    pub fn similarity(self, a: &TopicEmbedding, b: &TopicEmbedding) -> f32 {
        let code_similarity = (self.scaled_cosine(&a.code, &b.code) + a.terms.overlap(&b.terms)) / 2.0;
        WORDS_WEIGHT * self.text_similarity(a, b) + (1.0 - WORDS_WEIGHT) * code_similarity
    }

    /// Returns the highest similarity of any of `queries` to `past`, or 0 if there are none.
    pub fn max_similarity(self, queries: &[TopicEmbedding], past: &TopicEmbedding) -> f32 {
        queries.iter().map(|query| self.similarity(query, past)).fold(0.0, f32::max)
    }

    /// Whether the words of any of `queries` have at least the similarity `floor` to those of `past`.
    pub fn says_the_same(self, queries: &[TopicEmbedding], past: &TopicEmbedding, floor: f64) -> bool {
        queries.iter().any(|query| f64::from(self.text_similarity(query, past)) >= floor)
    }

    fn scaled_cosine(self, a: &[f32], b: &[f32]) -> f32 {
        ((cosine(a, b) - self.unrelated) / (1.0 - self.unrelated)).clamp(0.0, 1.0)
    }
}

/// Returns the cosine of two unit vectors, which is their dot product.
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let (a_chunks, a_rest) = a.as_chunks::<LANES>();
    let (b_chunks, b_rest) = b.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b);
    sums.into_iter().chain(rest).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the unit vector along `axis`, tilted so that any two such vectors have the cosine `shared`.
    fn vector(axis: usize, shared: f32) -> Vec<f32> {
        let mut vector = vec![0.0; 20];
        vector[axis] = (1.0 - shared).sqrt();
        vector[19] = shared.sqrt();
        vector
    }

    #[test]
    fn a_similarity_is_the_same_for_a_model_that_finds_everything_alike() {
        for shared in [0.0, 0.8] {
            let scale = SimilarityScale::new(&[0, 1, 2].map(|axis| vector(axis, shared)));
            let embedding = |words_axis, code_axis, terms| TopicEmbedding {
                words: vector(words_axis, shared),
                code: vector(code_axis, shared),
                terms: Terms::from_code(terms),
            };
            let percent = |other| (100.0 * scale.similarity(&embedding(3, 4, "a"), &other)).round();
            assert_eq!(percent(embedding(3, 4, "a")), 100.0);
            assert_eq!(percent(embedding(3, 5, "b")), 67.0, "only the words agree");
            assert_eq!(percent(embedding(5, 4, "b")), 17.0, "only the vectors of the code agree");
            assert_eq!(percent(embedding(5, 6, "b")), 0.0);
        }
    }
}
