//! Q6_K: 256 weights of six bits, stored 32 too high, in sixteen groups that each have a scale.

use std::arch::x86_64::*;
use std::array::from_fn;

use super::{Halves, LANES, Quads, Sums, Tile, dot, doubled, look_ahead, spread_pair, to_bytes, widen_pairs};

pub(super) struct Q6K {
    low: [Quads; 32],
    high: [Quads; 16],
    /// For each pair of groups.
    scales: [[[i8; 2]; LANES]; 8],
    unit: Halves,
}

pub(super) struct Input {
    bytes: [i8; 256],
    /// What the stored weights add too much to each of a group's two 16-bit sums.
    excess: [[i16; 2]; 16],
    step: f32,
}

/// The byte and the shift of a weight's low four bits, and those of its high two.
const fn place(index: usize) -> [(usize, usize); 2] {
    let (half, quarter, column) = (index / 128, index / 32 % 4, index % 32);
    [(64 * half + 32 * (quarter % 2) + column, 4 * (quarter / 2)), (32 * half + column, 2 * quarter)]
}

impl Tile for Q6K {
    const VALUES: usize = 256;
    const BYTES: usize = 210;
    type Input = Input;

    fn pack(blocks: [&[u8]; LANES]) -> Self {
        Self {
            low: Quads::interleave(blocks, 0),
            high: Quads::interleave(blocks, 128),
            scales: from_fn(|pair| blocks.map(|block| from_fn(|half| block[192 + 2 * pair + half] as i8))),
            unit: Halves::at(blocks, 208),
        }
    }

    fn weight(&self, lane: usize, index: usize) -> f32 {
        let [(low, low_shift), (high, high_shift)] = place(index);
        let low = (Quads::byte(&self.low, lane, low) >> low_shift) & 15;
        let high = (Quads::byte(&self.high, lane, high) >> high_shift) & 3;
        let scale = self.unit.get(lane) * f32::from(self.scales[index / 32][lane][index / 16 % 2]);
        scale * (f32::from(high << 4 | low) - 32.0)
    }

    #[inline(always)]
    fn round(values: &[f32]) -> Input {
        let (bytes, step) = to_bytes::<256>(values);
        let mut excess = [[0; 2]; 16];
        for (excess, group) in excess.iter_mut().zip(bytes.as_chunks::<16>().0) {
            for [a, b, c, d] in group.as_chunks::<4>().0.iter().map(|quad| quad.map(i16::from)) {
                *excess = [excess[0] + 32 * (a + b), excess[1] + 32 * (c + d)];
            }
        }
        Input { bytes, excess, step }
    }

    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    unsafe fn multiply(&self, inputs: &[Input], sums: &mut [Sums]) {
        for first in [0, 4] {
            self.add_pair::<0, 0>(first, inputs, sums);
            self.add_pair::<0, 2>(first + 1, inputs, sums);
            self.add_pair::<4, 4>(first + 2, inputs, sums);
            self.add_pair::<4, 6>(first + 3, inputs, sums);
        }
        for (input, sums) in inputs.iter().zip(sums) {
            let product = _mm256_mul_ps(sums.take_exact(), self.unit.vector());
            sums.total = _mm256_fmadd_ps(product, _mm256_set1_ps(input.step), sums.total);
        }
    }
}

impl Q6K {
    /// Takes the shifts that [`place`] gives for this pair of groups.
    ///
    /// Without the excess, a 16-bit sum is eight products of at most 32 × 127, so it fits even if it has wrapped.
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    fn add_pair<const LOW: i32, const HIGH: i32>(&self, pair: usize, inputs: &[Input], sums: &mut [Sums]) {
        look_ahead(self, pair, 8);
        let [(low, _), (high, _)] = place(32 * pair);
        let mut weights = [[_mm256_setzero_si256(); 4]; 2];
        for (quad, weights) in weights.as_flattened_mut().iter_mut().enumerate() {
            let low = _mm256_srli_epi16::<LOW>(self.low[low / 4 + quad].vector());
            let high = _mm256_slli_epi16::<4>(_mm256_srli_epi16::<HIGH>(self.high[high / 4 + quad].vector()));
            let (low, high) =
                (_mm256_and_si256(low, _mm256_set1_epi8(15)), _mm256_and_si256(high, _mm256_set1_epi8(48)));
            *weights = _mm256_or_si256(low, high);
        }
        let scales = widen_pairs(&self.scales[pair]);
        let scales = [doubled(scales, false), doubled(scales, true)];
        for (input, sums) in inputs.iter().zip(sums) {
            for (half, group) in [(0, 2 * pair), (1, 2 * pair + 1)] {
                let products = dot(&weights[half], &input.bytes, 16 * group);
                let products = _mm256_sub_epi16(products, spread_pair(input.excess[group]));
                sums.exact = _mm256_add_epi32(sums.exact, _mm256_madd_epi16(products, scales[half]));
            }
        }
    }
}
