//! Matrix products with float weights, which are packed into [panels](crate::panel).

use std::array::from_fn;
use std::ops::Range;

use rayon::prelude::*;

use crate::avx512::{TILE_PANELS, multiply_tile_avx512};
use crate::cpu::Kernels;
use crate::matrix::Matrix;
use crate::output::{OutputMatrix, bias_at};
use crate::panel::{Accumulators, Element, PANEL_WIDTH, TILE_ROWS};
use crate::tiling::{split_evenly, with_row_count};

/// The size of one task's input rows. They stay in the second-level cache while the weights stream past them.
const TASK_INPUT_BYTES: usize = 192 << 10;

/// One input feature's weights for sixteen outputs. The alignment keeps a vector load within one cache line.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct AlignedLine<T>([T; PANEL_WIDTH]);

struct DenseMatrix<T> {
    /// The panels, one after another. Each has a line for every input feature.
    lines: Vec<AlignedLine<T>>,
    in_features: usize,
    out_features: usize,
    use_avx512: bool,
}

impl Kernels {
    /// Packs float weights for multiplication. `weights` has `in_features` values for each output feature.
    pub fn dense<T: Element>(self, weights: &[T], in_features: usize) -> Box<dyn Matrix> {
        let out_features = weights.len() / in_features;
        let panel_count = out_features.div_ceil(PANEL_WIDTH);
        let mut lines = vec![AlignedLine([T::default(); PANEL_WIDTH]); panel_count * in_features];
        lines.par_chunks_mut(in_features).zip(weights.par_chunks(PANEL_WIDTH * in_features)).for_each(
            |(panel, rows)| {
                for (lane, row) in rows.chunks(in_features).enumerate() {
                    panel.iter_mut().zip(row).for_each(|(line, weight)| line.0[lane] = *weight);
                }
            },
        );
        Box::new(DenseMatrix { lines, in_features, out_features, use_avx512: self.has_avx512 })
    }
}

impl<T: Element> DenseMatrix<T> {
    fn panel(&self, index: usize) -> &[[T; PANEL_WIDTH]] {
        const { assert!(size_of::<AlignedLine<T>>() == size_of::<[T; PANEL_WIDTH]>()) };
        let lines = &self.lines[index * self.in_features..][..self.in_features];
        // SAFETY: a line consists of its array alone, without padding.
        unsafe { std::slice::from_raw_parts(lines.as_ptr().cast(), lines.len()) }
    }
}

impl<T: Element> Matrix for DenseMatrix<T> {
    fn apply(&self, inputs: &[f32], bias: Option<&[f32]>) -> Vec<f32> {
        let row_count = inputs.len() / self.in_features;
        let rows_per_task = (TASK_INPUT_BYTES / size_of::<f32>() / self.in_features).max(4 * TILE_ROWS);
        let tiles: Vec<_> = split_evenly(0..row_count, TILE_ROWS).collect();
        let panel_count = self.out_features.div_ceil(PANEL_WIDTH);
        let fill = |output: &OutputMatrix<'_>| {
            tiles.par_chunks(rows_per_task / TILE_ROWS).for_each(|tiles| {
                (0..panel_count).into_par_iter().step_by(TILE_PANELS).for_each(|first_panel| {
                    if self.use_avx512 && (first_panel + TILE_PANELS) * PANEL_WIDTH <= self.out_features {
                        let column = first_panel * PANEL_WIDTH;
                        let panels = from_fn(|offset| self.panel(first_panel + offset));
                        let bias = bias_at(bias, column);
                        for rows in tiles {
                            // SAFETY: `Kernels` found AVX-512, and each tile of each panel is computed once.
                            unsafe {
                                with_row_count!(
                                    rows.len(),
                                    multiply_tile_avx512::<T>(panels, inputs, rows, &bias, output, column)
                                )
                            }
                        }
                        return;
                    }
                    for index in first_panel..panel_count.min(first_panel + TILE_PANELS) {
                        let column = index * PANEL_WIDTH;
                        let panel = self.panel(index);
                        let bias = bias_at(bias, column);
                        for rows in tiles {
                            // SAFETY: only `Kernels` makes a matrix, and each tile of each panel is computed once.
                            unsafe {
                                with_row_count!(
                                    rows.len(),
                                    multiply_tile::<T>(panel, inputs, rows, bias, output, column)
                                )
                            }
                        }
                    }
                });
            });
        };
        // SAFETY: the tiles cover the rows, and the panels cover the columns.
        unsafe { OutputMatrix::build(row_count, self.out_features, fill) }
    }

    fn row(&self, index: usize) -> Vec<f32> {
        self.panel(index / PANEL_WIDTH).iter().map(|line| line[index % PANEL_WIDTH].to_f32()).collect()
    }
}

/// Multiplies the `R` input rows in `rows` by `panel`, adds `bias`, and writes the results from `column` on.
///
/// # Safety
/// No other thread may write this tile of `output`.
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn multiply_tile<const R: usize, T: Element>(
    panel: &[[T; PANEL_WIDTH]],
    inputs: &[f32],
    rows: &Range<usize>,
    bias: [f32; PANEL_WIDTH],
    output: &OutputMatrix<'_>,
    column: usize,
) {
    let mut sums = Accumulators::<R>::new(bias);
    sums.add_product(&inputs[rows.start * panel.len()..], panel.len(), panel);
    for row in 0..R {
        // SAFETY: the caller guarantees that no other thread writes these cells.
        unsafe { output.write(rows.start + row, column, sums.row(row), PANEL_WIDTH.min(output.columns - column)) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Both sides are the same kernel on a processor without AVX-512.
    #[test]
    fn avx512_and_avx2_give_the_same_bits() {
        fn check<T: Element>() {
            let value = |index: usize| (index as f32).sin();
            let weights: Vec<_> = (0..150 * 37).map(value).map(T::from_f32).collect();
            let inputs: Vec<_> = (0..11 * 37).map(value).collect();
            let multiply = |kernels: Kernels| kernels.dense(&weights, 37).apply(&inputs, Some(&inputs[..150]));
            assert_eq!(multiply(Kernels::detect().unwrap()), multiply(Kernels { has_avx512: false, has_vnni: false }));
        }
        check::<f32>();
        check::<half::f16>();
        check::<half::bf16>();
    }
}
