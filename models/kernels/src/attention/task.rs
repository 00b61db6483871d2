//! The attention kernel. One task computes the queries of one sequence that share one key head.

use std::ops::Range;

use rayon::prelude::*;

use super::layout::{AttentionParams, HeadLayout, PAGE_TOKENS, PositionBias, SequenceSpan};
use crate::output::OutputMatrix;
use crate::panel::{Accumulators, Element, PANEL_WIDTH, TILE_ROWS, prefetch};
use crate::rowwise::unnormalized_softmax;
use crate::tiling::{split_evenly, with_row_count};

/// Calls `run` in parallel, once for each span and key head, and returns the matrix that the calls have written.
///
/// # Safety
/// `run` must write the cells of the span's rows for every query head that shares the key head.
pub(super) unsafe fn for_each_head(
    heads: HeadLayout,
    spans: &[SequenceSpan<'_>],
    run: impl Fn(&mut Vec<f32>, &SequenceSpan<'_>, usize, &OutputMatrix<'_>) + Sync,
) -> Vec<f32> {
    assert!(heads.queries.is_multiple_of(heads.keys));
    let row_count = spans.iter().fold(0, |end, span| {
        assert!(span.rows.start == end, "spans must follow one another");
        assert!(span.rows.end > end, "a span must have a row");
        span.rows.end
    });
    let fill = |output: &OutputMatrix<'_>| {
        // Tasks go head by head, so that spans which share pages find them in the processor's cache.
        (0..heads.keys * spans.len()).into_par_iter().for_each_init(Vec::new, |scratch, task| {
            run(scratch, &spans[task % spans.len()], task / spans.len(), output);
        });
    };
    // SAFETY: the spans cover the rows, and the heads cover the columns.
    unsafe { OutputMatrix::build(row_count, heads.queries * heads.size, fill) }
}

/// The queries of one span that share one key head. The task numbers them token after token.
pub(super) struct AttentionTask<'a, T> {
    pub(super) heads: HeadLayout,
    pub(super) kv_head: usize,
    pub(super) span: &'a SequenceSpan<'a>,
    pub(super) params: AttentionParams<'a>,
    /// The key head's part of every page.
    pub(super) head_pages: &'a [T],
    /// The queries of the whole batch.
    pub(super) queries: &'a [f32],
    pub(super) output: &'a OutputMatrix<'a>,
}

/// The location of one query head of one token.
#[derive(Clone, Copy)]
struct Query {
    /// The token's row in the batch.
    row: usize,
    head: usize,
    /// The token's position in its sequence.
    position: usize,
}

impl<T: Element> AttentionTask<'_, T> {
    /// Writes the attention output of each of the task's queries.
    ///
    /// # Safety
    /// No other thread may write this head of these rows.
    #[target_feature(enable = "avx2,fma,f16c")]
    pub(super) unsafe fn run(&self, scratch: &mut Vec<f32>) {
        let scratch_len = TILE_ROWS * (self.heads.size + self.span.length.next_multiple_of(PAGE_TOKENS));
        scratch.resize(scratch_len.max(scratch.len()), 0.0);
        let query_count = self.span.rows.len() * self.heads.queries / self.heads.keys;
        for tile in split_evenly(0..query_count, TILE_ROWS) {
            // SAFETY: the caller guarantees that no other thread writes these cells.
            unsafe { with_row_count!(tile.len(), attend_tile::<T>(self, tile.start, scratch)) }
        }
    }

    fn query(&self, number: usize) -> Query {
        let group_size = self.heads.queries / self.heads.keys;
        let rows = &self.span.rows;
        let row = rows.start + number / group_size;
        Query {
            row,
            head: self.kv_head * group_size + number % group_size,
            position: (self.span.length + row).saturating_sub(rows.end),
        }
    }

    /// Returns the positions of the tokens that `query` attends to.
    fn visible_tokens(&self, query: Query) -> Range<usize> {
        let last = query.position.saturating_add(self.params.ahead).min(self.span.length - 1);
        query.position.saturating_sub(self.params.behind)..last + 1
    }

    /// Returns the lines of the sequence's page at `index`: first those of its keys, and then those of its values.
    #[inline(always)]
    fn page(&self, index: usize) -> &[[T; PANEL_WIDTH]] {
        let page_len = self.heads.page_len();
        self.head_pages[self.span.pages[index] as usize * page_len..][..page_len].as_chunks().0
    }

    /// Biases, masks and exponentiates the scores of the tokens from `first_token` on, and returns their sum.
    #[target_feature(enable = "avx2,fma,f16c")]
    fn scores_to_weights(&self, query: Query, first_token: usize, scores: &mut [f32]) -> f32 {
        let visible = self.visible_tokens(query);
        if let Some(PositionBias { table, reach }) = self.params.bias {
            let head_bias = &table[query.head * (2 * reach + 1)..][..2 * reach + 1];
            for token in visible.clone() {
                scores[token - first_token] += head_bias[(token + reach).saturating_sub(query.position).min(2 * reach)];
            }
        }
        scores[..visible.start - first_token].fill(f32::NEG_INFINITY);
        scores[visible.end - first_token..].fill(f32::NEG_INFINITY);
        unnormalized_softmax(scores)
    }
}

