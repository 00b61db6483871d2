//! Attention over keys and values that lie in pages, for sequences of any lengths at once.

use std::alloc::{Layout, alloc_zeroed};
use std::ops::Range;
use std::ptr::NonNull;

use rayon::prelude::*;

use crate::panel::{Element, HEIGHT, Sums, WIDTH, prefetch};
use crate::rows::exponentiate;
use crate::sheet::Sheet;
use crate::{Kernels, bands, with_height};

/// Tokens in a page. A page of one head's keys is a panel, and so is each sixteen columns of its values.
pub const PAGE: usize = WIDTH;

#[derive(Debug, Clone, Copy)]
pub struct Heads {
    pub queries: usize,
    /// Each serves an equal share of the query heads.
    pub keys: usize,
    pub size: usize,
}

/// One sequence's part of a batch.
#[derive(Debug, Clone)]
pub struct Span<'a> {
    pub pages: &'a [u32],
    /// How many tokens the pages hold.
    pub length: usize,
    /// Its rows of the batch. They are its last tokens.
    pub rows: Range<usize>,
}

/// Which keys a query sees, and how their scores are formed.
#[derive(Debug, Clone, Copy)]
pub struct Sight<'a> {
    pub scale: f32,
    /// How many tokens to each side.
    pub behind: usize,
    pub ahead: usize,
    pub bias: Option<Bias<'a>>,
}

/// For each head, what is added to the score of a key from `reach` tokens behind the query to as many ahead.
#[derive(Debug, Clone, Copy)]
pub struct Bias<'a> {
    pub table: &'a [f32],
    pub reach: usize,
}

/// One layer's keys and values. Memory is taken as pages are first written.
pub struct Pages<T> {
    /// Head after head, each with every page.
    values: Vec<T>,
    heads: Heads,
    pages: usize,
}

impl Heads {
    /// Of one page of one head: its keys, and then its values in whole panels.
    fn page_size(self) -> usize {
        PAGE * (self.size + self.size.next_multiple_of(WIDTH))
    }

    /// Stores one head of the span's rows of keys and values.
    #[target_feature(enable = "avx2,fma,f16c")]
    fn store<T: Element>(self, stored: &mut [T], head: usize, span: &Span<'_>, [keys, values]: [&[f32]; 2]) {
        for (row, token) in span.rows.clone().zip(span.length - span.rows.len()..) {
            let page = &mut stored[span.pages[token / PAGE] as usize * self.page_size()..][..self.page_size()];
            let (key_lines, value_lines) = page.as_chunks_mut::<WIDTH>().0.split_at_mut(self.size);
            let own = (row * self.keys + head) * self.size..(row * self.keys + head + 1) * self.size;
            key_lines.iter_mut().zip(&keys[own.clone()]).for_each(|(line, key)| line[token % PAGE] = T::from_f32(*key));
            for (panel, values) in value_lines.chunks_mut(PAGE).zip(values[own].chunks(WIDTH)) {
                panel[token % PAGE].iter_mut().zip(values).for_each(|(cell, value)| *cell = T::from_f32(*value));
            }
        }
    }
}

impl Kernels {
    /// None if the system refuses that much memory.
    pub fn pages<T: Element>(self, heads: Heads, pages: usize) -> Option<Pages<T>> {
        let length = (heads.keys * pages * heads.page_size()).max(1);
        // SAFETY: the size is not zero, zero bits are an element, and the vector gets the layout that it expects.
        let values = unsafe {
            let start = NonNull::new(alloc_zeroed(Layout::array::<T>(length).ok()?))?;
            Vec::from_raw_parts(start.as_ptr().cast(), length, length)
        };
        Some(Pages { values, heads, pages })
    }

