//! The inner loop of float matrix products with AVX-512. Each sum has the same terms in the same order as with AVX2,
//! so the results are equal bit for bit.

use std::arch::x86_64::*;
use std::array::from_fn;
use std::mem::transmute;
use std::ops::Range;

use crate::output::OutputMatrix;
use crate::panel::{Element, PANEL_WIDTH};

/// The number of panels that one tile spans. Twenty-four accumulators, four weight vectors and one input fit the
/// thirty-two registers.
pub(crate) const TILE_PANELS: usize = 4;
/// The number of output columns that one tile spans.
const TILE_COLUMNS: usize = TILE_PANELS * PANEL_WIDTH;

/// Multiplies the `R` input rows in `rows` by `panels`, adds `bias`, and writes the results from `column` on.
///
/// # Safety
/// The processor must have AVX-512, and no other thread may write this tile of `output`.
#[target_feature(enable = "avx512f,avx2,fma,f16c")]
pub(crate) unsafe fn multiply_tile_avx512<const R: usize, T: Element>(
    panels: [&[[T; PANEL_WIDTH]]; TILE_PANELS],
    inputs: &[f32],
    rows: &Range<usize>,
    bias: &[f32; TILE_COLUMNS],
    output: &OutputMatrix<'_>,
    column: usize,
) {
    let in_features = panels[0].len();
    let panels = panels.map(|panel| &panel[..in_features]);
    let inputs = &inputs[rows.start * in_features..][..R * in_features];
    // SAFETY: a vector is sixteen floats, the slices were just cut to what is read, and the cells are the caller's.
    unsafe {
        let mut sums = [transmute::<[f32; TILE_COLUMNS], [__m512; TILE_PANELS]>(*bias); R];
        for index in 0..in_features {
            let lines: [_; TILE_PANELS] = from_fn(|panel| T::widen_512(panels[panel].get_unchecked(index)));
            for (row, sums) in sums.iter_mut().enumerate() {
                let value = _mm512_set1_ps(*inputs.get_unchecked(row * in_features + index));
                for (sum, line) in sums.iter_mut().zip(lines) {
                    *sum = _mm512_fmadd_ps(value, line, *sum);
                }
            }
        }
        for (sums, row) in sums.into_iter().zip(rows.clone()) {
            output.write(row, column, transmute::<[__m512; TILE_PANELS], [f32; TILE_COLUMNS]>(sums), TILE_COLUMNS);
        }
    }
}
