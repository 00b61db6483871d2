//! The inner loop of every float matrix product, which multiplies a few input rows by one panel.
//!
//! A *panel* is sixteen columns of the right-hand matrix. A *line* is one row of a panel: the weights of one input
//! feature for sixteen outputs. A *tile* is the part of the result that the few rows and the panel give.

use std::arch::x86_64::*;

use half::{bf16, f16};

/// The number of columns in a panel, which fill two AVX2 vectors.
pub(crate) const PANEL_WIDTH: usize = 16;
/// The most rows in a tile. Twelve accumulators, two weight vectors and one input fit the sixteen registers.
pub(crate) const TILE_ROWS: usize = 6;

/// A type in which weights, keys and values are stored. Arithmetic is always in 32 bits.
///
/// # Safety
/// All-zero bits must be a valid value of the type.
pub unsafe trait Element: Copy + Default + Send + Sync + 'static {
    fn to_f32(self) -> f32;

    /// Rounds `value` to this type.
    fn from_f32(value: f32) -> Self;

    /// Loads sixteen elements as two vectors of 32-bit floats.
    ///
    /// # Safety
    /// The processor must have AVX2 and F16C.
    unsafe fn widen(line: &[Self; PANEL_WIDTH]) -> [__m256; 2];

    /// Loads sixteen elements as one vector of 32-bit floats.
    ///
    /// # Safety
    /// The processor must have AVX-512.
    unsafe fn widen_512(line: &[Self; PANEL_WIDTH]) -> __m512;
}

// SAFETY: all-zero bits are the number zero.
unsafe impl Element for f32 {
    fn to_f32(self) -> f32 {
        self
    }

    fn from_f32(value: f32) -> Self {
        value
    }

    #[inline(always)]
    unsafe fn widen(line: &[Self; PANEL_WIDTH]) -> [__m256; 2] {
        // SAFETY: both halves are inside `line`.
        unsafe { [_mm256_loadu_ps(line.as_ptr()), _mm256_loadu_ps(line.as_ptr().add(8))] }
    }

    #[inline(always)]
    unsafe fn widen_512(line: &[Self; PANEL_WIDTH]) -> __m512 {
        // SAFETY: the load reads exactly `line`.
        unsafe { _mm512_loadu_ps(line.as_ptr()) }
    }
}

// SAFETY: all-zero bits are the number zero.
unsafe impl Element for f16 {
    fn to_f32(self) -> f32 {
        self.into()
    }

    #[inline(always)]
    fn from_f32(value: f32) -> Self {
        Self::from_f32(value.clamp(Self::MIN.to_f32_const(), Self::MAX.to_f32_const()))
    }

    #[inline(always)]
    unsafe fn widen(line: &[Self; PANEL_WIDTH]) -> [__m256; 2] {
        let halves = line.as_ptr().cast::<__m128i>();
        // SAFETY: both halves are inside `line`.
        unsafe { [_mm256_cvtph_ps(_mm_loadu_si128(halves)), _mm256_cvtph_ps(_mm_loadu_si128(halves.add(1)))] }
    }

    #[inline(always)]
    unsafe fn widen_512(line: &[Self; PANEL_WIDTH]) -> __m512 {
        // SAFETY: the load reads exactly `line`.
        unsafe { _mm512_cvtph_ps(_mm256_loadu_si256(line.as_ptr().cast())) }
    }
}

// SAFETY: all-zero bits are the number zero.
unsafe impl Element for bf16 {
    fn to_f32(self) -> f32 {
        self.into()
    }

    #[inline(always)]
    fn from_f32(value: f32) -> Self {
        Self::from_f32(value)
    }

    #[inline(always)]
    unsafe fn widen(line: &[Self; PANEL_WIDTH]) -> [__m256; 2] {
        let halves = line.as_ptr().cast::<__m128i>();
        // SAFETY: both halves are inside `line`.
        unsafe {
            let low = _mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(_mm_loadu_si128(halves)));
            let high = _mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(_mm_loadu_si128(halves.add(1))));
            [_mm256_castsi256_ps(low), _mm256_castsi256_ps(high)]
        }
    }

    #[inline(always)]
    unsafe fn widen_512(line: &[Self; PANEL_WIDTH]) -> __m512 {
        // SAFETY: the load reads exactly `line`.
        unsafe {
            let bits = _mm256_loadu_si256(line.as_ptr().cast());
            _mm512_castsi512_ps(_mm512_slli_epi32::<16>(_mm512_cvtepu16_epi32(bits)))
        }
    }
}

/// The running sums of a tile: sixteen for each of `R` rows.
pub(crate) struct Accumulators<const R: usize>([[__m256; 2]; R]);

impl<const R: usize> Accumulators<R> {
    /// Starts the sums of every row at `initial`.
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    pub(crate) fn new(initial: [f32; PANEL_WIDTH]) -> Self {
        // SAFETY: this function enables the features.
        Self([unsafe { f32::widen(&initial) }; R])
    }

    /// Adds each row's product with `panel`. The rows start `stride` apart, and have a value for each of its lines.
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    pub(crate) fn add_product<T: Element>(&mut self, rows: &[f32], stride: usize, panel: &[[T; PANEL_WIDTH]]) {
        assert!((R - 1) * stride + panel.len() <= rows.len());
        for (index, line) in panel.iter().enumerate() {
            // SAFETY: this function enables the features.
            let line = unsafe { T::widen(line) };
            for (row, sums) in self.0.iter_mut().enumerate() {
                // SAFETY: the assertion covers the last row's last value.
                let value = _mm256_set1_ps(unsafe { *rows.get_unchecked(row * stride + index) });
                *sums = [_mm256_fmadd_ps(value, line[0], sums[0]), _mm256_fmadd_ps(value, line[1], sums[1])];
            }
        }
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> [f32; PANEL_WIDTH] {
        bytemuck::cast(self.0[row])
    }
}

/// Prefetches `bytes` bytes from `start` on into the processor's cache. The memory need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(start: *const T, bytes: usize) {
    for offset in (0..bytes).step_by(64) {
        // SAFETY: a prefetch reads nothing and cannot fault.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(start.cast::<i8>().wrapping_add(offset)) };
    }
}
