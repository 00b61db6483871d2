//! Replacing known secrets wherever they appear.

use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use precedent_domain::REDACTED;

use super::redacted::Redacted;

/// A search for the secrets of one request.
///
/// There is no way to make one but to have the request's text screened, which also applies the repository's ignore list.
#[derive(Debug)]
pub struct Redactor {
    /// The search, or `None` if there are too many secrets to search for. Every line is then taken for one.
    searcher: Option<AhoCorasick>,
    /// The length of each needle's prefix: the bytes that only lead up to the secret, and so stay.
    prefix_lengths: Vec<usize>,
}

impl Redactor {
    /// Takes each text to search for, with the length of its prefix.
    pub(super) fn new(needles: BTreeMap<Vec<u8>, usize>) -> Self {
        let searcher = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(needles.keys())
            .expect("a request has fewer bytes than an automaton can have states");
        Self { searcher: Some(searcher), prefix_lengths: needles.into_values().collect() }
    }

    pub(super) fn for_all_text() -> Self {
        Self { searcher: None, prefix_lengths: Vec::new() }
    }

    /// Makes text that was put together from the screened request fit for a model. Its secrets are replaced once more,
    /// because it may also quote past comments.
    pub fn seal(&self, mut text: String) -> Redacted {
        self.redact(&mut text);
        Redacted(text)
    }

    /// Whether there were so many secrets that all text is replaced.
    pub(crate) fn hides_everything(&self) -> bool {
        self.searcher.is_none()
    }

    pub(crate) fn secret_count(&self) -> usize {
        self.prefix_lengths.len()
    }

    /// Replaces each secret in `text` with [`REDACTED`]. No line is added or lost.
    pub(crate) fn redact(&self, text: &mut String) {
        let secrets = self.find(text);
        if secrets.is_empty() {
            return;
        }
        let mut redacted = String::new();
        let mut copied_to = 0;
        for secret in secrets {
            redacted.extend([&text[copied_to..secret.start], REDACTED]);
            copied_to = secret.end;
        }
        *text = redacted + &text[copied_to..];
    }

    /// Returns the ranges of the secrets, in order. Secrets that touch are one, and one may stand in another's prefix.
    pub(crate) fn find(&self, text: &str) -> Vec<Range<usize>> {
        let Some(searcher) = &self.searcher else { return lines_with_text(text) };
        let mut secrets = Vec::<Range<usize>>::new();
        // Matches come in the order of their ends.
        for found in searcher.find_overlapping_iter(text) {
            let mut start = text.floor_char_boundary(found.start() + self.prefix_lengths[found.pattern()]);
            while let Some(touched) = secrets.pop_if(|earlier| earlier.end >= start) {
                start = start.min(touched.start);
            }
            secrets.push(start..text.ceil_char_boundary(found.end()));
        }
        secrets
    }
}

fn lines_with_text(text: &str) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut start = 0;
    for line in text.split('\n') {
        if !line.trim().is_empty() {
            lines.push(start..start + line.len());
        }
        start += line.len() + 1;
    }
    lines
}
