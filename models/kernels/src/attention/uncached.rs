//! Attention without a KV cache, for encoders.

use super::layout::{AttentionParams, HeadLayout, PAGE_TOKENS, SequenceSpan};
use super::task::{AttentionTask, for_each_head};
use crate::cpu::Kernels;

impl Kernels {
    /// Computes self-attention within each sequence of a batch, and keeps no keys or values. The sequences have the
    /// given `lengths`, and their rows follow one another.
    pub fn attend(
        self,
        heads: HeadLayout,
        lengths: &[usize],
        params: AttentionParams<'_>,
        [queries, keys, values]: [&[f32]; 3],
    ) -> Vec<f32> {
        // Each task has temporary pages of its own, so all sequences can use one page table.
        let max_pages = lengths.iter().max().map_or(0, |length| length.div_ceil(PAGE_TOKENS) as u32);
        let page_table: Vec<_> = (0..max_pages).collect();
        let mut end = 0;
        let next_span = |&length: &usize| {
            end += length;
            SequenceSpan { pages: &page_table, length, rows: end - length..end }
        };
        let spans: Vec<_> = lengths.iter().map(next_span).collect();
        // SAFETY: `self` proves the features, and a task writes exactly its head of its span.
        unsafe {
            for_each_head(heads, &spans, |scratch, span, kv_head, output| {
                let mut pages = vec![0f32; span.length.div_ceil(PAGE_TOKENS) * heads.page_len()];
                heads.write_head(&mut pages, kv_head, span, [keys, values]);
                AttentionTask { heads, kv_head, span, params, head_pages: &pages, queries, output }.run(scratch);
            })
        }
    }
}