    /// Attention within each of some texts, whose rows follow one another. Nothing is kept.
    pub fn attend(
        self,
        heads: Heads,
        lengths: &[usize],
        sight: Sight<'_>,
        [queries, keys, values]: [&[f32]; 3],
    ) -> Vec<f32> {
        let pages: Vec<_> = (0..lengths.iter().max().map_or(0, |it| it.div_ceil(PAGE) as u32)).collect();
        let mut end = 0;
        let span = |&length: &usize| {
            end += length;
            Span { pages: &pages, length, rows: end - length..end }
        };
        let spans: Vec<_> = lengths.iter().map(span).collect();
        // SAFETY: `self` proves the features, and a task writes exactly its head of its span.
        unsafe {
            for_each_head(heads, &spans, |scratch, span, head, sheet| {
                let mut stored = vec![0f32; span.length.div_ceil(PAGE) * heads.page_size()];
                heads.store(&mut stored, head, span, [keys, values]);
                Task { heads, head, span, sight, stored: &stored, queries, sheet }.run(scratch);
            })
        }
    }
}

impl<T: Element> Pages<T> {
    fn head_size(&self) -> usize {
        self.pages * self.heads.page_size()
    }

    pub fn write(&mut self, spans: &[Span<'_>], keys: &[f32], values: &[f32]) {
        let (heads, size) = (self.heads, self.head_size());
        let least = (1 << 13) * heads.keys / keys.len().max(1);
        self.values.par_chunks_mut(size).enumerate().with_min_len(least.max(1)).for_each(|(head, stored)| {
            // SAFETY: only `Kernels` makes pages.
            spans.iter().for_each(|span| unsafe { heads.store(stored, head, span, [keys, values]) });
        });
    }

    pub fn copy(&mut self, from: u32, to: u32) {
        let (page, size) = (self.heads.page_size(), self.head_size());
        for stored in self.values.chunks_mut(size) {
            stored.copy_within(from as usize * page..(from as usize + 1) * page, to as usize * page);
        }
    }

    /// Each query's weighted mean of the values that it sees.
    pub fn attend(&self, spans: &[Span<'_>], sight: Sight<'_>, queries: &[f32]) -> Vec<f32> {
        // SAFETY: only `Kernels` makes pages, and a task writes exactly its head of its span.
        unsafe {
            for_each_head(self.heads, spans, |scratch, span, head, sheet| {
                let stored = &self.values[head * self.head_size()..][..self.head_size()];
                Task { heads: self.heads, head, span, sight, stored, queries, sheet }.run(scratch);
            })
        }
    }
}

/// Calls `run` once for each span and key head.
///
/// # Safety
/// `run` must write that head's cells of those rows.
unsafe fn for_each_head(
    heads: Heads,
    spans: &[Span<'_>],
    run: impl Fn(&mut Vec<f32>, &Span<'_>, usize, &Sheet<'_>) + Sync,
) -> Vec<f32> {
    assert!(heads.queries.is_multiple_of(heads.keys));
    let rows = spans.iter().fold(0, |end, span| {
        assert!(span.rows.start == end && span.rows.end > end, "spans must follow one another");
        span.rows.end
    });
    let fill = |sheet: &Sheet<'_>| {
        // Spans that share pages find one head's in the cache.
        (0..heads.keys * spans.len()).into_par_iter().for_each_init(Vec::new, |scratch, task| {
            run(scratch, &spans[task % spans.len()], task / spans.len(), sheet);
        });
    };
    // SAFETY: the spans cover the rows, and the heads cover the columns.
    unsafe { Sheet::filled(rows, heads.queries * heads.size, fill) }
}

/// The queries of one span that share one key head. They are numbered token after token.
struct Task<'a, T> {
    heads: Heads,
    head: usize,
    span: &'a Span<'a>,
    sight: Sight<'a>,
    stored: &'a [T],
    queries: &'a [f32],
    sheet: &'a Sheet<'a>,
}

/// One query.
#[derive(Clone, Copy)]
struct Query {
    row: usize,
    head: usize,
    position: usize,
}

impl<T: Element> Task<'_, T> {
    /// # Safety
    /// No other thread may write this head of these rows.
    #[target_feature(enable = "avx2,fma,f16c")]
    unsafe fn run(&self, scratch: &mut Vec<f32>) {
        let size = HEIGHT * (self.heads.size + self.span.length.next_multiple_of(PAGE));
        scratch.resize(size.max(scratch.len()), 0.0);
        for band in bands(0..self.span.rows.len() * self.heads.queries / self.heads.keys, HEIGHT) {
            // SAFETY: the caller's promise.
            unsafe { with_height!(band.len(), attend(self, band.start, scratch)) }
        }
    }

