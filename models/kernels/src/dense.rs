//! Matrices of floats.

use std::ops::Range;

use rayon::prelude::*;

use crate::panel::{Element, HEIGHT, Sums, WIDTH};
use crate::sheet::{Sheet, bias_at};
use crate::{Kernels, Matrix, bands, with_height};

/// A task's inputs stay in the second-level cache while its weights stream past them.
const TASK_INPUT_BYTES: usize = 192 << 10;
const TASK_PANELS: usize = 4;

/// One input's weights for sixteen outputs. It never straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Line<T>([T; WIDTH]);

struct Dense<T> {
    /// Panel after panel, each with a line for every input.
    lines: Vec<Line<T>>,
    inputs: usize,
    outputs: usize,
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
        Box::new(Dense { lines, inputs, outputs })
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
                (0..panels).into_par_iter().with_min_len(TASK_PANELS).for_each(|panel| {
                    let (column, panel) = (panel * WIDTH, self.panel(panel));
                    let start = bias_at(bias, column);
                    for rows in tiles {
                        // SAFETY: only `Kernels` makes a matrix, and each tile of each panel is computed once.
                        unsafe { with_height!(rows.len(), tile(panel, inputs, rows, start, sheet, column)) }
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
