//! Lines as TF-IDF vectors.
//!
//! A line's terms are the 1-, 2- and 3-grams of its words, with identifiers split at underscores and camel case.
//! Frequencies are counted over all lines of the changed files. Each occurrence of a line with a word is one document.

use std::collections::HashMap;

use precedent_text::{CamelCase, identifiers, split_identifier};

const MAX_GRAM_WORDS: usize = 3;

/// The index of a distinct line.
pub(super) type LineId = u32;
type WordId = u32;
pub(super) type TermId = u32;

/// The prefix of a 1-gram, which extends no shorter term.
const EMPTY_TERM: TermId = TermId::MAX;

pub(super) struct DistinctLine<'a> {
    pub(super) text: &'a str,
    pub(super) occurrences: u32,
}

pub(super) struct LineVectors {
    /// Each line's terms with their weights, scaled to unit length.
    vectors: Vec<Vec<(TermId, f32)>>,
    /// The length of each line's vector before it was scaled.
    norms: Vec<f32>,
    /// The number of distinct terms.
    pub(super) term_count: usize,
}

impl LineVectors {
    pub(super) fn new(lines: &[DistinctLine<'_>]) -> Self {
        let mut vocabulary = Vocabulary::default();
        let mut vectors: Vec<_> = lines.iter().map(|line| vocabulary.count_terms(line.text)).collect();
        let idf = inverse_document_frequencies(lines, &vectors, vocabulary.terms.len());

        let mut norms = Vec::new();
        for vector in &mut vectors {
            for (term, weight) in vector.iter_mut() {
                *weight *= idf[*term as usize];
            }
            let norm = vector.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
            for (_, weight) in vector {
                *weight /= norm;
            }
            norms.push(norm);
        }
        Self { vectors, norms, term_count: idf.len() }
    }

    /// Returns the length of a line's unscaled vector. Lines with many rare terms have long ones.
    pub(super) fn norm(&self, line: LineId) -> f32 {
        self.norms[line as usize]
    }

    /// Returns a line's terms with their weights, at unit length.
    pub(super) fn vector(&self, line: LineId) -> &[(TermId, f32)] {
        &self.vectors[line as usize]
    }
}

/// The ids of the words and terms that have been seen.
#[derive(Default)]
struct Vocabulary {
    words: HashMap<String, WordId>,
    /// The id of each term, by the term that it extends and its last word.
    terms: HashMap<(TermId, WordId), TermId>,
}

impl Vocabulary {
    /// Returns each term of `line` with the number of times that it occurs there.
    fn count_terms(&mut self, line: &str) -> Vec<(TermId, f32)> {
        let words: Vec<_> = lowercase_words(line).map(|word| self.word_id(word)).collect();
        let mut terms = Vec::new();
        for start in 0..words.len() {
            let mut term = EMPTY_TERM;
            for &word in words[start..].iter().take(MAX_GRAM_WORDS) {
                term = self.term_id(term, word);
                terms.push(term);
            }
        }
        terms.sort_unstable();
        terms.chunk_by(TermId::eq).map(|repeats| (repeats[0], repeats.len() as f32)).collect()
    }

    fn word_id(&mut self, word: String) -> WordId {
        let next_id = self.words.len() as WordId;
        *self.words.entry(word).or_insert(next_id)
    }

    fn term_id(&mut self, prefix: TermId, last_word: WordId) -> TermId {
        let next_id = self.terms.len() as TermId;
        *self.terms.entry((prefix, last_word)).or_insert(next_id)
    }
}

/// Returns the smoothed inverse document frequency of each term.
fn inverse_document_frequencies(
    lines: &[DistinctLine<'_>],
    term_counts: &[Vec<(TermId, f32)>],
    vocabulary_size: usize,
) -> Vec<f32> {
    let mut documents = 0;
    let mut frequencies = vec![0; vocabulary_size];
    for (line, counts) in lines.iter().zip(term_counts).filter(|(_, counts)| !counts.is_empty()) {
        documents += line.occurrences;
        for &(term, _) in counts {
            frequencies[term as usize] += line.occurrences;
        }
    }
    frequencies.into_iter().map(|frequency| ((1 + documents) as f32 / (1 + frequency) as f32).ln() + 1.0).collect()
}

fn lowercase_words(line: &str) -> impl Iterator<Item = String> {
    let words = identifiers(line).flat_map(|identifier| split_identifier(identifier, CamelCase::AcronymAware));
    words.map(str::to_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_are_split_at_underscores_and_camel_case() {
        let words: Vec<_> = lowercase_words("c.EventsV1beta1().parseHTTPHeader(MAX_SIZE, größeÄnderung)").collect();
        assert_eq!(words.join(" "), "c events v1beta1 parse http header max size größe änderung");
    }
}
