//! Matrices of floats.

use std::array::from_fn;
use std::ops::Range;

use rayon::prelude::*;

use crate::panel::{Element, HEIGHT, Sums, WIDTH};
use crate::sheet::{Sheet, bias_at};
use crate::wide::{PANELS, wide_tile};
use crate::{Kernels, Matrix, bands, with_height};

/// A task's inputs stay in the second-level cache while its weights stream past them.
const TASK_INPUT_BYTES: usize = 192 << 10;

/// One input's weights for sixteen outputs. It never straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Line<T>([T; WIDTH]);

struct Dense<T> {
    /// Panel after panel, each with a line for every input.
    lines: Vec<Line<T>>,
    inputs: usize,
    outputs: usize,
    is_wide: bool,
}

impl Kernels {
    /// `weights` has `inputs` values for each output.
    pub fn dense<T: Element>(self, weights: &[T], inputs: usize) -> Box<dyn Matrix> {
        let outputs = weights.len() / inputs;
        let mut lines = vec![Line([T::default(); WIDTH]); outputs.div_ceil(WIDTH) * inputs];
        lines.par_chunks_mut(inputs).zip(weights.par_chunks(WIDTH * inputs)).for_each(|(panel, rows)| {
            for (lane, row) in rows.chunks(inputs).enumerate() {
                panel.iter_mut().zip(row).for_each(|(line, weight)| line.0[lane] = *weight);
            }
        });
        Box::new(Dense { lines, inputs, outputs, is_wide: self.has_avx512 })
    }
}

impl<T: Element> Dense<T> {
    fn panel(&self, index: usize) -> &[[T; WIDTH]] {
        const { assert!(size_of::<Line<T>>() == size_of::<[T; WIDTH]>()) };
        let lines = &self.lines[index * self.inputs..][..self.inputs];
        // SAFETY: a line is its array and no more.
        unsafe { std::slice::from_raw_parts(lines.as_ptr().cast(), lines.len()) }
    }
}

impl<T: Element> Matrix for Dense<T> {
    fn apply(&self, inputs: &[f32], bias: Option<&[f32]>) -> Vec<f32> {
        let rows = inputs.len() / self.inputs;
        let height = (TASK_INPUT_BYTES / size_of::<f32>() / self.inputs).max(4 * HEIGHT);
        let tiles: Vec<_> = bands(0..rows, HEIGHT).collect();
        let panels = self.outputs.div_ceil(WIDTH);
        let fill = |sheet: &Sheet<'_>| {
            tiles.par_chunks(height / HEIGHT).for_each(|tiles| {
                (0..panels).into_par_iter().step_by(PANELS).for_each(|first| {
                    if self.is_wide && (first + PANELS) * WIDTH <= self.outputs {
                        let (column, panels) = (first * WIDTH, from_fn(|at| self.panel(first + at)));
                        let start = bias_at(bias, column);
                        for rows in tiles {
                            // SAFETY: `Kernels` found AVX-512, and each tile of each panel is computed once.
                            unsafe { with_height!(rows.len(), wide_tile(panels, inputs, rows, &start, sheet, column)) }
                        }
                        return;
                    }
                    for panel in first..panels.min(first + PANELS) {
                        let (column, panel) = (panel * WIDTH, self.panel(panel));
                        let start = bias_at(bias, column);
                        for rows in tiles {
                            // SAFETY: only `Kernels` makes a matrix, and each tile of each panel is computed once.
                            unsafe { with_height!(rows.len(), tile(panel, inputs, rows, start, sheet, column)) }
                        }
                    }
                });
            });
        };
        // SAFETY: the tiles cover the rows, and the panels cover the columns.
        unsafe { Sheet::filled(rows, self.outputs, fill) }
    }

    fn row(&self, index: usize) -> Vec<f32> {
        self.panel(index / WIDTH).iter().map(|line| line[index % WIDTH].to_f32()).collect()
    }
}

/// # Safety
/// No other thread may write this tile of `sheet`.
#[target_feature(enable = "avx2,fma,f16c")]
unsafe fn tile<const R: usize, T: Element>(
    panel: &[[T; WIDTH]],
    inputs: &[f32],
    rows: &Range<usize>,
    start: [f32; WIDTH],
    sheet: &Sheet<'_>,
    column: usize,
) {
    let mut sums = Sums::<R>::starting_at(start);
    sums.add(&inputs[rows.start * panel.len()..], panel.len(), panel);
    for row in 0..R {
        // SAFETY: the caller's promise.
        unsafe { sheet.write(rows.start + row, column, sums.row(row), WIDTH.min(sheet.width - column)) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On a processor without AVX-512, both sides are the same kernel.
    #[test]
    fn wider_vectors_change_no_bit() {
        fn check<T: Element>() {
            let value = |at: usize| (at as f32).sin();
            let (weights, inputs): (Vec<_>, Vec<_>) =
                ((0..150 * 37).map(value).map(T::from_f32).collect(), (0..11 * 37).map(value).collect());
            let both = [Kernels::detect().unwrap(), Kernels { has_avx512: false }];
            let [wide, narrow] = both.map(|it| it.dense(&weights, 37).apply(&inputs, Some(&inputs[..150])));
            assert_eq!(wide, narrow);
        }
        check::<f32>();
        check::<half::f16>();
        check::<half::bf16>();
    }
}
