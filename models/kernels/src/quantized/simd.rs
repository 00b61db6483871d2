//! The interleaved fields that tiles are made of, and the vector operations on them.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::tile::LANES;

/// Four consecutive bytes from each of eight blocks, which together fill one vector.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct ByteQuads([[u8; 4]; LANES]);

impl ByteQuads {
    /// Interleaves the field of `4 * N` bytes that starts at `offset` in each block.
    pub(super) fn interleave<const N: usize>(blocks: [&[u8]; LANES], offset: usize) -> [Self; N] {
        let quads = blocks.map(|block| &block[offset..].as_chunks::<4>().0[..N]);
        std::array::from_fn(|index| Self(std::array::from_fn(|lane| quads[lane][index])))
    }

    /// Returns the byte that was at `index` in the field of the block in `lane`.
    pub(super) fn byte(field: &[Self], lane: usize, index: usize) -> u8 {
        field[index / 4].0[lane][index % 4]
    }

    #[inline(always)]
    pub(super) fn vector(&self) -> __m256i {
        cast(self.0)
    }
}

/// One half-precision scale from each of eight blocks.
pub(super) struct F16Scales([u16; LANES]);

impl F16Scales {
    /// Reads the scale at `offset` in each block.
    pub(super) fn read(blocks: [&[u8]; LANES], offset: usize) -> Self {
        Self(blocks.map(|block| u16::from_le_bytes([block[offset], block[offset + 1]])))
    }

    pub(super) fn get(&self, lane: usize) -> f32 {
        half::f16::from_bits(self.0[lane]).to_f32()
    }

    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    pub(super) fn vector(&self) -> __m256 {
        _mm256_cvtph_ps(cast(self.0))
    }
}

/// Multiplies the unsigned `weights` by the `inputs` from `start` on, and returns two 16-bit sums for each output
/// feature. The sums may wrap.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn dot<const N: usize>(weights: &[__m256i; N], inputs: &[i8], start: usize) -> __m256i {
    let inputs = &inputs[start..][..4 * N];
    let mut sums = _mm256_setzero_si256();
    for (quad, weights) in weights.iter().enumerate() {
        sums = _mm256_add_epi16(sums, _mm256_maddubs_epi16(*weights, broadcast_quad(inputs, quad)));
    }
    sums
}

/// Repeats the four bytes from `4 * index` on across a vector.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn broadcast_quad(bytes: &[i8], index: usize) -> __m256i {
    _mm256_set1_epi32(cast(bytes.as_chunks::<4>().0[index]))
}

/// Repeats two 16-bit integers across a vector.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn broadcast_pair(pair: [i16; 2]) -> __m256i {
    _mm256_set1_epi32(cast(pair))
}

/// Widens two signed bytes from each of eight blocks to 16-bit integers.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn widen_pairs(pairs: &[[i8; 2]; LANES]) -> __m256i {
    _mm256_cvtepi8_epi16(cast(*pairs))
}

/// Replaces each pair of 16-bit integers by two copies of its first member, or of its second if `second` is set.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn duplicate_in_pairs(pairs: __m256i, second: bool) -> __m256i {
    let first = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 8, 9, 12, 13, 12, 13));
    _mm256_shuffle_epi8(pairs, _mm256_add_epi8(first, _mm256_set1_epi8(2 * i8::from(second))))
}
