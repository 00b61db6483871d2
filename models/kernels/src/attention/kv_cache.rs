//! The paged KV cache of one layer, and attention over it.

use std::alloc::{Layout, alloc_zeroed};
use std::ptr::NonNull;

use rayon::prelude::*;

use super::layout::{AttentionParams, HeadLayout, SequenceSpan};
use super::task::{AttentionTask, for_each_head};
use crate::cpu::Kernels;
use crate::panel::Element;

/// The fewest key elements that are worth waking a thread to write.
const MIN_TASK_ELEMENTS: usize = 1 << 13;

/// One layer's keys and values, in pages. The system commits a page's memory when the page is first written.
pub struct PagedKvCache<T> {
    /// The key heads, one after another. Each has its part of every page.
    elements: Vec<T>,
    heads: HeadLayout,
    page_count: usize,
}

impl Kernels {
    /// Allocates a KV cache for one layer. Returns `None` if the system refuses that much memory.
    pub fn kv_cache<T: Element>(self, heads: HeadLayout, page_count: usize) -> Option<PagedKvCache<T>> {
        let length = (heads.keys * page_count * heads.page_len()).max(1);
        // SAFETY: the size is not zero, zero bits are an element, and the vector gets the layout that it expects.
        let elements = unsafe {
            let start = NonNull::new(alloc_zeroed(Layout::array::<T>(length).ok()?))?;
            Vec::from_raw_parts(start.as_ptr().cast(), length, length)
        };
        Some(PagedKvCache { elements, heads, page_count })
    }
}

impl<T: Element> PagedKvCache<T> {
    /// Returns the number of elements in all pages of one head.
    fn head_len(&self) -> usize {
        self.page_count * self.heads.page_len()
    }

    /// Stores each span's rows of `keys` and `values` as the last tokens of its sequence.
    pub fn write(&mut self, spans: &[SequenceSpan<'_>], keys: &[f32], values: &[f32]) {
        let heads = self.heads;
        let head_len = self.head_len();
        let min_task_heads = (MIN_TASK_ELEMENTS * heads.keys / keys.len().max(1)).max(1);
        self.elements.par_chunks_mut(head_len).enumerate().with_min_len(min_task_heads).for_each(|(head, pages)| {
            // SAFETY: only `Kernels` makes a cache, so the processor has the features.
            spans.iter().for_each(|span| unsafe { heads.write_head(pages, head, span, [keys, values]) });
        });
    }

    /// Overwrites the page `to` with the page `from`.
    pub fn copy_page(&mut self, from: u32, to: u32) {
        let page_len = self.heads.page_len();
        let head_len = self.head_len();
        for pages in self.elements.chunks_mut(head_len) {
            pages.copy_within(from as usize * page_len..(from as usize + 1) * page_len, to as usize * page_len);
        }
    }

    /// Returns, for each query, the weighted mean of the cached values that it attends to.
    pub fn attend(&self, spans: &[SequenceSpan<'_>], params: AttentionParams<'_>, queries: &[f32]) -> Vec<f32> {
        // SAFETY: only `Kernels` makes a cache, and a task writes exactly its head of its span.
        unsafe {
            for_each_head(self.heads, spans, |scratch, span, kv_head, output| {
                let head_pages = &self.elements[kv_head * self.head_len()..][..self.head_len()];
                AttentionTask { heads: self.heads, kv_head, span, params, head_pages, queries, output }.run(scratch);
            })
        }
    }
}
