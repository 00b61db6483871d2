//! Products of floats with AVX-512. Each sum has the same terms in the same order as with AVX2.

use std::arch::x86_64::*;
use std::array::from_fn;
use std::mem::transmute;
use std::ops::Range;

use crate::panel::{Element, WIDTH};
use crate::sheet::Sheet;

/// Their twenty-four sums, four weights and one input fit the thirty-two registers.
pub(crate) const PANELS: usize = 4;

/// # Safety
/// The processor must have AVX-512, and no other thread may write this tile of `sheet`.
#[target_feature(enable = "avx512f,avx2,fma,f16c")]
pub(crate) unsafe fn wide_tile<const R: usize, T: Element>(
    panels: [&[[T; WIDTH]]; PANELS],
    inputs: &[f32],
    rows: &Range<usize>,
    start: &[f32; PANELS * WIDTH],
    sheet: &Sheet<'_>,
    column: usize,
) {
    let length = panels[0].len();
    let (panels, inputs) = (panels.map(|panel| &panel[..length]), &inputs[rows.start * length..][..R * length]);
    // SAFETY: a vector is sixteen floats, the slices were just cut to what is read, and the cells are the caller's.
    unsafe {
        let mut sums = [transmute::<[f32; PANELS * WIDTH], [__m512; PANELS]>(*start); R];
        for index in 0..length {
            let lines: [_; PANELS] = from_fn(|at| T::widen_512(panels[at].get_unchecked(index)));
            for (row, sums) in sums.iter_mut().enumerate() {
                let value = _mm512_set1_ps(*inputs.get_unchecked(row * length + index));
                for (sum, line) in sums.iter_mut().zip(lines) {
                    *sum = _mm512_fmadd_ps(value, line, *sum);
                }
            }
        }
        for (sums, row) in sums.into_iter().zip(rows.clone()) {
            sheet.write(row, column, transmute::<[__m512; PANELS], [f32; PANELS * WIDTH]>(sums), PANELS * WIDTH);
        }
    }
}
