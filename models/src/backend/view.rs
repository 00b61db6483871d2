//! What attention needs to know about a batch: whose rows are whose, and which keys each may see.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use super::padded::Padded;

/// Tokens in a page of keys and values.
pub(crate) const PAGE: usize = 16;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Heads {
    pub(crate) queries: usize,
    /// Each serves an equal share of the query heads.
    pub(crate) keys: usize,
    pub(crate) size: usize,
}

/// One sequence's part of a batch.
pub(crate) struct Span {
    /// Empty if its keys are its own rows.
    pub(crate) pages: Vec<u32>,
    /// How many keys it has.
    pub(crate) length: usize,
    /// They are its last tokens.
    pub(crate) rows: Range<usize>,
}

#[derive(Clone)]
pub(crate) struct Sight {
    /// Of a score.
    pub(crate) scale: f32,
    /// How many tokens a query sees to each side.
    pub(crate) behind: usize,
    pub(crate) ahead: usize,
    pub(crate) bias: Option<Bias>,
}

/// For each head, what is added to the score of a key from `reach` tokens behind the query to as many ahead.
#[derive(Clone)]
pub(crate) struct Bias {
    pub(crate) table: Arc<[f32]>,
    pub(crate) reach: usize,
}

/// Every layer of a pass uses the same one.
pub(crate) struct View {
    pub(super) heads: Heads,
    pub(super) sight: Sight,
    pub(super) spans: Vec<Span>,
    pub(super) padded: OnceCell<Padded>,
}

impl Sight {
    pub(crate) const ALL: Self = Self { scale: 1.0, behind: usize::MAX, ahead: usize::MAX, bias: None };

    /// With the usual scale.
    pub(crate) fn of(heads: Heads) -> Self {
        Self { scale: (heads.size as f32).sqrt().recip(), ..Self::ALL }
    }
}

impl Span {
    /// Where a token's key is, among a memory's or among the batch's.
    pub(super) fn slot(&self, token: usize) -> u32 {
        match self.pages.get(token / PAGE) {
            Some(page) => page * PAGE as u32 + (token % PAGE) as u32,
            None => (self.rows.start + token) as u32,
        }
    }

    pub(super) fn position(&self, row: usize) -> usize {
        (self.length + row).saturating_sub(self.rows.end)
    }
}

impl View {
    /// Takes each sequence's pages, its number of keys, and its number of rows, which must not be zero.
    pub(crate) fn new(heads: Heads, sight: Sight, sequences: impl Iterator<Item = (Vec<u32>, usize, usize)>) -> Self {
        let mut end = 0;
        let spans = sequences.map(|(pages, length, rows)| {
            end += rows;
            Span { pages, length, rows: end - rows..end }
        });
        Self { heads, sight, spans: spans.collect(), padded: OnceCell::new() }
    }

    pub(crate) fn of_texts(heads: Heads, sight: Sight, texts: &[&[u32]]) -> Self {
        Self::new(heads, sight, texts.iter().map(|text| (Vec::new(), text.len(), text.len())))
    }

    /// Each row's place in its sequence.
    pub(crate) fn positions(&self) -> impl Iterator<Item = u32> {
        self.spans.iter().flat_map(|span| span.rows.clone().map(|row| span.position(row) as u32))
    }
}
