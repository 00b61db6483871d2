//! The result of a kernel, which several threads write at once.

use std::marker::PhantomData;

/// An uninitialised row-major matrix, in which each thread writes cells that no other thread writes.
pub(crate) struct OutputMatrix<'a> {
    cells: *mut f32,
    rows: usize,
    pub(crate) columns: usize,
    owner: PhantomData<&'a mut [f32]>,
}

// SAFETY: the only access is `write`, whose callers keep to their own cells.
unsafe impl Sync for OutputMatrix<'_> {}

impl OutputMatrix<'_> {
    /// Allocates a matrix, lets `fill` write it, and returns its cells.
    ///
    /// # Safety
    /// `fill` must write every cell.
    pub(crate) unsafe fn build(rows: usize, columns: usize, fill: impl FnOnce(&OutputMatrix<'_>)) -> Vec<f32> {
        let mut cells = Vec::with_capacity(rows * columns);
        fill(&OutputMatrix { cells: cells.as_mut_ptr(), rows, columns, owner: PhantomData });
        // SAFETY: the caller guarantees that `fill` has written every cell.
        unsafe { cells.set_len(rows * columns) };
        cells
    }

    /// Writes the first `count` of `values` into `row`, starting at `column`.
    ///
    /// # Safety
    /// No other thread may write these cells.
    #[inline(always)]
    pub(crate) unsafe fn write<const N: usize>(&self, row: usize, column: usize, values: [f32; N], count: usize) {
        // One assertion is cheaper than three in the kernels that inline this function.
        let is_in_bounds = row < self.rows && column + count <= self.columns && count <= N;
        assert!(is_in_bounds);
        // SAFETY: the cells are in bounds, and the caller guarantees that no other thread writes them.
        unsafe {
            let target = self.cells.add(row * self.columns + column);
            if count == N { target.cast::<[f32; N]>().write(values) } else { target.copy_from(values.as_ptr(), count) }
        }
    }
}

/// Returns the `N` values of `bias` that start at `column`. Values past its end, or of an absent bias, are zero.
#[inline(always)]
pub(crate) fn bias_at<const N: usize>(bias: Option<&[f32]>, column: usize) -> [f32; N] {
    bias.map_or([0.0; N], |bias| std::array::from_fn(|lane| bias.get(column + lane).copied().unwrap_or(0.0)))
}
