//! Turning the hits of each query into [`LspResults`], within a bound on their size.

use std::collections::HashMap;

use super::checkout::{Checkout, Hit};
use super::plan::Query;
use super::results::{Lookup, LspResults, MAX_HITS, Passage};
use crate::paths::path_distance;

/// The size of all passages together at which no more are added.
const MAX_TOTAL_PASSAGE_BYTES: usize = 8 << 20;

pub(super) struct ResultCollector {
    pub(super) checkout: Checkout,
    pub(super) results: LspResults,
    passage_indices: HashMap<Passage, usize>,
    passage_bytes: usize,
    /// The index of each lookup. A key has no `places`, so that one answer is stored once for all its positions.
    lookup_indices: HashMap<Lookup, usize>,
}

impl ResultCollector {
    pub(super) fn new(checkout: Checkout) -> Self {
        Self {
            checkout,
            results: LspResults::default(),
            passage_indices: HashMap::new(),
            passage_bytes: 0,
            lookup_indices: HashMap::new(),
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.passage_bytes > MAX_TOTAL_PASSAGE_BYTES
    }

    /// Records the answer to `query`, which was asked about the changed file at `path`.
    pub(super) fn record(&mut self, path: &str, query: &Query, hits: Vec<Hit>) {
        let hits: Vec<_> = nearest_hits(path, hits)
            .iter()
            .filter_map(|hit| Some((self.passage_index(hit)?, hit.row as u32 + 1)))
            .collect();
        if hits.is_empty() {
            return;
        }
        let lookup =
            Lookup { path: path.to_owned(), places: Vec::new(), kind: query.kind, symbol: query.symbol.clone(), hits };
        let lookups = &mut self.results.lookups;
        let index = *self.lookup_indices.entry(lookup).or_insert_with_key(|lookup| {
            lookups.push(lookup.clone());
            lookups.len() - 1
        });
        lookups[index].places.push((query.row as u32 + 1, query.column as u32 + 1));
    }

    /// Returns the index of the passage around `hit`, and adds the passage if it is new.
    fn passage_index(&mut self, hit: &Hit) -> Option<usize> {
        if self.is_full() {
            return None;
        }
        let passage = self.checkout.passage(hit)?;
        let index = self.passage_indices.entry(passage).or_insert_with_key(|passage| {
            self.passage_bytes += passage.text.len();
            self.results.passages.push(passage.clone());
            self.results.passages.len() - 1
        });
        Some(*index)
    }
}

/// Returns up to [`MAX_HITS`] distinct hits, starting with the files whose paths are nearest to `path`.
fn nearest_hits(path: &str, mut hits: Vec<Hit>) -> Vec<Hit> {
    let mut distances = HashMap::new();
    hits.sort_by_cached_key(|hit| {
        let distance = *distances.entry(hit.path.clone()).or_insert_with(|| path_distance(&hit.path, path));
        (distance, hit.path.clone(), hit.row)
    });
    hits.dedup();
    hits.truncate(MAX_HITS);
    hits
}
