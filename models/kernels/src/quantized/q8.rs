//! Q8_0: 32 weights of eight bits, with one scale.

use std::arch::x86_64::*;

use super::{Halves, LANES, Quads, Sums, Tile, look_ahead, spread, to_bytes};

pub(super) struct Q8 {
    bytes: [Quads; 8],
    scale: Halves,
}

impl Tile for Q8 {
    const VALUES: usize = 32;
    const BYTES: usize = 34;
    type Input = ([i8; 32], f32);

    fn pack(blocks: [&[u8]; LANES]) -> Self {
        Self { bytes: Quads::interleave(blocks, 2), scale: Halves::at(blocks, 0) }
    }

    fn weight(&self, lane: usize, index: usize) -> f32 {
        self.scale.get(lane) * f32::from(Quads::byte(&self.bytes, lane, index) as i8)
    }

    #[inline(always)]
    fn round(values: &[f32]) -> Self::Input {
        to_bytes(values)
    }

    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    unsafe fn multiply(&self, inputs: &[Self::Input], sums: &mut [Sums]) {
        look_ahead(self, 0, 1);
        for ((bytes, step), sums) in inputs.iter().zip(sums) {
            let mut products = _mm256_setzero_si256();
            for (quad, weights) in self.bytes.iter().map(Quads::vector).enumerate() {
                // The instruction takes one side unsigned, so the weights' signs move to the inputs.
                let pairs =
                    _mm256_maddubs_epi16(_mm256_abs_epi8(weights), _mm256_sign_epi8(spread(bytes, quad), weights));
                products = _mm256_add_epi32(products, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
            }
            let scale = _mm256_mul_ps(self.scale.vector(), _mm256_set1_ps(*step));
            sums.total = _mm256_fmadd_ps(_mm256_cvtepi32_ps(products), scale, sums.total);
        }
    }
}
