//! The interface that each block format implements, and the quantisation of inputs that all formats share.

use std::arch::x86_64::*;

use crate::panel::prefetch;

/// The number of output features in a tile. Each has one 32-bit lane of a vector.
pub(super) const LANES: usize = 8;
/// The distance between the weights that are being multiplied and those that are prefetched.
const PREFETCH_DISTANCE_BYTES: usize = 2048;

/// One block of weights from each of eight output features, interleaved.
pub(super) trait Tile: Send + Sync + 'static {
    /// The number of weights in one block.
    const BLOCK_WEIGHTS: usize;
    /// The size of one block in a GGUF file.
    const BLOCK_BYTES: usize;
    /// The `BLOCK_WEIGHTS` input values that a block is multiplied by, quantised to eight bits.
    type InputBlock: Send + Sync;

    /// Interleaves eight blocks, each given as a GGUF file has it.
    fn pack(blocks: [&[u8]; LANES]) -> Self;

    /// Dequantises the weight at `index` of the block in `lane`.
    fn weight(&self, lane: usize, index: usize) -> f32;

    /// Quantises the first `BLOCK_WEIGHTS` of `values`.
    fn quantize_input(values: &[f32]) -> Self::InputBlock;

    /// Adds the product of each row's input block and the tile to that row's sums.
    ///
    /// # Safety
    /// The processor must have AVX2, FMA and F16C.
    unsafe fn multiply(&self, inputs: &[Self::InputBlock], sums: &mut [RowSums]);
}

/// One input row's accumulators for eight output features.
#[derive(Clone, Copy)]
pub(super) struct RowSums {
    /// The exact integer sums within the current tile, which are zero between tiles.
    pub(super) integer: __m256i,
    /// The scaled sums of all earlier tiles.
    pub(super) total: __m256,
}

impl RowSums {
    /// Returns the integer sums as floats, and resets them for the next tile.
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    pub(super) fn take_integer(&mut self) -> __m256 {
        _mm256_cvtepi32_ps(std::mem::replace(&mut self.integer, _mm256_setzero_si256()))
    }
}

/// Prefetches one of `parts` equal parts of a later tile. Prefetching a whole tile at once would stall the arithmetic.
#[inline(always)]
pub(super) fn prefetch_later_tile<T>(tile: &T, part: usize, parts: usize) {
    let bytes = size_of::<T>() / parts;
    prefetch(std::ptr::from_ref(tile).wrapping_byte_add(PREFETCH_DISTANCE_BYTES + part * bytes), bytes);
}

/// Returns the first `N` values as integers from -127 to 127, and the scale that restores them. The scale is NaN if
/// any value is.
#[inline(always)]
pub(super) fn quantize_to_i8<const N: usize>(values: &[f32]) -> ([i8; N], f32) {
    /// Adding this constant to a float leaves the float's rounded integer in the lowest bits of the sum.
    const ROUNDING_BIAS: f32 = 12_582_912.0;
    let values = &values[..N];
    let largest = f32::from_bits(values.iter().fold(0, |largest, value| largest.max(value.abs().to_bits())));
    let factor = if largest > 1e-30 { 127.0 / largest } else { 0.0 };
    let mut bytes = [0; N];
    bytes.iter_mut().zip(values).for_each(|(byte, value)| *byte = value.mul_add(factor, ROUNDING_BIAS).to_bits() as i8);
    (bytes, largest / 127.0)
}
