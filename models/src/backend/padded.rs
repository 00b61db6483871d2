//! Attention for the candle backend, as a few large matrix products. Sequences of similar sizes are padded to one
//! size and computed together, so that a GPU gets few kernel launches.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Range;

use candle_core::{DType, Device, Result, Tensor};

use super::layout::{BatchLayout, HeadLayout, PositionBias, SequenceSpan};

/// The term that is added to the score of a masked key.
const MASKED_SCORE: f64 = -1e30;
/// The most scores and gathered key elements in one group. They bound its memory, at about ten bytes each.
const MAX_GROUP_VALUES: usize = 1 << 26;
/// The amount of padding that costs less than another round of kernel launches.
const FREE_PADDING_VALUES: usize = 1 << 20;

/// A batch's indices and masks, on the device.
pub(super) struct PaddedBatch {
    groups: Vec<PaddedGroup>,
    /// The index of each row of the batch among the padded rows of all groups.
    unpad_indices: Tensor,
    slot_mapping: OnceCell<Tensor>,
}

/// Chunks that are padded to one size, and computed in one product.
struct PaddedGroup {
    shape: GroupShape,
    /// The batch's row for each padded row.
    query_rows: Tensor,
    /// The slot of each padded key and value.
    kv_slots: Tensor,
    /// The term to add to the scores. It broadcasts to (key heads, chunks, query heads per key head, rows, keys).
    mask: Tensor,
}

#[derive(Clone, Copy, Default)]
struct GroupShape {
    chunks: usize,
    /// The number of rows to which each chunk is padded.
    query_len: usize,
    /// The number of keys to which each chunk is padded.
    kv_len: usize,
}

/// Consecutive rows of one sequence, few enough for their scores to fit in a group.
struct QueryChunk<'a> {
    span: &'a SequenceSpan,
    rows: Range<usize>,
}

/// Returns the number of scores and gathered key elements of one chunk.
fn value_count(heads: HeadLayout, query_len: usize, kv_len: usize) -> usize {
    kv_len * (query_len * heads.query_heads + heads.kv_heads * heads.head_dim)
}

impl PaddedBatch {
    pub(super) fn new(layout: &BatchLayout, device: &Device) -> Result<Self> {
        let chunks = chunks_by_size(layout);
        let row_count = layout.spans.last().map_or(0, |span| span.rows.end);
        let mut unpad_indices = vec![0; row_count];
        let mut groups = Vec::new();
        let mut remaining = chunks.as_slice();
        let mut padded_start = 0;
        while !remaining.is_empty() {
            let shape = first_group_shape(layout.heads, remaining);
            let (members, rest) = remaining.split_at(shape.chunks);
            for chunk in members {
                for (row, padded_row) in chunk.rows.clone().zip(padded_start..) {
                    unpad_indices[row] = padded_row;
                }
                padded_start += shape.query_len as u32;
            }
            groups.push(PaddedGroup::new(layout, members, shape, device)?);
            remaining = rest;
        }
        Ok(Self { groups, unpad_indices: Tensor::new(unpad_indices, device)?, slot_mapping: OnceCell::new() })
    }

    /// Returns the KV cache slot to which each element of the batch's keys and values is written. The shape is
    /// (key heads, rows, head dimension).
    pub(super) fn slot_mapping(&self, layout: &BatchLayout) -> Result<&Tensor> {
        get_or_try_init(&self.slot_mapping, || {
            let slots = layout.spans.iter().flat_map(|span| span.rows.clone().map(|row| span.slot(span.position(row))));
            let slots = Tensor::from_iter(slots, self.unpad_indices.device())?.reshape((1, (), 1))?;
            slots.broadcast_as((layout.heads.kv_heads, slots.dim(1)?, layout.heads.head_dim))?.contiguous()
        })
    }

    /// Computes attention. `keys` and `values` have the shape (key heads, slots, head dimension).
    pub(super) fn attend(
        &self,
        layout: &BatchLayout,
        queries: &Tensor,
        keys: &Tensor,
        values: &Tensor,
    ) -> Result<Tensor> {
        let queries = (queries * f64::from(layout.params.scale))?;
        let outputs = self.groups.iter().map(|group| group.attend(layout.heads, &queries, keys, values));
        let outputs: Vec<_> = outputs.collect::<Result<_>>()?;
        Tensor::cat(&outputs, 0)?.index_select(&self.unpad_indices, 0)?.to_dtype(DType::F32)
    }
}

/// Cuts every sequence's rows into chunks, and returns the chunks with the largest first.
fn chunks_by_size(layout: &BatchLayout) -> Vec<QueryChunk<'_>> {
    let mut chunks = Vec::new();
    for span in &layout.spans {
        let max_rows = (MAX_GROUP_VALUES / (span.kv_len * layout.heads.query_heads)).max(1);
        for first in span.rows.clone().step_by(max_rows) {
            chunks.push(QueryChunk { span, rows: first..span.rows.end.min(first + max_rows) });
        }
    }
    chunks.sort_by_key(|chunk| Reverse(value_count(layout.heads, chunk.rows.len(), chunk.span.kv_len)));
    chunks
}