/// Writes the attention output of the `R` queries from `first_query` on.
///
/// # Safety
/// No other thread may write the task's head of its rows.
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn attend_tile<const R: usize, T: Element>(
    task: &AttentionTask<'_, T>,
    first_query: usize,
    scratch: &mut [f32],
) {
    let head_dim = task.heads.size;
    let queries: [Query; R] = std::array::from_fn(|index| task.query(first_query + index));
    let end = task.visible_tokens(queries[R - 1]).end;
    let pages = task.visible_tokens(queries[0]).start / PAGE_TOKENS..end.div_ceil(PAGE_TOKENS);
    let (scaled_queries, scores) = scratch.split_at_mut(R * head_dim);
    let stride = pages.len() * PAGE_TOKENS;
    for (scaled, query) in scaled_queries.chunks_mut(head_dim).zip(queries) {
        let values = &task.queries[(query.row * task.heads.queries + query.head) * head_dim..][..head_dim];
        scaled.iter_mut().zip(values).for_each(|(scaled, value)| *scaled = value * task.params.scale);
    }

    // The scores are the products of the queries and the keys.
    for (index, page) in pages.clone().enumerate() {
        if first_query == 0 && page + 1 < pages.end {
            let next = task.page(page + 1);
            prefetch(next.as_ptr(), size_of_val(next));
        }
        let mut sums = Accumulators::<R>::new([0.0; PANEL_WIDTH]);
        sums.add_product(scaled_queries, head_dim, &task.page(page)[..head_dim]);
        for row in 0..R {
            scores[row * stride + index * PAGE_TOKENS..][..PAGE_TOKENS].copy_from_slice(&sums.row(row));
        }
    }

    // The softmax's division is left until the values have been summed.
    let mut normalizers = [0.0; R];
    for (row, scores) in scores.chunks_mut(stride).take(R).enumerate() {
        normalizers[row] = task.scores_to_weights(queries[row], pages.start * PAGE_TOKENS, scores).recip();
    }

    // The outputs are the products of the weights and the values.
    for column in (0..head_dim).step_by(PANEL_WIDTH) {
        let mut sums = Accumulators::<R>::new([0.0; PANEL_WIDTH]);
        for (index, page) in pages.clone().enumerate() {
            // The rest of the last page is stale, and may hold NaN.
            let panel = &task.page(page)[head_dim + column..][..PAGE_TOKENS.min(end - page * PAGE_TOKENS)];
            sums.add_product(&scores[index * PAGE_TOKENS..], stride, panel);
        }
        for (row, query) in queries.into_iter().enumerate() {
            let mut mean = sums.row(row);
            mean.iter_mut().for_each(|sum| *sum *= normalizers[row]);
            let count = PANEL_WIDTH.min(head_dim - column);
            // SAFETY: the caller guarantees that no other thread writes these cells.
            unsafe { task.output.write(query.row, query.head * head_dim + column, mean, count) };
        }
    }
}
