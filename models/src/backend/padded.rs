//! Attention as a few large products. Sequences of like sizes are padded to one size, so a GPU gets few launches.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Range;

use candle_core::{DType, Device, Result, Tensor};

use super::{Bias, Heads, Span, View};

/// Added to the score of what must not be seen.
const HIDDEN: f64 = -1e30;
/// The most scores and gathered keys in one group. They bound its memory, at about ten bytes each.
const GROUP_VALUES: usize = 1 << 26;
/// Padding that costs less than another round of launches.
const FREE_VALUES: usize = 1 << 20;

/// A view's indices and masks, on the device.
pub(super) struct Padded {
    groups: Vec<Group>,
    /// Each row's place among those of all groups.
    places: Tensor,
    slots: OnceCell<Tensor>,
}

struct Group {
    /// Pieces, and the rows and the keys of each.
    size: (usize, usize, usize),
    rows: Tensor,
    slots: Tensor,
    /// Broadcasts to (key heads, pieces, query heads of each, rows, keys).
    mask: Tensor,
}

/// Some of a span's rows.
struct Piece<'a> {
    span: &'a Span,
    rows: Range<usize>,
}

fn cost(heads: Heads, rows: usize, keys: usize) -> usize {
    keys * (rows * heads.queries + heads.keys * heads.size)
}

impl Padded {
    pub(super) fn of<'a>(view: &'a View, device: &Device) -> Result<&'a Self> {
        once(&view.padded, || Self::new(view, device))
    }

    fn new(view: &View, device: &Device) -> Result<Self> {
        let pieces = view.spans.iter().flat_map(|span| {
            let most = (GROUP_VALUES / (span.length * view.heads.queries)).max(1);
            span.rows
                .clone()
                .step_by(most)
                .map(move |first| Piece { span, rows: first..span.rows.end.min(first + most) })
        });
        let mut pieces: Vec<_> = pieces.collect();
        pieces.sort_by_key(|piece| Reverse(cost(view.heads, piece.rows.len(), piece.span.length)));

        let mut places = vec![0; view.spans.last().map_or(0, |span| span.rows.end)];
        let (mut groups, mut rest, mut start) = (Vec::new(), pieces.as_slice(), 0);
        while !rest.is_empty() {
            let size = leading_group(view.heads, rest);
            let own;
            (own, rest) = rest.split_at(size.0);
            for piece in own {
                piece.rows.clone().zip(start..).for_each(|(row, place)| places[row] = place);
                start += size.1 as u32;
            }
            groups.push(Group::new(view, own, size, device)?);
        }
        Ok(Self { groups, places: Tensor::new(places, device)?, slots: OnceCell::new() })
    }

    /// Where each value of the rows' keys goes, as (key heads, rows, head size).
    pub(super) fn slots(&self, view: &View) -> Result<&Tensor> {
        once(&self.slots, || {
            let slots = view.spans.iter().flat_map(|span| span.rows.clone().map(|row| span.slot(span.position(row))));
            let slots = Tensor::from_iter(slots, self.places.device())?.reshape((1, (), 1))?;
            slots.broadcast_as((view.heads.keys, slots.dim(1)?, view.heads.size))?.contiguous()
        })
    }

    /// `keys` and `values` are (key heads, slots, head size).
    ///
    /// Scores are 32-bit whatever they are. Some models' reach the thousands, where half precision cannot tell the
    /// best key from the rest.
    pub(super) fn attend(&self, view: &View, queries: &Tensor, keys: &Tensor, values: &Tensor) -> Result<Tensor> {
        let (heads, size, share) = (view.heads.keys, view.heads.size, view.heads.queries / view.heads.keys);
        let queries = (queries * f64::from(view.sight.scale))?;
        let attend = |group: &Group| {
            let (pieces, rows, length) = group.size;
            let gather = |slots: &Tensor| slots.index_select(&group.slots, 1)?.reshape((heads * pieces, length, size));
            // Query heads that share a key head become more rows of one product, so no key is repeated.
            let queries = queries.index_select(&group.rows, 0)?.reshape((pieces, rows, heads, share, size))?;
            let queries = queries.permute((2, 0, 3, 1, 4))?.reshape((heads * pieces, share * rows, size))?;
            let scores = queries.matmul(&gather(keys)?.to_dtype(DType::F32)?.t()?)?;
            let scores = scores.reshape((heads, pieces, share, rows, length))?.broadcast_add(&group.mask)?;
            let weights = candle_nn::ops::softmax_last_dim(&scores)?.to_dtype(values.dtype())?;
            let means = weights.reshape((heads * pieces, share * rows, length))?.matmul(&gather(values)?)?;
            means.reshape((heads, pieces, share, rows, size))?.permute((1, 3, 0, 2, 4))?.reshape((pieces * rows, ()))
        };
        let means: Vec<_> = self.groups.iter().map(attend).collect::<Result<_>>()?;
        Tensor::cat(&means, 0)?.index_select(&self.places, 0)?.to_dtype(DType::F32)
    }
}