/// Returns the shape of the group that the first of `chunks` form. Beyond the free padding, at most half of a group
/// is padding.
fn first_group_shape(heads: HeadLayout, chunks: &[QueryChunk<'_>]) -> GroupShape {
    let mut shape = GroupShape::default();
    let mut unpadded_values = 0;
    for QueryChunk { span, rows } in chunks {
        let grown = GroupShape {
            chunks: shape.chunks + 1,
            query_len: shape.query_len.max(rows.len()),
            kv_len: shape.kv_len.max(span.kv_len),
        };
        unpadded_values += value_count(heads, rows.len(), span.kv_len);
        let padded_values = grown.chunks * value_count(heads, grown.query_len, grown.kv_len);
        if shape.chunks > 0 && padded_values > MAX_GROUP_VALUES.min(2 * unpadded_values + FREE_PADDING_VALUES) {
            break;
        }
        shape = grown;
    }
    shape
}

impl PaddedGroup {
    /// Builds a group's indices and mask. Padding repeats a chunk's last row and last key, so it is never NaN.
    fn new(layout: &BatchLayout, chunks: &[QueryChunk<'_>], shape: GroupShape, device: &Device) -> Result<Self> {
        let mut rows = Vec::new();
        let mut kv_slots = Vec::new();
        for &QueryChunk { span, rows: Range { start, end } } in chunks {
            rows.extend((0..shape.query_len).map(|offset| (span, (start + offset).min(end - 1))));
            kv_slots.extend((0..shape.kv_len).map(|token| span.slot(token.min(span.kv_len - 1))));
        }
        Ok(Self {
            shape,
            mask: attention_mask(layout, &rows, shape, device)?,
            query_rows: Tensor::from_iter(rows.iter().map(|(_, row)| *row as u32), device)?,
            kv_slots: Tensor::new(kv_slots, device)?,
        })
    }

    /// Returns the attention output of each padded row. The queries must already be scaled.
    ///
    /// Scores are 32-bit, whatever the type of the keys. In some models they reach the thousands, where half precision
    /// cannot tell the best key from the rest.
    fn attend(&self, heads: HeadLayout, queries: &Tensor, keys: &Tensor, values: &Tensor) -> Result<Tensor> {
        let HeadLayout { query_heads, kv_heads, head_dim } = heads;
        let GroupShape { chunks, query_len, kv_len } = self.shape;
        let repeats = query_heads / kv_heads;
        let products = kv_heads * chunks;
        let gather = |cache: &Tensor| cache.index_select(&self.kv_slots, 1)?.reshape((products, kv_len, head_dim));

        // Query heads that share a key head become more rows of one product, so no key is repeated.
        let queries =
            queries.index_select(&self.query_rows, 0)?.reshape((chunks, query_len, kv_heads, repeats, head_dim))?;
        let queries = queries.permute((2, 0, 3, 1, 4))?.reshape((products, repeats * query_len, head_dim))?;
        let scores = queries.matmul(&gather(keys)?.to_dtype(DType::F32)?.t()?)?;
        let scores = scores.reshape((kv_heads, chunks, repeats, query_len, kv_len))?.broadcast_add(&self.mask)?;
        let weights = candle_nn::ops::softmax_last_dim(&scores)?.to_dtype(values.dtype())?;
        let outputs = weights.reshape((products, repeats * query_len, kv_len))?.matmul(&gather(values)?)?;
        let outputs = outputs.reshape((kv_heads, chunks, repeats, query_len, head_dim))?;
        outputs.permute((1, 3, 0, 2, 4))?.reshape((chunks * query_len, ()))
    }
}

/// Builds the term that masks a group's scores and adds their position bias. `rows` has the sequence and the batch's
/// row of each padded row.
fn attention_mask(
    layout: &BatchLayout,
    rows: &[(&SequenceSpan, usize)],
    GroupShape { chunks, query_len, kv_len }: GroupShape,
    device: &Device,
) -> Result<Tensor> {
    let BatchLayout { heads, params, .. } = layout;
    let per_query = |value: &dyn Fn(&SequenceSpan, usize) -> usize| {
        let values = rows.iter().map(|&(span, row)| value(span, span.position(row)) as f32);
        Tensor::from_iter(values, device)?.reshape((1, chunks, 1, query_len, 1))
    };
    let key_positions = Tensor::arange(0, kv_len as u32, device)?.to_dtype(DType::F32)?;
    let first_visible = per_query(&|_, position| position.saturating_sub(params.window_left))?;
    let last_visible = per_query(&|span, position| position.saturating_add(params.window_right).min(span.kv_len - 1))?;
    let is_masked = (key_positions.broadcast_lt(&first_visible)? + key_positions.broadcast_gt(&last_visible)?)?;
    let mask = (is_masked.to_dtype(DType::F32)? * MASKED_SCORE)?;

    let Some(PositionBias { table, max_distance }) = &params.bias else { return Ok(mask) };
    let query_positions = per_query(&|_, position| position)?;
    let columns = (key_positions.broadcast_sub(&query_positions)? + *max_distance as f64)?;
    let columns = columns.clamp(0f32, 2.0 * *max_distance as f32)?.to_dtype(DType::U32)?.flatten_all()?;
    let bias = Tensor::from_slice(table, (heads.query_heads, ()), device)?.index_select(&columns, 1)?;
    bias.reshape((heads.kv_heads, (), chunks, query_len, kv_len))?.transpose(1, 2)?.broadcast_add(&mask)
}

/// Does what `OnceCell::get_or_try_init` does, which is not stable.
pub(super) fn get_or_try_init<T>(cell: &OnceCell<T>, init: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => init().map(|value| cell.get_or_init(|| value)),
    }
}
