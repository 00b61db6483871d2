//! Matrices in GGUF's block formats. Inputs are rounded to eight bits, and multiplied as integers.
//!
//! A tile interleaves the blocks of eight outputs four bytes at a time. One vector then holds four weights of each, and
//! meets four inputs that are repeated across it, so nothing is ever summed across a vector.

mod q4k;
mod q6k;
mod q8;

use std::arch::x86_64::*;
use std::mem::transmute;

use rayon::prelude::*;

use crate::panel::prefetch;
use crate::sheet::{Sheet, bias_at};
use crate::{Kernels, Matrix, bands};

const LANES: usize = 8;
/// Rows of inputs that share the unpacking of a tile.
const HEIGHT: usize = 32;
/// A task's weights stay in the second-level cache while the inputs pass.
const TASK_BYTES: usize = 64 << 10;
/// How far ahead weights are asked for.
const AHEAD_BYTES: usize = 2048;

#[derive(Debug, Clone, Copy)]
pub enum Blocks {
    Q4K,
    Q6K,
    Q8,
}

/// One block of each of eight outputs.
trait Tile: Send + Sync + 'static {
    /// Of one block.
    const VALUES: usize;
    const BYTES: usize;
    /// As many inputs, rounded.
    type Input: Send + Sync;

    fn pack(blocks: [&[u8]; LANES]) -> Self;

    fn weight(&self, lane: usize, index: usize) -> f32;

    fn round(values: &[f32]) -> Self::Input;

    /// Adds each row's product with the tile to its sums.
    ///
    /// # Safety
    /// The processor must have AVX2, FMA and F16C.
    unsafe fn multiply(&self, inputs: &[Self::Input], sums: &mut [Sums]);
}

/// One row's sums for eight outputs.
#[derive(Clone, Copy)]
struct Sums {
    /// Within a tile, and zero between tiles.
    exact: __m256i,
    total: __m256,
}

impl Sums {
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    fn take_exact(&mut self) -> __m256 {
        _mm256_cvtepi32_ps(std::mem::replace(&mut self.exact, _mm256_setzero_si256()))
    }
}

/// Two 16-bit sums for each output, of unsigned `weights` times the bytes from `start` on. They may wrap.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn dot<const N: usize>(weights: &[__m256i; N], bytes: &[i8], start: usize) -> __m256i {
    let bytes = &bytes[start..][..4 * N];
    let mut sums = _mm256_setzero_si256();
    for (quad, weights) in weights.iter().enumerate() {
        sums = _mm256_add_epi16(sums, _mm256_maddubs_epi16(*weights, spread(bytes, quad)));
    }
    sums
}

/// Asks for one of `parts` of a later tile. Asking for all at once would stall the arithmetic.
#[inline(always)]
fn look_ahead<T>(tile: &T, part: usize, parts: usize) {
    let bytes = size_of::<T>() / parts;
    prefetch(std::ptr::from_ref(tile).wrapping_byte_add(AHEAD_BYTES + part * bytes), bytes);
}

/// Four bytes of each of eight blocks.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Quads([[u8; 4]; LANES]);

impl Quads {
    fn interleave<const N: usize>(blocks: [&[u8]; LANES], offset: usize) -> [Self; N] {
        let quads = blocks.map(|block| &block[offset..].as_chunks::<4>().0[..N]);
        std::array::from_fn(|index| Self(std::array::from_fn(|lane| quads[lane][index])))
    }

    /// The byte that was at `index` in one block's field.
    fn byte(field: &[Self], lane: usize, index: usize) -> u8 {
        field[index / 4].0[lane][index % 4]
    }

    #[inline(always)]
    fn vector(&self) -> __m256i {
        // SAFETY: any 32 bytes are a vector.
        unsafe { transmute(*self) }
    }
}

/// A 16-bit float of each of eight blocks.
struct Halves([u16; LANES]);

impl Halves {
    fn at(blocks: [&[u8]; LANES], offset: usize) -> Self {
        Self(blocks.map(|block| u16::from_le_bytes([block[offset], block[offset + 1]])))
    }

    fn get(&self, lane: usize) -> f32 {
        half::f16::from_bits(self.0[lane]).to_f32()
    }

    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    fn vector(&self) -> __m256 {
        // SAFETY: any 16 bytes are a vector.
        _mm256_cvtph_ps(unsafe { transmute::<[u16; LANES], __m128i>(self.0) })
    }
}

/// The values as multiples of a step, from -127 to 127, and that step. It is NaN if any value is.
#[inline(always)]
fn to_bytes<const N: usize>(values: &[f32]) -> ([i8; N], f32) {
    /// A sum with this has its rounded integer in its lowest bits.
    const SHIFT: f32 = 12_582_912.0;
    let values = &values[..N];
    let largest = f32::from_bits(values.iter().fold(0, |largest, value| largest.max(value.abs().to_bits())));
    let factor = if largest > 1e-30 { 127.0 / largest } else { 0.0 };
    let mut bytes = [0; N];
    bytes.iter_mut().zip(values).for_each(|(byte, value)| *byte = value.mul_add(factor, SHIFT).to_bits() as i8);
    (bytes, largest / 127.0)
}

/// The four bytes at `index`, across a vector.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn spread(bytes: &[i8], index: usize) -> __m256i {
    let quad = bytes.as_chunks::<4>().0[index];
    // SAFETY: any four bytes are an integer.
    _mm256_set1_epi32(unsafe { transmute::<[i8; 4], i32>(quad) })
}

