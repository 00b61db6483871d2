//! Paged attention, for a batch of sequences of any lengths and without padding.

mod kv_cache;
mod layout;
mod task;
mod uncached;

pub use kv_cache::PagedKvCache;
pub use layout::{AttentionParams, HeadLayout, PAGE_TOKENS, PositionBias, SequenceSpan};
