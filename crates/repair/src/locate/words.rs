//! Splitting text into words, and scoring documents by BM25.
//!
//! Only the query's own words are counted, so no index is built.

use std::collections::HashMap;
use std::sync::LazyLock;

use precedent_text::{CamelCase, identifiers, split_identifier};
use regex::Regex;

use crate::patterns::compile;

/// BM25's parameter for how soon the repeats of a word stop counting.
const K1: f32 = 1.2;
/// BM25's parameter for how much a document's length counts against it.
const B: f32 = 0.75;
/// The least weight that each word of a problem's title gains.
const MIN_TITLE_BONUS: f32 = 2.0;
/// The least weight that the title's words gain together, as a share of the whole problem's weight.
const MIN_TITLE_SHARE: f32 = 0.3;
/// The length of the shortest stem that an ending is removed from.
const MIN_STEM_BYTES: usize = 4;

/// The parts of a report that say nothing about the bug: a template's comments, and short lines that list versions.
static BOILERPLATE: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"(?s:<!--.*?-->)|(?m:^(?:[ \t]*\S+){0,3}?[ \t=:\x22]+v?\d+\.\d\S*(?:[ \t]+\S+){0,2}[ \t\r]*$)")
});
/// Common words of prose. They are rare in code, so they would otherwise count for much.
const STOP_WORDS: &str = "a about also am an and any are as at be because been but by can could did do does for from \
    get had has have he hi how however i if in is it its just like me my no not of on or our please see seems should \
    so some than thanks that the then there these they think this to us very want was we were what when which why \
    will with would you your";

/// The index of a word among the query's distinct words.
pub(super) type WordId = u32;

/// The words to search for, with their weights.
pub(crate) struct Query {
    ids: HashMap<String, WordId>,
    weights: Vec<f32>,
}

/// A text, reduced to what BM25 needs of it for one query.
#[derive(Default)]
pub(crate) struct Document {
    /// The text's words that are also in the query, in their order.
    pub(super) matches: Vec<WordId>,
    /// The number of all the text's words.
    length: usize,
}

impl Query {
    /// Builds a query in which every word weighs as much as it occurs.
    pub(super) fn unweighted(text: &str) -> Self {
        let mut ids = HashMap::new();
        let mut weights = Vec::new();
        for_each_word(text, |word| {
            let id = *ids.entry(word.to_owned()).or_insert_with(|| {
                weights.push(0.0);
                weights.len() as WordId - 1
            });
            weights[id as usize] += 1.0;
        });
        Self { ids, weights }
    }

    /// Builds the query for a bug report.
    ///
    /// A pasted log repeats its words, so repeats count only by their logarithm. A title is chosen with care, so the
    /// words of the first line count extra. Boilerplate and stop words do not count.
    pub(crate) fn for_problem(problem: &str) -> Self {
        let (title, body) = problem.trim_start().split_once('\n').unwrap_or((problem, ""));
        let mut query = Self::unweighted(&format!("{title}\n{}", BOILERPLATE.replace_all(body, "")));
        for weight in &mut query.weights {
            *weight = 1.0 + weight.ln();
        }

        let title_words = query.document(title).matches;
        let total_weight: f32 = query.weights.iter().sum();
        let bonus = (MIN_TITLE_SHARE * total_weight / title_words.len() as f32).max(MIN_TITLE_BONUS);
        for id in title_words {
            query.weights[id as usize] += bonus;
        }
        for id in query.document(STOP_WORDS).matches {
            query.weights[id as usize] = 0.0;
        }
        query
    }

    pub(crate) fn document(&self, text: &str) -> Document {
        let mut document = Document::default();
        for_each_word(text, |word| {
            document.matches.extend(self.ids.get(word));
            document.length += 1;
        });
        document
    }

    /// Returns each document's BM25 score, scaled so that the best is 1, unless all are 0.
    pub(crate) fn scores(&self, documents: &[Document]) -> Vec<f32> {
        let word_counts: Vec<_> = documents.iter().map(Document::word_counts).collect();
        let mut document_frequencies = vec![0.0_f32; self.weights.len()];
        for &(id, _) in word_counts.iter().flatten() {
            document_frequencies[id] += 1.0;
        }
        let document_count = documents.len() as f32;
        let total_length = documents.iter().map(|document| document.length).sum::<usize>().max(1) as f32;
        let idf = |id: usize| {
            let frequency = document_frequencies[id];
            (1.0 + (document_count - frequency + 0.5) / (frequency + 0.5)).ln()
        };

        let mut scores = Vec::<f32>::new();
        for (document, counts) in documents.iter().zip(&word_counts) {
            let saturation = K1 * (1.0 - B + B * document.length as f32 * document_count / total_length);
            let terms = counts.iter().map(|&(id, count)| self.weights[id] * idf(id) * count / (count + saturation));
            scores.push(terms.sum());
        }
        let best = scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        scores.into_iter().map(|score| score / best).collect()
    }
}

impl Document {
    pub(super) fn concat(parts: &[Self]) -> Self {
        Self {
            matches: parts.iter().flat_map(|part| &part.matches).copied().collect(),
            length: parts.iter().map(|part| part.length).sum(),
        }
    }

    /// Returns the id of each matching word, with the number of times that it occurs.
    fn word_counts(&self) -> Vec<(usize, f32)> {
        let mut words = self.matches.clone();
        words.sort_unstable();
        words.chunk_by(WordId::eq).map(|repeats| (repeats[0] as usize, repeats.len() as f32)).collect()
    }
}

/// Calls `visit` with the lower-case stem of each part of each identifier, and then with a compound one as a whole.
///
/// This runs over every file of a repository, so it reuses one buffer.
fn for_each_word(text: &str, mut visit: impl FnMut(&str)) {
    let mut lowercase = String::new();
    for identifier in identifiers(text) {
        lowercase.clear();
        let mut part_count = 0;
        for part in split_identifier(identifier, CamelCase::AcronymAware) {
            let start = lowercase.len();
            if part.is_ascii() {
                lowercase.push_str(part);
                lowercase[start..].make_ascii_lowercase();
            } else {
                lowercase.extend(part.chars().flat_map(char::to_lowercase));
            }
            visit(stem(&lowercase[start..]));
            part_count += 1;
        }
        if part_count > 1 {
            visit(&lowercase);
        }
    }
}

/// Removes a common English ending. The second `s` of `class` is not one.
fn stem(word: &str) -> &str {
    if word.ends_with("ss") {
        return word;
    }
    let mut stems = ["ing", "ed", "es", "s", "e"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    stems.find(|stem| stem.len() >= MIN_STEM_BYTES).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_the_same_in_every_style() {
        for name in ["parseHTTPHeaders", "parse_http_headers", "__Parse_HTTP_headers"] {
            let mut words = Vec::new();
            for_each_word(name, |word| words.push(word.to_owned()));
            assert_eq!(words, ["pars", "http", "header", "parsehttpheaders"]);
        }
        assert_eq!(["classes", "class", "parsing", "parsed", "is"].map(stem), ["class", "class", "pars", "pars", "is"]);
    }
}
