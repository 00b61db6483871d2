//! Sizes and allocates a model's KV cache. A CPU commits the memory as the cache fills, and a GPU at the start.

use candle_core::DType;
use precedent_text::first_line;

use crate::backend::{Backend, HeadLayout, KvCache, PAGE_TOKENS};

/// The shape of a model's keys and values, and the number of pages of them that its memory budget holds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct KvCacheConfig {
    pub(crate) heads: HeadLayout,
    pub(crate) layer_count: usize,
    pub(crate) dtype: DType,
    pub(crate) page_count: usize,
}

impl KvCacheConfig {
    /// Returns the configuration with the most pages that fit in `bytes`.
    pub(crate) fn with_budget(bytes: usize, heads: HeadLayout, layer_count: usize, dtype: DType) -> Self {
        let token_bytes = layer_count * 2 * heads.kv_heads * heads.head_dim * dtype.size_in_bytes();
        let page_bytes = PAGE_TOKENS * token_bytes;
        // A token's slot in the cache is a 32-bit index.
        let max_pages = u32::MAX as usize / PAGE_TOKENS;
        Self { heads, layer_count, dtype, page_count: (bytes / page_bytes.max(1)).min(max_pages) }
    }

    /// Allocates one cache for each layer.
    pub(crate) fn allocate(self, backend: &dyn Backend) -> Result<Vec<Box<dyn KvCache>>, String> {
        if self.page_count == 0 {
            return Err("its role's `kv_cache` is too small for any prompt".to_owned());
        }
        (0..self.layer_count)
            .map(|_| backend.kv_cache(self.heads, self.page_count, self.dtype))
            .collect::<Result<_, _>>()
            .map_err(|error| format!("{}; lower its role's `kv_cache`", first_line(error)))
    }
}
