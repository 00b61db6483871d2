//! Matrix products in 16-bit integers, of which one instruction multiplies twice as many as of floats.
//!
//! Each row of the weights and of the inputs is scaled to one fixed length, and rounded. By the Cauchy-Schwarz
//! inequality, no sum can then leave 32 bits. The sums are exact, so AVX2 and AVX-512 give the same bits.

use std::arch::x86_64::*;
use std::array::from_fn;
use std::mem::transmute;
use std::ops::Range;

use rayon::prelude::*;

use crate::cpu::Kernels;
use crate::matrix::Matrix;
use crate::output::{OutputMatrix, bias_at};
use crate::panel::TILE_ROWS;
use crate::rowwise::sum;
use crate::tiling::{split_evenly, with_row_count};

/// The Euclidean length to which a row is scaled. Even a row with a single value then fits 16 bits.
const ROW_LENGTH: f32 = 32_000.0;
/// The number of outputs in a panel. Their 32-bit sums fill four AVX-512 vectors.
const PANEL_OUTPUTS: usize = 64;
/// The number of those outputs that AVX2 sums at a time, in two vectors.
const AVX2_OUTPUTS: usize = 16;
/// The most input rows of one task. They stay in the second-level cache while the weights stream past them.
const TASK_ROWS: usize = 8 * TILE_ROWS;

/// The values of two neighbouring input features, which one lane multiplies and adds up.
type Pair = [i16; 2];

/// The weights of one pair of input features, for each output of a panel.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([Pair; PANEL_OUTPUTS]);

/// The sums of a few input rows with one panel.
type Tile<const R: usize> = [[i32; PANEL_OUTPUTS]; R];

struct Int16Matrix {
    /// The panels, one after another. Each has a line for every pair of input features.
    lines: Vec<Line>,
    /// For each output feature, the factor that turns its weights back into floats.
    scales: Vec<f32>,
    in_features: usize,
    use_vnni: bool,
}

/// Rows of floats, rounded to integers.
struct RoundedRows {
    pairs: Vec<Pair>,
    pairs_per_row: usize,
    /// For each row, the factor that turns it back into floats.
    scales: Vec<f32>,
}

/// One task's input rows, and the panel that they are multiplied by.
struct Product<'a> {
    matrix: &'a Int16Matrix,
    inputs: &'a RoundedRows,
    /// The row of the output that belongs to the first of `inputs`.
    first_row: usize,
    panel: usize,
    /// The panel's part of the matrix's scales.
    scales: [f32; PANEL_OUTPUTS],
    bias: [f32; PANEL_OUTPUTS],
    output: &'a OutputMatrix<'a>,
}

impl Kernels {
    /// Does as [`Self::dense`], for a product that is about twice as fast, and right to about three decimal digits.
    pub fn dense_int16(self, weights: &[f32], in_features: usize) -> Box<dyn Matrix> {
        // Floats in AVX-512 are faster than integers in AVX2.
        if self.has_avx512 && !self.has_vnni {
            return self.dense(weights, in_features);
        }
        // SAFETY: `self` proves the features.
        let RoundedRows { pairs, pairs_per_row, scales } = unsafe { RoundedRows::new(weights, in_features) };
        let mut lines = vec![Line([[0; 2]; PANEL_OUTPUTS]); scales.len().div_ceil(PANEL_OUTPUTS) * pairs_per_row];
        for (panel, rows) in lines.chunks_mut(pairs_per_row).zip(pairs.chunks(PANEL_OUTPUTS * pairs_per_row)) {
            for (lane, row) in rows.chunks(pairs_per_row).enumerate() {
                panel.iter_mut().zip(row).for_each(|(line, pair)| line.0[lane] = *pair);
            }
        }
        Box::new(Int16Matrix { lines, scales, in_features, use_vnni: self.has_vnni })
    }
}

impl RoundedRows {
    /// Rounds rows of `width` values. A row of odd width gets a zero at its end.
    #[target_feature(enable = "avx2,fma,f16c")]
    fn new(values: &[f32], width: usize) -> Self {
        /// Adding this constant to a float leaves its rounded integer in the lowest bits of the sum.
        const ROUNDING_BIAS: f32 = 12_582_912.0;
        let pairs_per_row = width.div_ceil(2);
        let mut pairs = vec![[0; 2]; values.len() / width * pairs_per_row];
        let mut scales = Vec::new();
        for (row, pairs) in values.chunks(width).zip(pairs.chunks_mut(pairs_per_row)) {
            // A row that is not finite gets a scale that is not, and so do its results.
            let scale = sum(row, |value| value * value).sqrt() / ROW_LENGTH;
            let factor = if scale > 0.0 { scale.recip() } else { 0.0 };
            for (integer, value) in pairs.as_flattened_mut().iter_mut().zip(row) {
                *integer = value.mul_add(factor, ROUNDING_BIAS).to_bits() as i16;
            }
            scales.push(scale);
        }
        Self { pairs, pairs_per_row, scales }
    }