/// How many of the first pieces go together, and their most rows and keys. At most half of the group is padding.
fn leading_group(heads: Heads, pieces: &[Piece<'_>]) -> (usize, usize, usize) {
    let (mut size, mut needed) = ((0, 0, 0), 0);
    for Piece { span, rows } in pieces {
        let larger = (size.0 + 1, size.1.max(rows.len()), size.2.max(span.length));
        needed += cost(heads, rows.len(), span.length);
        if size.0 > 0 && larger.0 * cost(heads, larger.1, larger.2) > GROUP_VALUES.min(2 * needed + FREE_VALUES) {
            break;
        }
        size = larger;
    }
    size
}

impl Group {
    /// Padding repeats a piece's last row and last key, so it is always numbers.
    fn new(view: &View, pieces: &[Piece<'_>], size: (usize, usize, usize), device: &Device) -> Result<Self> {
        let (count, height, length) = size;
        let rows = || {
            let padded = |piece: &Piece<'_>, row: usize| (piece.rows.start + row).min(piece.rows.end - 1);
            pieces.iter().flat_map(move |piece| (0..height).map(move |row| (piece.span, padded(piece, row))))
        };
        let column = |of: &dyn Fn(&Span, usize) -> usize| {
            let values = rows().map(|(span, row)| of(span, span.position(row)) as f32);
            Tensor::from_iter(values, device)?.reshape((1, count, 1, height, 1))
        };
        let tokens = Tensor::arange(0, length as u32, device)?.to_dtype(DType::F32)?;
        let first = column(&|_, position| position.saturating_sub(view.sight.behind))?;
        let last = column(&|span, position| position.saturating_add(view.sight.ahead).min(span.length - 1))?;
        let is_hidden = (tokens.broadcast_lt(&first)? + tokens.broadcast_gt(&last)?)?;
        let mut mask = (is_hidden.to_dtype(DType::F32)? * HIDDEN)?;
        if let Some(Bias { table, reach }) = &view.sight.bias {
            let offsets = (tokens.broadcast_sub(&column(&|_, position| position)?)? + *reach as f64)?;
            let offsets = offsets.clamp(0f32, 2.0 * *reach as f32)?.to_dtype(DType::U32)?.flatten_all()?;
            let bias = Tensor::from_slice(table, (view.heads.queries, ()), device)?.index_select(&offsets, 1)?;
            mask = bias.reshape((view.heads.keys, (), count, height, length))?.transpose(1, 2)?.broadcast_add(&mask)?;
        }
        let slots = pieces.iter().flat_map(|it| (0..length).map(|token| it.span.slot(token.min(it.span.length - 1))));
        let rows = Tensor::from_iter(rows().map(|(_, row)| row as u32), device)?;
        Ok(Self { size, rows, slots: Tensor::from_iter(slots, device)?, mask })
    }
}

fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
