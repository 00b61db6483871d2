//! A result that several threads fill at once, each in its own cells.

use std::marker::PhantomData;

pub(crate) struct Sheet<'a> {
    cells: *mut f32,
    rows: usize,
    pub(crate) width: usize,
    owner: PhantomData<&'a mut [f32]>,
}

// SAFETY: the only access is `write`, whose callers keep to their own cells.
unsafe impl Sync for Sheet<'_> {}

impl Sheet<'_> {
    /// # Safety
    /// `fill` must write every cell.
    pub(crate) unsafe fn filled(rows: usize, width: usize, fill: impl FnOnce(&Sheet<'_>)) -> Vec<f32> {
        let mut cells = Vec::with_capacity(rows * width);
        fill(&Sheet { cells: cells.as_mut_ptr(), rows, width, owner: PhantomData });
        // SAFETY: the caller has written them all.
        unsafe { cells.set_len(rows * width) };
        cells
    }

    /// Writes the first `count` values.
    ///
    /// # Safety
    /// No other thread may write these cells.
    #[inline(always)]
    pub(crate) unsafe fn write<const N: usize>(&self, row: usize, column: usize, values: [f32; N], count: usize) {
        assert!(row < self.rows && column + count <= self.width && count <= N);
        // SAFETY: the cells are in bounds, and the caller's alone.
        unsafe {
            let target = self.cells.add(row * self.width + column);
            if count == N { target.cast::<[f32; N]>().write(values) } else { target.copy_from(values.as_ptr(), count) }
        }
    }
}

/// The next `N` values of a bias, or zeros where there are none.
#[inline(always)]
pub(crate) fn bias_at<const N: usize>(bias: Option<&[f32]>, column: usize) -> [f32; N] {
    bias.map_or([0.0; N], |bias| std::array::from_fn(|lane| bias.get(column + lane).copied().unwrap_or(0.0)))
}
