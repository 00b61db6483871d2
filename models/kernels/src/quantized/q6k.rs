//! The Q6_K format. A block has 256 weights of six bits, in sixteen groups that each have a scale. Each weight is
//! stored with 32 added, so that it is unsigned.

use std::arch::x86_64::*;
use std::array::from_fn;

use super::simd::{ByteQuads, F16Scales, broadcast_pair, dot, duplicate_in_pairs, widen_pairs};
use super::tile::{LANES, RowSums, Tile, prefetch_later_tile, quantize_to_i8};

pub(super) struct Q6K {
    /// The low four bits of each weight.
    low: [ByteQuads; 32],
    /// The high two bits of each weight.
    high: [ByteQuads; 16],
    /// The groups' scales, in pairs.
    scales: [[[i8; 2]; LANES]; 8],
    /// The block's factor on all its groups' scales.
    block_scale: F16Scales,
}

pub(super) struct InputBlock {
    bytes: [i8; 256],
    /// The amount by which the weights' added 32 raises each of a group's two 16-bit sums.
    excess: [[i16; 2]; 16],
    scale: f32,
}

/// The location of one weight's bits in the fields `low` and `high`.
struct BitLocation {
    low_byte: usize,
    low_shift: usize,
    high_byte: usize,
    high_shift: usize,
}

const fn locate_weight(index: usize) -> BitLocation {
    let half = index / 128;
    let quarter = index / 32 % 4;
    let column = index % 32;
    BitLocation {
        low_byte: 64 * half + 32 * (quarter % 2) + column,
        low_shift: 4 * (quarter / 2),
        high_byte: 32 * half + column,
        high_shift: 2 * quarter,
    }
}

impl Tile for Q6K {
    const BLOCK_WEIGHTS: usize = 256;
    const BLOCK_BYTES: usize = 210;
    type InputBlock = InputBlock;

    fn pack(blocks: [&[u8]; LANES]) -> Self {
        Self {
            low: ByteQuads::interleave(blocks, 0),
            high: ByteQuads::interleave(blocks, 128),
            scales: from_fn(|pair| blocks.map(|block| from_fn(|half| block[192 + 2 * pair + half] as i8))),
            block_scale: F16Scales::read(blocks, 208),
        }
    }

    fn weight(&self, lane: usize, index: usize) -> f32 {
        let BitLocation { low_byte, low_shift, high_byte, high_shift } = locate_weight(index);
        let low = (ByteQuads::byte(&self.low, lane, low_byte) >> low_shift) & 15;
        let high = (ByteQuads::byte(&self.high, lane, high_byte) >> high_shift) & 3;
        let scale = self.block_scale.get(lane) * f32::from(self.scales[index / 32][lane][index / 16 % 2]);
        scale * (f32::from(high << 4 | low) - 32.0)
    }

    #[inline(always)]
    fn quantize_input(values: &[f32]) -> InputBlock {
        let (bytes, scale) = quantize_to_i8::<256>(values);
        let mut excess = [[0; 2]; 16];
        for (excess, group) in excess.iter_mut().zip(bytes.as_chunks::<16>().0) {
            for [a, b, c, d] in group.as_chunks::<4>().0.iter().map(|quad| quad.map(i16::from)) {
                *excess = [excess[0] + 32 * (a + b), excess[1] + 32 * (c + d)];
            }
        }
        InputBlock { bytes, excess, scale }
    }

    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    unsafe fn multiply(&self, inputs: &[InputBlock], sums: &mut [RowSums]) {
        for first in [0, 4] {
            self.add_pair::<0, 0>(first, inputs, sums);
            self.add_pair::<0, 2>(first + 1, inputs, sums);
            self.add_pair::<4, 4>(first + 2, inputs, sums);
            self.add_pair::<4, 6>(first + 3, inputs, sums);
        }
        for (input, sums) in inputs.iter().zip(sums) {
            let product = _mm256_mul_ps(sums.take_integer(), self.block_scale.vector());
            sums.total = _mm256_fmadd_ps(product, _mm256_set1_ps(input.scale), sums.total);
        }
    }
}

impl Q6K {
    /// Adds the products of one pair of groups to every row's integer sums. `LOW` and `HIGH` are the shifts that
    /// [`locate_weight`] gives for the pair.
    ///
    /// Without the excess, a 16-bit sum is eight products of at most 32 × 127, so it fits even if it has wrapped.
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    fn add_pair<const LOW: i32, const HIGH: i32>(&self, pair: usize, inputs: &[InputBlock], sums: &mut [RowSums]) {
        prefetch_later_tile(self, pair, 8);
        let BitLocation { low_byte, high_byte, .. } = locate_weight(32 * pair);
        let mut weights = [[_mm256_setzero_si256(); 4]; 2];
        for (quad, weights) in weights.as_flattened_mut().iter_mut().enumerate() {
            let low = _mm256_srli_epi16::<LOW>(self.low[low_byte / 4 + quad].vector());
            let high = _mm256_slli_epi16::<4>(_mm256_srli_epi16::<HIGH>(self.high[high_byte / 4 + quad].vector()));
            let low = _mm256_and_si256(low, _mm256_set1_epi8(15));
            let high = _mm256_and_si256(high, _mm256_set1_epi8(48));
            *weights = _mm256_or_si256(low, high);
        }
        let scales = widen_pairs(&self.scales[pair]);
        let scales = [duplicate_in_pairs(scales, false), duplicate_in_pairs(scales, true)];
        for (input, sums) in inputs.iter().zip(sums) {
            for (half, group) in [(0, 2 * pair), (1, 2 * pair + 1)] {
                let products = dot(&weights[half], &input.bytes, 16 * group);
                let products = _mm256_sub_epi16(products, broadcast_pair(input.excess[group]));
                sums.integer = _mm256_add_epi32(sums.integer, _mm256_madd_epi16(products, scales[half]));
            }
        }
    }
}
