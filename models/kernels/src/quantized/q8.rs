//! The Q8_0 format. A block has 32 weights of eight bits, and one scale.

use std::arch::x86_64::*;

use super::simd::{ByteQuads, F16Scales, broadcast_quad};
use super::tile::{LANES, RowSums, Tile, prefetch_later_tile, quantize_to_i8};

pub(super) struct Q8 {
    bytes: [ByteQuads; 8],
    scale: F16Scales,
}

pub(super) struct InputBlock {
    bytes: [i8; 32],
    scale: f32,
}

impl Tile for Q8 {
    const BLOCK_WEIGHTS: usize = 32;
    const BLOCK_BYTES: usize = 34;
    type InputBlock = InputBlock;

    fn pack(blocks: [&[u8]; LANES]) -> Self {
        Self { bytes: ByteQuads::interleave(blocks, 2), scale: F16Scales::read(blocks, 0) }
    }

    fn weight(&self, lane: usize, index: usize) -> f32 {
        self.scale.get(lane) * f32::from(ByteQuads::byte(&self.bytes, lane, index) as i8)
    }

    #[inline(always)]
    fn quantize_input(values: &[f32]) -> InputBlock {
        let (bytes, scale) = quantize_to_i8(values);
        InputBlock { bytes, scale }
    }

    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    unsafe fn multiply(&self, inputs: &[InputBlock], sums: &mut [RowSums]) {
        prefetch_later_tile(self, 0, 1);
        for (input, sums) in inputs.iter().zip(sums) {
            let mut products = _mm256_setzero_si256();
            for (quad, weights) in self.bytes.iter().map(ByteQuads::vector).enumerate() {
                // The instruction takes one side unsigned, so the weights' signs move to the inputs.
                let signed_inputs = _mm256_sign_epi8(broadcast_quad(&input.bytes, quad), weights);
                let pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(weights), signed_inputs);
                products = _mm256_add_epi32(products, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
            }
            let scale = _mm256_mul_ps(self.scale.vector(), _mm256_set1_ps(input.scale));
            sums.total = _mm256_fmadd_ps(_mm256_cvtepi32_ps(products), scale, sums.total);
        }
    }
}
