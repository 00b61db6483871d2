//! Q4_K: 256 weights of four bits, in eight groups that each have a six-bit scale and offset.

use std::arch::x86_64::*;
use std::array::from_fn;

use super::{Halves, LANES, Quads, Sums, Tile, dot, doubled, look_ahead, spread_pair, to_bytes, widen_pairs};

pub(super) struct Q4K {
    /// Eight for each pair of groups. The first group has the low bits.
    nibbles: [Quads; 32],
    /// For each pair of groups.
    scales: [[[i8; 2]; LANES]; 4],
    offsets: [[[i8; 2]; LANES]; 4],
    scale_unit: Halves,
    offset_unit: Halves,
}

pub(super) struct Input {
    bytes: [i8; 256],
    /// Of each group.
    totals: [[i16; 2]; 4],
    step: f32,
}

impl Tile for Q4K {
    const VALUES: usize = 256;
    const BYTES: usize = 144;
    type Input = Input;

    fn pack(blocks: [&[u8]; LANES]) -> Self {
        // Twelve bytes hold both. The last four groups borrow the spare bits of the first four.
        let six_bits = |is_offset: bool| {
            let (own, shift) = if is_offset { (4, 4) } else { (0, 0) };
            let read = move |packed: &[u8], group: usize| match group {
                0..4 => packed[own + group] & 63,
                _ => (packed[4 + group] >> shift) & 15 | (packed[own + group - 4] >> 6) << 4,
            };
            from_fn(|pair| blocks.map(|block| from_fn(|half| read(&block[4..16], 2 * pair + half) as i8)))
        };
        Self {
            nibbles: Quads::interleave(blocks, 16),
            scales: six_bits(false),
            offsets: six_bits(true),
            scale_unit: Halves::at(blocks, 0),
            offset_unit: Halves::at(blocks, 2),
        }
    }

    fn weight(&self, lane: usize, index: usize) -> f32 {
        let (pair, half) = (index / 64, index / 32 % 2);
        let nibble = (Quads::byte(&self.nibbles, lane, 32 * pair + index % 32) >> (4 * half)) & 15;
        self.scale_unit.get(lane) * f32::from(self.scales[pair][lane][half]) * f32::from(nibble)
            - self.offset_unit.get(lane) * f32::from(self.offsets[pair][lane][half])
    }

    #[inline(always)]
    fn round(values: &[f32]) -> Input {
        let (bytes, step) = to_bytes::<256>(values);
        let mut totals = [[0; 2]; 4];
        for (total, group) in totals.as_flattened_mut().iter_mut().zip(bytes.as_chunks::<32>().0) {
            *total = group.iter().map(|&byte| i16::from(byte)).sum();
        }
        Input { bytes, totals, step }
    }

    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    unsafe fn multiply(&self, inputs: &[Input], sums: &mut [Sums]) {
        for (pair, nibbles) in self.nibbles.as_chunks::<8>().0.iter().enumerate() {
            look_ahead(self, 2 * pair, 8);
            self.add_group::<0>(nibbles, pair, inputs, sums);
            look_ahead(self, 2 * pair + 1, 8);
            self.add_group::<4>(nibbles, pair, inputs, sums);
        }
        let (scale_unit, offset_unit) = (self.scale_unit.vector(), self.offset_unit.vector());
        for (input, sums) in inputs.iter().zip(sums) {
            let mut offsets = _mm256_setzero_si256();
            for (pairs, totals) in self.offsets.iter().zip(&input.totals) {
                offsets = _mm256_add_epi32(offsets, _mm256_madd_epi16(widen_pairs(pairs), spread_pair(*totals)));
            }
            let product = _mm256_mul_ps(sums.take_exact(), scale_unit);
            let product = _mm256_fnmadd_ps(_mm256_cvtepi32_ps(offsets), offset_unit, product);
            sums.total = _mm256_fmadd_ps(product, _mm256_set1_ps(input.step), sums.total);
        }
    }
}

impl Q4K {
    /// Its weights stay in registers while the rows pass. Sixteen products of at most 15 × 127 fit in 16 bits.
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    fn add_group<const SHIFT: i32>(&self, nibbles: &[Quads; 8], pair: usize, inputs: &[Input], sums: &mut [Sums]) {
        let mut weights = [_mm256_set1_epi8(15); 8];
        for (weights, nibbles) in weights.iter_mut().zip(nibbles) {
            *weights = _mm256_and_si256(*weights, _mm256_srli_epi16::<SHIFT>(nibbles.vector()));
        }
        let scales = doubled(widen_pairs(&self.scales[pair]), SHIFT > 0);
        for (input, sums) in inputs.iter().zip(sums) {
            let products = dot(&weights, &input.bytes, 64 * pair + 8 * SHIFT as usize);
            sums.exact = _mm256_add_epi32(sums.exact, _mm256_madd_epi16(products, scales));
        }
    }
}
