//! The arithmetic of a transformer, for x86-64 processors with AVX2. It runs on the caller's rayon pool.
//!
//! Every result is summed in one fixed order, whatever else is in the batch and however many threads there are. So
//! batching, caching and drafting change no bit of a model's output.
//!
//! Slices of the wrong length cause a panic. `precedent-models` tests each kernel against candle.
#![cfg(target_arch = "x86_64")]
#![expect(
    unsafe_code,
    reason = "vector loads, instructions that are chosen at run time, and threads that share a result"
)]

mod attention;
mod dense;
mod panel;
mod quantized;
mod rows;
mod sheet;
mod wide;

pub use attention::{Bias, Heads, PAGE, Pages, Sight, Span};
pub use panel::Element;
pub use quantized::Blocks;
pub use rows::Activation;

/// Proof that this processor has the instructions. Everything else is reached through it.
#[derive(Debug, Clone, Copy)]
pub struct Kernels {
    has_avx512: bool,
}

impl Kernels {
    pub fn detect() -> Option<Self> {
        let is_able =
            is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("f16c");
        is_able.then_some(Self { has_avx512: is_x86_feature_detected!("avx512f") })
    }
}

/// Weights, with one row for each output, rearranged for multiplying.
pub trait Matrix: Send + Sync {
    /// The outputs for each row of `inputs`.
    fn apply(&self, inputs: &[f32], bias: Option<&[f32]>) -> Vec<f32>;

    fn row(&self, index: usize) -> Vec<f32>;
}

/// Calls a function whose first generic argument is a number of rows, so that its sums can stay in registers.
macro_rules! with_height {
    ($height:expr, $function:ident $arguments:tt) => {
        match $height {
            1 => $function::<1, _>$arguments,
            2 => $function::<2, _>$arguments,
            3 => $function::<3, _>$arguments,
            4 => $function::<4, _>$arguments,
            5 => $function::<5, _>$arguments,
            6 => $function::<6, _>$arguments,
            _ => unreachable!("a band has at most `HEIGHT` rows"),
        }
    };
}
use with_height;

/// Cuts `rows` into the fewest ranges of at most `most`, as evenly as can be.
fn bands(rows: std::ops::Range<usize>, most: usize) -> impl Iterator<Item = std::ops::Range<usize>> + Clone {
    let (start, length, count) = (rows.start, rows.len(), rows.len().div_ceil(most));
    (0..count).map(move |band| start + band * length / count..start + (band + 1) * length / count)
}