    /// Returns the `R` rows from `first` on.
    #[inline(always)]
    fn rows<const R: usize>(&self, first: usize) -> [&[Pair]; R] {
        from_fn(|row| &self.pairs[(first + row) * self.pairs_per_row..][..self.pairs_per_row])
    }
}

impl Int16Matrix {
    fn panel(&self, index: usize) -> &[Line] {
        let line_count = self.in_features.div_ceil(2);
        &self.lines[index * line_count..][..line_count]
    }
}

impl Matrix for Int16Matrix {
    fn apply(&self, inputs: &[f32], bias: Option<&[f32]>) -> Vec<f32> {
        let row_count = inputs.len() / self.in_features;
        let tasks: Vec<_> = split_evenly(0..row_count, TASK_ROWS).collect();
        let fill = |output: &OutputMatrix<'_>| {
            tasks.par_iter().for_each(|rows| {
                let inputs = &inputs[rows.start * self.in_features..rows.end * self.in_features];
                // SAFETY: only `Kernels` makes a matrix.
                let inputs = &unsafe { RoundedRows::new(inputs, self.in_features) };
                (0..self.scales.len().div_ceil(PANEL_OUTPUTS)).into_par_iter().for_each(|panel| {
                    let scales = bias_at(Some(&self.scales), panel * PANEL_OUTPUTS);
                    let bias = bias_at(bias, panel * PANEL_OUTPUTS);
                    // SAFETY: each panel is computed once for each task.
                    unsafe {
                        Product { matrix: self, inputs, first_row: rows.start, panel, scales, bias, output }.run()
                    }
                });
            });
        };
        // SAFETY: the tasks cover the rows, and the panels cover the columns.
        unsafe { OutputMatrix::build(row_count, self.scales.len(), fill) }
    }

    fn row(&self, index: usize) -> Vec<f32> {
        let integers = self.panel(index / PANEL_OUTPUTS).iter().flat_map(|line| line.0[index % PANEL_OUTPUTS]);
        integers.take(self.in_features).map(|integer| f32::from(integer) * self.scales[index]).collect()
    }
}

impl Product<'_> {
    /// Computes and writes the product, a tile at a time.
    ///
    /// # Safety
    /// No other thread may write these rows of the panel's columns.
    unsafe fn run(&self) {
        for rows in split_evenly(0..self.inputs.scales.len(), TILE_ROWS) {
            // SAFETY: only `Kernels` makes a matrix, and the cells are the caller's.
            unsafe {
                if self.matrix.use_vnni {
                    with_row_count!(rows.len(), multiply_tile_vnni(self, rows))
                } else {
                    with_row_count!(rows.len(), multiply_tile_avx2(self, rows))
                }
            }
        }
    }

    /// Turns a tile's sums into floats, adds the bias, and writes them.
    ///
    /// # Safety
    /// No other thread may write this tile of the output.
    #[inline(always)]
    unsafe fn write<const R: usize>(&self, rows: Range<usize>, tile: &Tile<R>) {
        let column = self.panel * PANEL_OUTPUTS;
        let count = PANEL_OUTPUTS.min(self.output.columns - column);
        for (row, sums) in rows.zip(tile) {
            let row_scale = self.inputs.scales[row];
            let mut values = self.bias;
            for (value, (sum, scale)) in values.iter_mut().zip(sums.iter().zip(self.scales)) {
                *value = (*sum as f32).mul_add(row_scale * scale, *value);
            }
            // SAFETY: the caller guarantees that no other thread writes these cells.
            unsafe { self.output.write(self.first_row + row, column, values, count) };
        }
    }
}

