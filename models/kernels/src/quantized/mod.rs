//! Matrix products with weights in GGUF's block formats. Inputs are quantised to eight bits, and multiplied as
//! integers.
//!
//! A *tile* interleaves one block from each of eight output features, four bytes at a time. One vector then holds four
//! weights of each feature, and is multiplied by four inputs that are repeated across it, so nothing is ever summed
//! across a vector. A *strip* is all the tiles of those eight features.

mod q4k;
mod q6k;
mod q8;
mod simd;
mod tile;

use std::arch::x86_64::*;
use std::ops::Range;

use bytemuck::cast;
use rayon::prelude::*;
use tile::{LANES, RowSums, Tile};

use crate::cpu::Kernels;
use crate::matrix::Matrix;
use crate::output::{OutputMatrix, bias_at};
use crate::tiling::split_evenly;

/// The most input rows that share one unpacking of a tile.
const CHUNK_ROWS: usize = 32;
/// The size of one task's weights. They stay in the second-level cache while the inputs stream past them.
const TASK_WEIGHT_BYTES: usize = 64 << 10;

/// A GGUF quantisation format for which there is a kernel.
#[derive(Debug, Clone, Copy)]
pub enum BlockFormat {
    Q4K,
    Q6K,
    /// The format that GGUF calls Q8_0.
    Q8,
}

struct QuantizedMatrix<T> {
    /// The strips, one after another. Each has `blocks_per_row` tiles.
    tiles: Vec<T>,
    blocks_per_row: usize,
    out_features: usize,
}

impl Kernels {
    /// Packs quantised weights for multiplication. As in a GGUF file, `bytes` has the blocks of `in_features` weights
    /// for each output feature.
    pub fn quantized(self, format: BlockFormat, bytes: &[u8], in_features: usize) -> Box<dyn Matrix> {
        match format {
            BlockFormat::Q4K => Box::new(QuantizedMatrix::<q4k::Q4K>::pack(bytes, in_features)),
            BlockFormat::Q6K => Box::new(QuantizedMatrix::<q6k::Q6K>::pack(bytes, in_features)),
            BlockFormat::Q8 => Box::new(QuantizedMatrix::<q8::Q8>::pack(bytes, in_features)),
        }
    }
}

impl<T: Tile> QuantizedMatrix<T> {
    fn pack(bytes: &[u8], in_features: usize) -> Self {
        let blocks_per_row = in_features / T::BLOCK_WEIGHTS;
        let out_features = bytes.len() / (blocks_per_row * T::BLOCK_BYTES);
        let pack_tile = |index: usize| {
            let strip = index / blocks_per_row;
            let block = index % blocks_per_row;
            T::pack(std::array::from_fn(|lane| {
                // Lanes past the last output feature repeat it, and are never written out.
                let feature = (strip * LANES + lane).min(out_features - 1);
                &bytes[(feature * blocks_per_row + block) * T::BLOCK_BYTES..][..T::BLOCK_BYTES]
            }))
        };
        let tile_count = out_features.div_ceil(LANES) * blocks_per_row;
        Self { tiles: (0..tile_count).into_par_iter().map(pack_tile).collect(), blocks_per_row, out_features }
    }

    /// Quantises input rows. The result has the first block of every row, then the second of every row, and so on.
    #[target_feature(enable = "avx2,fma,f16c")]
    fn quantize_inputs(&self, rows: &[f32]) -> Vec<T::InputBlock> {
        let mut quantized = Vec::with_capacity(rows.len() / T::BLOCK_WEIGHTS);
        for block in 0..self.blocks_per_row {
            for row in rows.chunks(self.blocks_per_row * T::BLOCK_WEIGHTS) {
                quantized.push(T::quantize_input(&row[block * T::BLOCK_WEIGHTS..]));
            }
        }
        quantized
    }
}

impl<T: Tile> Matrix for QuantizedMatrix<T> {
    fn apply(&self, inputs: &[f32], bias: Option<&[f32]>) -> Vec<f32> {
        let in_features = self.blocks_per_row * T::BLOCK_WEIGHTS;
        let row_count = inputs.len() / in_features;
        let chunks: Vec<_> = split_evenly(0..row_count, CHUNK_ROWS).collect();
        let quantize_chunk = |rows: &Range<usize>| {
            // SAFETY: only `Kernels` makes a matrix, so the processor has the features.
            unsafe { self.quantize_inputs(&inputs[rows.start * in_features..rows.end * in_features]) }
        };
        let quantized_chunks: Vec<_> = chunks.par_iter().map(quantize_chunk).collect();
        let strips_per_task = (TASK_WEIGHT_BYTES / (self.blocks_per_row * size_of::<T>())).max(2);
        let fill = |output: &OutputMatrix<'_>| {
            self.tiles.par_chunks(strips_per_task * self.blocks_per_row).enumerate().for_each(|(task, tiles)| {
                for (rows, inputs) in chunks.iter().zip(&quantized_chunks) {
                    for (strip, index) in tiles.chunks(self.blocks_per_row).zip(task * strips_per_task..) {
                        let column = index * LANES;
                        let bias = bias_at(bias, column);
                        // SAFETY: only `Kernels` makes a matrix, and each chunk of each strip is computed once.
                        unsafe { multiply_strip(strip, inputs, bias, output, rows.start, column) }
                    }
                }
            });
        };
        // SAFETY: the chunks cover the rows, and the strips cover the columns.
        unsafe { OutputMatrix::build(row_count, self.out_features, fill) }
    }

    fn row(&self, index: usize) -> Vec<f32> {
        let strip = &self.tiles[index / LANES * self.blocks_per_row..][..self.blocks_per_row];
        let lane = index % LANES;
        strip.iter().flat_map(|tile| (0..T::BLOCK_WEIGHTS).map(move |offset| tile.weight(lane, offset))).collect()
    }
}

/// Multiplies one chunk of input rows by `strip`, adds `bias`, and writes the results from `first_row` and `column` on.
///
/// # Safety
/// No other thread may write these rows and columns of `output`.
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn multiply_strip<T: Tile>(
    strip: &[T],
    inputs: &[T::InputBlock],
    bias: [f32; LANES],
    output: &OutputMatrix<'_>,
    first_row: usize,
    column: usize,
) {
    let mut sums = [RowSums { integer: _mm256_setzero_si256(), total: cast(bias) }; CHUNK_ROWS];
    let sums = &mut sums[..inputs.len() / strip.len()];
    for (tile, inputs) in strip.iter().zip(inputs.chunks_exact(sums.len())) {
        // SAFETY: this function enables the features.
        unsafe { tile.multiply(inputs, sums) };
    }
    for (sums, row) in sums.iter().zip(first_row..) {
        let values: [f32; LANES] = cast(sums.total);
        // SAFETY: the caller guarantees that no other thread writes these cells.
        unsafe { output.write(row, column, values, LANES.min(output.columns - column)) };
    }
}
