//! Describes a flat batch to attention: which rows belong to which sequence, and which keys each row attends to.

use std::ops::Range;
use std::sync::Arc;

/// The number of tokens in a page of the KV cache.
pub(crate) const PAGE_TOKENS: usize = 16;

/// The number and size of a layer's attention heads.
#[derive(Debug, Clone, Copy)]
pub(crate) struct HeadLayout {
    pub(crate) query_heads: usize,
    /// The number of key and value heads. Each serves an equal share of the query heads.
    pub(crate) kv_heads: usize,
    pub(crate) head_dim: usize,
}

/// The keys that a query attends to, and how their scores are computed.
#[derive(Clone)]
pub(crate) struct AttentionParams {
    /// The factor on the dot product of a query and a key.
    pub(crate) scale: f32,
    /// The number of earlier tokens that a query attends to.
    pub(crate) window_left: usize,
    /// The number of later tokens that a query attends to.
    pub(crate) window_right: usize,
    pub(crate) bias: Option<PositionBias>,
}

/// A relative position bias, as in T5: a term that is added to a score, by the key's distance from the query.
#[derive(Clone)]
pub(crate) struct PositionBias {
    /// A row of `2 * max_distance + 1` terms for each query head, from the earliest key to the latest.
    pub(crate) table: Arc<[f32]>,
    /// The largest distance in the table. A key that is further away gets the term of this distance.
    pub(crate) max_distance: usize,
}

/// The size and the pages of one sequence in a forward pass.
pub(crate) struct SequenceShape {
    /// The numbers of the sequence's pages. There are none if its keys are its own rows of the batch.
    pub(crate) page_table: Vec<u32>,
    /// The number of the sequence's keys, those of this pass included.
    pub(crate) kv_len: usize,
    /// The number of the sequence's rows in the batch, which must not be zero.
    pub(crate) query_len: usize,
}

/// A [`SequenceShape`] that has been given its place in a batch.
pub(super) struct SequenceSpan {
    pub(super) page_table: Vec<u32>,
    pub(super) kv_len: usize,
    /// The sequence's rows in the batch, which are its last tokens.
    pub(super) rows: Range<usize>,
}

/// The description of a batch that every backend understands.
pub(super) struct BatchLayout {
    pub(super) heads: HeadLayout,
    pub(super) params: AttentionParams,
    pub(super) spans: Vec<SequenceSpan>,
}

impl AttentionParams {
    /// Attention to every token, with unscaled scores, as T5 has it.
    pub(crate) const UNSCALED: Self =
        Self { scale: 1.0, window_left: usize::MAX, window_right: usize::MAX, bias: None };

    /// Returns attention to every token, with scores divided by the square root of the head dimension.
    pub(crate) fn scaled(heads: HeadLayout) -> Self {
        Self { scale: (heads.head_dim as f32).sqrt().recip(), ..Self::UNSCALED }
    }

    /// Hides all later tokens from a query.
    pub(crate) fn causal(self) -> Self {
        Self { window_right: 0, ..self }
    }
}

impl SequenceSpan {
    /// Returns the index of a token's key and value: in the KV cache if there are pages, and otherwise in the batch.
    pub(super) fn slot(&self, token: usize) -> u32 {
        match self.page_table.get(token / PAGE_TOKENS) {
            Some(page) => page * PAGE_TOKENS as u32 + (token % PAGE_TOKENS) as u32,
            None => (self.rows.start + token) as u32,
        }
    }

    /// Returns the position in the sequence of one of its rows in the batch.
    pub(super) fn position(&self, row: usize) -> usize {
        (self.kv_len + row).saturating_sub(self.rows.end)
    }
}
