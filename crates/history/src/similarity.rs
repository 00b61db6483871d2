//! How alike two topics are.

use precedent_domain::{Terms, Topic};

/// The share of the words in a similarity. The code's vector and its terms halve the rest. `docs/benchmarks.md` has the evidence.
const WORDS: f32 = 2.0 / 3.0;

/// A topic, as one embedding model sees it. The vectors are of unit length.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TopicEmbedding {
    pub words: Vec<f32>,
    pub code: Vec<f32>,
    pub terms: Terms,
}

/// Turns one model's cosines into similarities, of which 0 is unrelated and 1 is the same.
///
/// Unrelated texts have a cosine near 0 with some models and near 0.8 with others. This lets one floor suit them all.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SimilarityScale {
    unrelated: f32,
}

impl TopicEmbedding {
    /// `vector` embeds each of the topic's texts.
    pub fn new(topic: &Topic, vector: impl Fn(&str) -> Vec<f32>) -> Self {
        Self { words: vector(&topic.words), code: vector(&topic.code), terms: Terms::from_code(&topic.code) }
    }
}

impl SimilarityScale {
    /// Comments and lines of code that have nothing to do with each other.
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

    /// From the model's vectors of [`Self::PROBES`].
    pub fn new(probes: &[Vec<f32>]) -> Self {
        let pairs = probes.iter().enumerate().flat_map(|(at, a)| probes[..at].iter().map(|b| cosine(a, b)));
        let cosines: Vec<_> = pairs.collect();
        Self { unrelated: (cosines.iter().sum::<f32>() / cosines.len().max(1) as f32).clamp(0.0, 0.99) }
    }

    /// Of the words alone.
    pub fn text_similarity(self, a: &TopicEmbedding, b: &TopicEmbedding) -> f32 {
        self.scaled(&a.words, &b.words)
    }

    pub fn similarity(self, a: &TopicEmbedding, b: &TopicEmbedding) -> f32 {
        let code = (self.scaled(&a.code, &b.code) + a.terms.overlap(&b.terms)) / 2.0;
        WORDS * self.text_similarity(a, b) + (1.0 - WORDS) * code
    }

    /// That of the one of `queries` which is most like `past`.
    pub fn max_similarity(self, queries: &[TopicEmbedding], past: &TopicEmbedding) -> f32 {
        queries.iter().map(|query| self.similarity(query, past)).fold(0.0, f32::max)
    }

    fn scaled(self, a: &[f32], b: &[f32]) -> f32 {
        ((cosine(a, b) - self.unrelated) / (1.0 - self.unrelated)).clamp(0.0, 1.0)
    }
}

/// Of two vectors of unit length.
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    // Separate sums let the compiler use vector instructions.
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        (0..16).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One of several vectors that have the cosine `shared` with each other.
    fn vector(own: usize, shared: f32) -> Vec<f32> {
        let mut vector = vec![0.0; 20];
        (vector[own], vector[19]) = ((1.0 - shared).sqrt(), shared.sqrt());
        vector
    }

    #[test]
    fn a_similarity_is_the_same_for_a_model_that_finds_everything_alike() {
        for shared in [0.0, 0.8] {
            let scale = SimilarityScale::new(&[0, 1, 2].map(|own| vector(own, shared)));
            let of = |words, code, terms| TopicEmbedding {
                words: vector(words, shared),
                code: vector(code, shared),
                terms: Terms::from_code(terms),
            };
            let percent = |other| (100.0 * scale.similarity(&of(3, 4, "a"), &other)).round();
            assert_eq!(
                [of(3, 4, "a"), of(3, 5, "b"), of(5, 4, "b"), of(5, 6, "b")].map(percent),
                [100.0, 67.0, 17.0, 0.0]
            );
        }
    }
}
