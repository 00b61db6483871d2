//! Describes a batch to the attention kernel, and lays out keys and values in pages.

use std::ops::Range;

use crate::panel::{Element, PANEL_WIDTH};

/// The number of tokens in a page of the KV cache. One head's keys in a page form one panel of a matrix product, and
/// so do each sixteen columns of its values.
pub const PAGE_TOKENS: usize = PANEL_WIDTH;

/// The number and size of a layer's attention heads.
#[derive(Debug, Clone, Copy)]
pub struct HeadLayout {
    /// The number of query heads.
    pub queries: usize,
    /// The number of key and value heads. Each serves an equal share of the query heads.
    pub keys: usize,
    /// The dimension of one head.
    pub size: usize,
}

/// One sequence's part of a batch.
#[derive(Debug, Clone)]
pub struct SequenceSpan<'a> {
    /// The sequence's page table: the numbers of its pages, in the order of its tokens.
    pub pages: &'a [u32],
    /// The number of tokens that the pages hold, those of this batch included.
    pub length: usize,
    /// The sequence's rows in the batch, which are its last tokens.
    pub rows: Range<usize>,
}

/// The keys that a query attends to, and how their scores are computed.
#[derive(Debug, Clone, Copy)]
pub struct AttentionParams<'a> {
    /// The factor on the dot product of a query and a key.
    pub scale: f32,
    /// The number of earlier tokens that a query attends to.
    pub behind: usize,
    /// The number of later tokens that a query attends to. Zero makes the attention causal.
    pub ahead: usize,
    pub bias: Option<PositionBias<'a>>,
}

/// A relative position bias, as in T5: a term that is added to a score, by the key's distance from the query.
#[derive(Debug, Clone, Copy)]
pub struct PositionBias<'a> {
    /// A row of `2 * reach + 1` terms for each query head, from the earliest key to the latest.
    pub table: &'a [f32],
    /// The largest distance in the table. A key that is further away gets the term of this distance.
    pub reach: usize,
}

impl HeadLayout {
    /// Returns the number of elements in one page of one head: its keys, and then its values in whole panels.
    pub(super) fn page_len(self) -> usize {
        PAGE_TOKENS * (self.size + self.size.next_multiple_of(PANEL_WIDTH))
    }

    /// Copies one head of the span's rows of `keys` and `values` into that head's pages.
    #[target_feature(enable = "avx2,fma,f16c")]
    pub(super) fn write_head<T: Element>(
        self,
        head_pages: &mut [T],
        head: usize,
        span: &SequenceSpan<'_>,
        [keys, values]: [&[f32]; 2],
    ) {
        for (row, token) in span.rows.clone().zip(span.length - span.rows.len()..) {
            let page_number = span.pages[token / PAGE_TOKENS] as usize;
            let page = &mut head_pages[page_number * self.page_len()..][..self.page_len()];
            let (key_lines, value_lines) = page.as_chunks_mut::<PANEL_WIDTH>().0.split_at_mut(self.size);
            let slot = token % PAGE_TOKENS;
            let source = (row * self.keys + head) * self.size..(row * self.keys + head + 1) * self.size;
            key_lines.iter_mut().zip(&keys[source.clone()]).for_each(|(line, key)| line[slot] = T::from_f32(*key));
            for (panel, values) in value_lines.chunks_mut(PAGE_TOKENS).zip(values[source].chunks(PANEL_WIDTH)) {
                panel[slot].iter_mut().zip(values).for_each(|(cell, value)| *cell = T::from_f32(*value));
            }
        }
    }
}