/// Computes the tile of the `R` input rows in `rows` with AVX-512.
///
/// # Safety
/// The processor must have AVX-512 with VNNI, and no other thread may write this tile of the output.
#[target_feature(enable = "avx512f,avx512vnni,fma")]
unsafe fn multiply_tile_vnni<const R: usize>(product: &Product<'_>, rows: Range<usize>) {
    let inputs = product.inputs.rows::<R>(rows.start);
    let panel = &product.matrix.panel(product.panel)[..product.inputs.pairs_per_row];
    let mut sums = [[_mm512_setzero_si512(); 4]; R];
    for (index, line) in panel.iter().enumerate() {
        // SAFETY: a line is four vectors.
        let weights = unsafe { transmute::<[Pair; PANEL_OUTPUTS], [__m512i; 4]>(line.0) };
        for (sums, input) in sums.iter_mut().zip(inputs) {
            // SAFETY: the panel was cut to the length of a row.
            let pair = _mm512_set1_epi32(bytemuck::cast(unsafe { *input.get_unchecked(index) }));
            for (sum, weights) in sums.iter_mut().zip(weights) {
                *sum = _mm512_dpwssd_epi32(*sum, pair, weights);
            }
        }
    }
    // SAFETY: four vectors are a panel's sums, and the cells are the caller's.
    unsafe { product.write(rows, &sums.map(|sums| transmute::<[__m512i; 4], [i32; PANEL_OUTPUTS]>(sums))) }
}

/// Computes the tile of the `R` input rows in `rows` with AVX2.
///
/// # Safety
/// No other thread may write this tile of the output.
#[target_feature(enable = "avx2,fma")]
unsafe fn multiply_tile_avx2<const R: usize>(product: &Product<'_>, rows: Range<usize>) {
    let inputs = product.inputs.rows::<R>(rows.start);
    let panel = &product.matrix.panel(product.panel)[..product.inputs.pairs_per_row];
    let mut tile: Tile<R> = [[0; PANEL_OUTPUTS]; R];
    for part in 0..PANEL_OUTPUTS / AVX2_OUTPUTS {
        let mut sums = [[_mm256_setzero_si256(); 2]; R];
        for (index, line) in panel.iter().enumerate() {
            let weights: [__m256i; 2] = bytemuck::cast(line.0.as_chunks::<AVX2_OUTPUTS>().0[part]);
            for (sums, input) in sums.iter_mut().zip(inputs) {
                // SAFETY: the panel was cut to the length of a row.
                let pair = _mm256_set1_epi32(bytemuck::cast(unsafe { *input.get_unchecked(index) }));
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pair, weights));
                }
            }
        }
        for (row, sums) in tile.iter_mut().zip(sums) {
            row.as_chunks_mut::<AVX2_OUTPUTS>().0[part] = bytemuck::cast(sums);
        }
    }
    // SAFETY: the cells are the caller's.
    unsafe { product.write(rows, &tile) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AVX2: Kernels = Kernels { has_avx512: false, has_vnni: false };
    const WIDTH: usize = 37;

    fn waves(rows: usize) -> Vec<f32> {
        (0..rows * WIDTH).map(|index| (index as f32).sin()).collect()
    }

    #[test]
    fn a_product_is_close_to_that_of_floats_whatever_the_batch() {
        let weights = waves(150);
        let inputs = waves(101);
        let bias = Some(&inputs[..150]);
        let exact = AVX2.dense(&weights, WIDTH).apply(&inputs, bias);
        for kernels in [AVX2, Kernels::detect().unwrap()] {
            let matrix = kernels.dense_int16(&weights, WIDTH);
            let found = matrix.apply(&inputs, bias);
            assert_eq!(found.len(), exact.len());
            assert!(found.iter().zip(&exact).all(|(found, exact)| (found - exact).abs() < 2e-3));
            assert_eq!(matrix.apply(&inputs[100 * WIDTH..], bias), found[100 * 150..]);
            assert!(matrix.row(149).iter().zip(&weights[149 * WIDTH..]).all(|(a, b)| (a - b).abs() < 1e-4));
        }
    }

    #[test]
    fn the_largest_sums_do_not_overflow() {
        let mut one_value = vec![0.0; 4096];
        one_value[7] = -3.0;
        for (row, product) in [(one_value, 9.0), (vec![2.0; 4096], 16_384.0), (vec![0.0; 4096], 0.0)] {
            for kernels in [AVX2, Kernels::detect().unwrap()] {
                let found = kernels.dense_int16(&row, row.len()).apply(&row, None)[0];
                assert!((found - product).abs() <= product * 1e-3, "{found} is not {product}");
            }
        }
    }

    #[test]
    fn an_input_that_is_not_finite_spoils_its_own_row_alone() {
        for bad in [f32::NAN, f32::INFINITY] {
            let found = AVX2.dense_int16(&[1.0, 1.0], 2).apply(&[bad, 1.0, 1.0, 1.0], None);
            assert_eq!([found[0].is_finite(), found[1].is_finite()], [false, true]);
        }
    }
}
