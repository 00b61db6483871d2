//! The Q4_K format. A block has 256 weights of four bits, in eight groups that each have a six-bit scale and offset.

use std::arch::x86_64::*;
use std::array::from_fn;

use super::simd::{ByteQuads, F16Scales, broadcast_pair, dot, duplicate_in_pairs, widen_pairs};
use super::tile::{LANES, RowSums, Tile, prefetch_later_tile, quantize_to_i8};

pub(super) struct Q4K {
    /// The weights, in eight vectors for each pair of groups. A pair's first group has the low four bits of each byte.
    nibbles: [ByteQuads; 32],
    /// The groups' scales, in pairs.
    scales: [[[i8; 2]; LANES]; 4],
    /// The groups' offsets, in pairs. A weight has its group's offset subtracted.
    offsets: [[[i8; 2]; LANES]; 4],
    /// The block's factor on all its groups' scales.
    block_scale: F16Scales,
    /// The block's factor on all its groups' offsets.
    block_offset: F16Scales,
}

pub(super) struct InputBlock {
    bytes: [i8; 256],
    /// The sum of each group's bytes, in pairs. The group's offset is multiplied by it.
    group_sums: [[i16; 2]; 4],
    scale: f32,
}

impl Tile for Q4K {
    const BLOCK_WEIGHTS: usize = 256;
    const BLOCK_BYTES: usize = 144;
    type InputBlock = InputBlock;

    fn pack(blocks: [&[u8]; LANES]) -> Self {
        // Twelve bytes hold all scales and offsets. The last four groups borrow the spare bits of the first four.
        let unpack_six_bits = |is_offset: bool| {
            let first_byte = if is_offset { 4 } else { 0 };
            let shift = if is_offset { 4 } else { 0 };
            let read = move |packed: &[u8], group: usize| match group {
                0..4 => packed[first_byte + group] & 63,
                _ => (packed[4 + group] >> shift) & 15 | (packed[first_byte + group - 4] >> 6) << 4,
            };
            from_fn(|pair| blocks.map(|block| from_fn(|half| read(&block[4..16], 2 * pair + half) as i8)))
        };
        Self {
            nibbles: ByteQuads::interleave(blocks, 16),
            scales: unpack_six_bits(false),
            offsets: unpack_six_bits(true),
            block_scale: F16Scales::read(blocks, 0),
            block_offset: F16Scales::read(blocks, 2),
        }
    }

    fn weight(&self, lane: usize, index: usize) -> f32 {
        let pair = index / 64;
        let half = index / 32 % 2;
        let nibble = (ByteQuads::byte(&self.nibbles, lane, 32 * pair + index % 32) >> (4 * half)) & 15;
        self.block_scale.get(lane) * f32::from(self.scales[pair][lane][half]) * f32::from(nibble)
            - self.block_offset.get(lane) * f32::from(self.offsets[pair][lane][half])
    }

    #[inline(always)]
    fn quantize_input(values: &[f32]) -> InputBlock {
        let (bytes, scale) = quantize_to_i8::<256>(values);
        let mut group_sums = [[0; 2]; 4];
        for (total, group) in group_sums.as_flattened_mut().iter_mut().zip(bytes.as_chunks::<32>().0) {
            *total = group.iter().map(|&byte| i16::from(byte)).sum();
        }
        InputBlock { bytes, group_sums, scale }
    }

    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    unsafe fn multiply(&self, inputs: &[InputBlock], sums: &mut [RowSums]) {
        for (pair, nibbles) in self.nibbles.as_chunks::<8>().0.iter().enumerate() {
            prefetch_later_tile(self, 2 * pair, 8);
            self.add_group::<0>(nibbles, pair, inputs, sums);
            prefetch_later_tile(self, 2 * pair + 1, 8);
            self.add_group::<4>(nibbles, pair, inputs, sums);
        }
        let block_scale = self.block_scale.vector();
        let block_offset = self.block_offset.vector();
        for (input, sums) in inputs.iter().zip(sums) {
            let mut offsets = _mm256_setzero_si256();
            for (pairs, group_sums) in self.offsets.iter().zip(&input.group_sums) {
                offsets = _mm256_add_epi32(offsets, _mm256_madd_epi16(widen_pairs(pairs), broadcast_pair(*group_sums)));
            }
            let product = _mm256_mul_ps(sums.take_integer(), block_scale);
            let product = _mm256_fnmadd_ps(_mm256_cvtepi32_ps(offsets), block_offset, product);
            sums.total = _mm256_fmadd_ps(product, _mm256_set1_ps(input.scale), sums.total);
        }
    }
}

impl Q4K {
    /// Adds one group's products to every row's integer sums. `SHIFT` is 0 for a pair's first group, and 4 for its
    /// second.
    ///
    /// The group's weights stay in registers for all rows. Sixteen products of at most 15 × 127 fit in 16 bits.
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    fn add_group<const SHIFT: i32>(
        &self,
        nibbles: &[ByteQuads; 8],
        pair: usize,
        inputs: &[InputBlock],
        sums: &mut [RowSums],
    ) {
        let mut weights = [_mm256_set1_epi8(15); 8];
        for (weights, nibbles) in weights.iter_mut().zip(nibbles) {
            *weights = _mm256_and_si256(*weights, _mm256_srli_epi16::<SHIFT>(nibbles.vector()));
        }
        let scales = duplicate_in_pairs(widen_pairs(&self.scales[pair]), SHIFT > 0);
        for (input, sums) in inputs.iter().zip(sums) {
            let products = dot(&weights, &input.bytes, 64 * pair + 8 * SHIFT as usize);
            sums.integer = _mm256_add_epi32(sums.integer, _mm256_madd_epi16(products, scales));
        }
    }
}