    fn query(&self, number: usize) -> Query {
        let (group, rows) = (self.heads.queries / self.heads.keys, &self.span.rows);
        let row = rows.start + number / group;
        Query {
            row,
            head: self.head * group + number % group,
            position: (self.span.length + row).saturating_sub(rows.end),
        }
    }

    fn seen(&self, query: Query) -> Range<usize> {
        let last = query.position.saturating_add(self.sight.ahead).min(self.span.length - 1);
        query.position.saturating_sub(self.sight.behind)..last + 1
    }

    #[inline(always)]
    fn page(&self, index: usize) -> &[[T; WIDTH]] {
        let size = self.heads.page_size();
        self.stored[self.span.pages[index] as usize * size..][..size].as_chunks().0
    }

    /// Turns the scores of the tokens from `first` on into weights, and gives their sum.
    #[target_feature(enable = "avx2,fma,f16c")]
    fn weigh(&self, query: Query, first: usize, scores: &mut [f32]) -> f32 {
        let seen = self.seen(query);
        if let Some(Bias { table, reach }) = self.sight.bias {
            let own = &table[query.head * (2 * reach + 1)..][..2 * reach + 1];
            for token in seen.clone() {
                scores[token - first] += own[(token + reach).saturating_sub(query.position).min(2 * reach)];
            }
        }
        scores[..seen.start - first].fill(f32::NEG_INFINITY);
        scores[seen.end - first..].fill(f32::NEG_INFINITY);
        exponentiate(scores)
    }
}

/// # Safety
/// As for [`Task::run`].
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn attend<const R: usize, T: Element>(task: &Task<'_, T>, first: usize, scratch: &mut [f32]) {
    let (size, own) = (task.heads.size, std::array::from_fn::<_, R, _>(|index| task.query(first + index)));
    let end = task.seen(own[R - 1]).end;
    let pages = task.seen(own[0]).start / PAGE..end.div_ceil(PAGE);
    let (queries, scores) = scratch.split_at_mut(R * size);
    let stride = pages.len() * PAGE;
    for (scaled, query) in queries.chunks_mut(size).zip(own) {
        let values = &task.queries[(query.row * task.heads.queries + query.head) * size..][..size];
        scaled.iter_mut().zip(values).for_each(|(scaled, value)| *scaled = value * task.sight.scale);
    }

    for (index, page) in pages.clone().enumerate() {
        if first == 0 && page + 1 < pages.end {
            let next = task.page(page + 1);
            prefetch(next.as_ptr(), size_of_val(next));
        }
        let mut sums = Sums::<R>::starting_at([0.0; WIDTH]);
        sums.add(queries, size, &task.page(page)[..size]);
        (0..R).for_each(|row| scores[row * stride + index * PAGE..][..PAGE].copy_from_slice(&sums.row(row)));
    }
    let mut shares = [0.0; R];
    for (row, scores) in scores.chunks_mut(stride).take(R).enumerate() {
        shares[row] = task.weigh(own[row], pages.start * PAGE, scores).recip();
    }

    for column in (0..size).step_by(WIDTH) {
        let mut sums = Sums::<R>::starting_at([0.0; WIDTH]);
        for (index, page) in pages.clone().enumerate() {
            // The rest of the last page is stale, and may not be numbers.
            let panel = &task.page(page)[size + column..][..PAGE.min(end - page * PAGE)];
            sums.add(&scores[index * PAGE..], stride, panel);
        }
        for (row, query) in own.into_iter().enumerate() {
            let mut mean = sums.row(row);
            mean.iter_mut().for_each(|sum| *sum *= shares[row]);
            // SAFETY: the caller's promise.
            unsafe { task.sheet.write(query.row, query.head * size + column, mean, WIDTH.min(size - column)) };
        }
    }
}