/// Two 16-bit numbers, across a vector.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn spread_pair(pair: [i16; 2]) -> __m256i {
    // SAFETY: any four bytes are an integer.
    _mm256_set1_epi32(unsafe { transmute::<[i16; 2], i32>(pair) })
}

/// Two signed bytes of each of eight blocks, as 16-bit numbers.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn widen_pairs(pairs: &[[i8; 2]; LANES]) -> __m256i {
    // SAFETY: any 16 bytes are a vector.
    _mm256_cvtepi8_epi16(unsafe { transmute::<[[i8; 2]; LANES], __m128i>(*pairs) })
}

/// The first or the second number of each pair, twice.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
fn doubled(pairs: __m256i, second: bool) -> __m256i {
    let first = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 8, 9, 12, 13, 12, 13));
    _mm256_shuffle_epi8(pairs, _mm256_add_epi8(first, _mm256_set1_epi8(2 * i8::from(second))))
}

struct Quantized<T> {
    /// Strip after strip, each with a tile for every block of the inputs.
    tiles: Vec<T>,
    blocks: usize,
    outputs: usize,
}

impl Kernels {
    /// `bytes` has the blocks of `inputs` weights for each output, as a GGUF file does.
    pub fn quantized(self, format: Blocks, bytes: &[u8], inputs: usize) -> Box<dyn Matrix> {
        match format {
            Blocks::Q4K => Box::new(Quantized::<q4k::Q4K>::pack(bytes, inputs)),
            Blocks::Q6K => Box::new(Quantized::<q6k::Q6K>::pack(bytes, inputs)),
            Blocks::Q8 => Box::new(Quantized::<q8::Q8>::pack(bytes, inputs)),
        }
    }
}

impl<T: Tile> Quantized<T> {
    fn pack(bytes: &[u8], inputs: usize) -> Self {
        let blocks = inputs / T::VALUES;
        let outputs = bytes.len() / (blocks * T::BYTES);
        let tile = |index: usize| {
            let (strip, block) = (index / blocks, index % blocks);
            // Lanes past the last output repeat it, and are never written out.
            let output = |lane: usize| (strip * LANES + lane).min(outputs - 1);
            T::pack(std::array::from_fn(|lane| &bytes[(output(lane) * blocks + block) * T::BYTES..][..T::BYTES]))
        };
        Self { tiles: (0..outputs.div_ceil(LANES) * blocks).into_par_iter().map(tile).collect(), blocks, outputs }
    }

    /// Block after block, with every row's part of each.
    #[target_feature(enable = "avx2,fma,f16c")]
    fn round(&self, rows: &[f32]) -> Vec<T::Input> {
        let mut rounded = Vec::with_capacity(rows.len() / T::VALUES);
        for block in 0..self.blocks {
            for row in rows.chunks(self.blocks * T::VALUES) {
                rounded.push(T::round(&row[block * T::VALUES..]));
            }
        }
        rounded
    }
}

impl<T: Tile> Matrix for Quantized<T> {
    fn apply(&self, inputs: &[f32], bias: Option<&[f32]>) -> Vec<f32> {
        let width = self.blocks * T::VALUES;
        let bands: Vec<_> = bands(0..inputs.len() / width, HEIGHT).collect();
        // SAFETY: only `Kernels` makes a matrix.
        let round =
            |rows: &std::ops::Range<usize>| unsafe { self.round(&inputs[rows.start * width..rows.end * width]) };
        let rounded: Vec<_> = bands.par_iter().map(round).collect();
        let strips = (TASK_BYTES / (self.blocks * size_of::<T>())).max(2);
        let fill = |sheet: &Sheet<'_>| {
            self.tiles.par_chunks(strips * self.blocks).enumerate().for_each(|(task, tiles)| {
                for (rows, inputs) in bands.iter().zip(&rounded) {
                    for (tiles, index) in tiles.chunks(self.blocks).zip(task * strips..) {
                        let (corner, start) = ((rows.start, index * LANES), bias_at(bias, index * LANES));
                        // SAFETY: only `Kernels` makes a matrix, and each band of each strip is computed once.
                        unsafe { strip(tiles, inputs, start, sheet, corner) }
                    }
                }
            });
        };
        // SAFETY: the bands cover the rows, and the strips cover the columns.
        unsafe { Sheet::filled(inputs.len() / width, self.outputs, fill) }
    }

    fn row(&self, index: usize) -> Vec<f32> {
        let tiles = &self.tiles[index / LANES * self.blocks..][..self.blocks];
        tiles.iter().flat_map(|tile| (0..T::VALUES).map(move |at| tile.weight(index % LANES, at))).collect()
    }
}

/// # Safety
/// No other thread may write these rows and columns of `sheet`.
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn strip<T: Tile>(
    tiles: &[T],
    inputs: &[T::Input],
    start: [f32; LANES],
    sheet: &Sheet<'_>,
    (first, column): (usize, usize),
) {
    // SAFETY: a vector is eight floats, the features are enabled, and the cells are the caller's.
    unsafe {
        let mut sums =
            [Sums { exact: _mm256_setzero_si256(), total: transmute::<[f32; LANES], __m256>(start) }; HEIGHT];
        let sums = &mut sums[..inputs.len() / tiles.len()];
        for (tile, inputs) in tiles.iter().zip(inputs.chunks_exact(sums.len())) {
            tile.multiply(inputs, sums);
        }
        for (sums, row) in sums.iter().zip(first..) {
            sheet.write(row, column, transmute::<__m256, [f32; LANES]>(sums.total), LANES.min(sheet.width - column));
        }
    }
}
