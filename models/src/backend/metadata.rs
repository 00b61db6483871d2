//! The description of a batch that a network passes to each layer's attention.

use std::cell::OnceCell;

use candle_core::{Device, Result};

use super::layout::{AttentionParams, BatchLayout, HeadLayout, SequenceShape, SequenceSpan};
use super::padded::{PaddedBatch, get_or_try_init};

/// The layout of one batch. Every layer of a forward pass uses the same value, so its masks are built only once.
pub(crate) struct AttentionMetadata {
    pub(super) layout: BatchLayout,
    padded: OnceCell<PaddedBatch>,
}

impl AttentionMetadata {
    /// Describes a batch in which the rows of `sequences` follow one another.
    pub(crate) fn new(
        heads: HeadLayout,
        params: AttentionParams,
        sequences: impl IntoIterator<Item = SequenceShape>,
    ) -> Self {
        let mut spans = Vec::new();
        let mut start = 0;
        for SequenceShape { page_table, kv_len, query_len } in sequences {
            spans.push(SequenceSpan { page_table, kv_len, rows: start..start + query_len });
            start += query_len;
        }
        Self { layout: BatchLayout { heads, params, spans }, padded: OnceCell::new() }
    }

    /// Describes a batch of whole texts that attend to themselves without a KV cache.
    pub(crate) fn uncached(heads: HeadLayout, params: AttentionParams, texts: &[&[u32]]) -> Self {
        let shape = |text: &&[u32]| SequenceShape { page_table: Vec::new(), kv_len: text.len(), query_len: text.len() };
        Self::new(heads, params, texts.iter().map(shape))
    }

    /// Returns each row's position in its sequence.
    pub(crate) fn positions(&self) -> impl Iterator<Item = u32> {
        self.layout.spans.iter().flat_map(|span| span.rows.clone().map(|row| span.position(row) as u32))
    }

    /// Returns the indices and masks that the candle backend needs, and builds them on first use.
    pub(super) fn padded(&self, device: &Device) -> Result<&PaddedBatch> {
        get_or_try_init(&self.padded, || PaddedBatch::new(&self.layout, device))
    }
}
