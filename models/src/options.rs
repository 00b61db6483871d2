//! The settings of a built-in decoder or T5, split by whether two roles that share the model may differ in them.

use precedent_settings::{MemorySize, Quantization};

use crate::checkpoint::Checkpoint;
use crate::device::DeviceKind;

/// The options with which a model's weights and KV cache are loaded.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LoadOptions {
    pub(crate) device: DeviceKind,
    pub(crate) quantization: Quantization,
    /// The size of the KV cache, if a setting gives one.
    pub(crate) kv_cache: Option<MemorySize>,
    /// The size of the KV cache otherwise.
    pub(crate) default_kv_cache_bytes: usize,
}

/// The options that may differ between two roles that share one loaded model.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RoleOptions {
    /// The most tokens that a prompt and its answer may have together.
    pub(crate) context_tokens: u32,
    /// The most draft tokens that one forward pass verifies for a sequence. Zero turns speculative decoding off.
    pub(crate) draft_tokens: usize,
}

impl LoadOptions {
    pub(crate) fn kv_cache_bytes(self) -> usize {
        self.kv_cache.map_or(self.default_kv_cache_bytes, MemorySize::bytes)
    }

    /// Returns whether a quantised copy of the weights is used. A GGUF file is always used as it is.
    pub(crate) fn quantizes(self, checkpoint: &Checkpoint) -> bool {
        self.quantization != Quantization::None && !checkpoint.is_gguf()
    }
}
