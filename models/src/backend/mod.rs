//! The operations that the networks are made of. Their inputs and outputs are 32-bit tensors with one row for each
//! token.
//!
//! | Backend | Used for | Does a batch change a result? |
//! |---|---|---|
//! | `native` | x86-64 with AVX2, FMA and F16C: floats, Q4_K, Q6_K and Q8_0 | No, not by a bit |
//! | `candle` | GPUs, other CPUs and other GGUF formats | It can round differently, and so decide a near tie |

mod candle;
mod layers;
mod layout;
mod metadata;
#[cfg(target_arch = "x86_64")]
mod native;
mod ops;
mod padded;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use candle_core::{DType, Device};
pub(crate) use layers::{AttentionProjections, Mlp};
pub(crate) use layout::{AttentionParams, HeadLayout, PAGE_TOKENS, PositionBias, SequenceShape};
pub(crate) use metadata::AttentionMetadata;
pub(crate) use ops::{Activation, Backend, KvCache, Linear, Norm, StoredTensor};

/// Returns the fastest backend that this CPU can run.
pub(crate) fn for_cpu() -> Arc<dyn Backend> {
    #[cfg(target_arch = "x86_64")]
    if let Some(kernels) = precedent_kernels::Kernels::detect() {
        return Arc::new(native::NativeBackend { kernels, uses_int16: false });
    }
    on_device(Device::Cpu, DType::F32)
}

/// Does as [`for_cpu`], for an embedder. Its vectors are only compared by their angle, so it can afford to round more.
pub(crate) fn for_cpu_embedder() -> Arc<dyn Backend> {
    #[cfg(target_arch = "x86_64")]
    if let Some(kernels) = precedent_kernels::Kernels::detect() {
        return Arc::new(native::NativeBackend { kernels, uses_int16: true });
    }
    for_cpu()
}

/// Returns the backend that runs candle's operations on `device`. Float matrices are kept and multiplied in `dtype`.
pub(crate) fn on_device(device: Device, dtype: DType) -> Arc<dyn Backend> {
    Arc::new(candle::CandleBackend { device, dtype })
}
