//! The arithmetic of a transformer, for x86-64 processors with AVX2. Every kernel runs on the caller's rayon pool.
//!
//! [`Kernels::detect`] is the entry point. Float and 16-bit matrices use AVX-512 where the processor has it, and
//! everything else uses AVX2.
//!
//! Every result is summed in one fixed order, whatever else is in the batch and however many threads there are. So
//! batching, prefix caching and speculative decoding change no bit of a model's output.
//!
//! Slices of the wrong length cause a panic. `precedent-models` tests each kernel against candle.
#![cfg(target_arch = "x86_64")]
#![expect(
    unsafe_code,
    reason = "vector loads, instructions that are chosen at run time, and threads that share a result"
)]

mod attention;
mod avx512;
mod compat;
mod cpu;
mod dense;
mod int16;
mod matrix;
mod output;
mod panel;
mod quantized;
mod rowwise;
mod tiling;

pub use attention::{AttentionParams, HeadLayout, PAGE_TOKENS, PagedKvCache, PositionBias, SequenceSpan};
pub use compat::*;
pub use cpu::Kernels;
pub use matrix::Matrix;
pub use panel::Element;
pub use quantized::BlockFormat;
pub use rowwise::Activation;
