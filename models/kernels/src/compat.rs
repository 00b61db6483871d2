//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

#[deprecated(note = "renamed to `BlockFormat`")]
pub use crate::BlockFormat as Blocks;
use crate::{AttentionParams, Element, HeadLayout, Kernels, PAGE_TOKENS, PagedKvCache, PositionBias, SequenceSpan};

#[deprecated(note = "renamed to `PAGE_TOKENS`")]
pub const PAGE: usize = PAGE_TOKENS;

#[deprecated(note = "renamed to `PositionBias`")]
pub type Bias<'a> = PositionBias<'a>;

#[deprecated(note = "renamed to `HeadLayout`")]
pub type Heads = HeadLayout;

#[deprecated(note = "renamed to `PagedKvCache`")]
pub type Pages<T> = PagedKvCache<T>;

#[deprecated(note = "renamed to `AttentionParams`")]
pub type Sight<'a> = AttentionParams<'a>;

#[deprecated(note = "renamed to `SequenceSpan`")]
pub type Span<'a> = SequenceSpan<'a>;

impl Kernels {
    #[deprecated(note = "renamed to `kv_cache`")]
    pub fn pages<T: Element>(self, heads: HeadLayout, pages: usize) -> Option<PagedKvCache<T>> {
        self.kv_cache(heads, pages)
    }
}

impl<T: Element> PagedKvCache<T> {
    #[deprecated(note = "renamed to `copy_page`")]
    pub fn copy(&mut self, from: u32, to: u32) {
        self.copy_page(from, to);
    }
}
