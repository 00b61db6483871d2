//! The inner loop of every product of floats: a few rows times a panel that is sixteen columns wide.

use std::arch::x86_64::*;
use std::mem::transmute;

use half::{bf16, f16};

pub(crate) const WIDTH: usize = 16;
/// Twelve sums, two weights and one input fit the sixteen registers.
pub(crate) const HEIGHT: usize = 6;

/// A type in which weights, keys and values are stored. Arithmetic is always in 32 bits.
///
/// # Safety
/// Zero bits must be a value of it.
pub unsafe trait Element: Copy + Default + Send + Sync + 'static {
    fn to_f32(self) -> f32;

    fn from_f32(value: f32) -> Self;

    /// # Safety
    /// The processor must have AVX2 and F16C.
    unsafe fn widen(line: &[Self; WIDTH]) -> [__m256; 2];

    /// # Safety
    /// The processor must have AVX-512.
    unsafe fn widen_512(line: &[Self; WIDTH]) -> __m512;
}

// SAFETY: zero bits are zero.
unsafe impl Element for f32 {
    fn to_f32(self) -> f32 {
        self
    }

    fn from_f32(value: f32) -> Self {
        value
    }

    #[inline(always)]
    unsafe fn widen(line: &[Self; WIDTH]) -> [__m256; 2] {
        // SAFETY: both halves are inside `line`.
        unsafe { [_mm256_loadu_ps(line.as_ptr()), _mm256_loadu_ps(line.as_ptr().add(8))] }
    }

    #[inline(always)]
    unsafe fn widen_512(line: &[Self; WIDTH]) -> __m512 {
        // SAFETY: the load is all of `line`.
        unsafe { _mm512_loadu_ps(line.as_ptr()) }
    }
}

// SAFETY: zero bits are zero.
unsafe impl Element for f16 {
    fn to_f32(self) -> f32 {
        self.into()
    }

    #[inline(always)]
    fn from_f32(value: f32) -> Self {
        Self::from_f32(value.clamp(Self::MIN.to_f32_const(), Self::MAX.to_f32_const()))
    }

    #[inline(always)]
    unsafe fn widen(line: &[Self; WIDTH]) -> [__m256; 2] {
        let halves = line.as_ptr().cast::<__m128i>();
        // SAFETY: both halves are inside `line`.
        unsafe { [_mm256_cvtph_ps(_mm_loadu_si128(halves)), _mm256_cvtph_ps(_mm_loadu_si128(halves.add(1)))] }
    }

    #[inline(always)]
    unsafe fn widen_512(line: &[Self; WIDTH]) -> __m512 {
        // SAFETY: the load is all of `line`.
        unsafe { _mm512_cvtph_ps(_mm256_loadu_si256(line.as_ptr().cast())) }
    }
}

// SAFETY: zero bits are zero.
unsafe impl Element for bf16 {
    fn to_f32(self) -> f32 {
        self.into()
    }

    #[inline(always)]
    fn from_f32(value: f32) -> Self {
        Self::from_f32(value)
    }

    #[inline(always)]
    unsafe fn widen(line: &[Self; WIDTH]) -> [__m256; 2] {
        let halves = line.as_ptr().cast::<__m128i>();
        // SAFETY: both halves are inside `line`.
        unsafe {
            let low = _mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(_mm_loadu_si128(halves)));
            let high = _mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(_mm_loadu_si128(halves.add(1))));
            [_mm256_castsi256_ps(low), _mm256_castsi256_ps(high)]
        }
    }

    #[inline(always)]
    unsafe fn widen_512(line: &[Self; WIDTH]) -> __m512 {
        // SAFETY: the load is all of `line`.
        unsafe {
            _mm512_castsi512_ps(_mm512_slli_epi32::<16>(_mm512_cvtepu16_epi32(_mm256_loadu_si256(
                line.as_ptr().cast(),
            ))))
        }
    }
}

/// Sixteen running sums for each of `R` rows.
pub(crate) struct Sums<const R: usize>([[__m256; 2]; R]);

impl<const R: usize> Sums<R> {
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    pub(crate) fn starting_at(line: [f32; WIDTH]) -> Self {
        // SAFETY: the features are enabled.
        Self([unsafe { f32::widen(&line) }; R])
    }

    /// Adds each row's product with `panel`. The rows start `stride` apart, and have a value for each of its lines.
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    pub(crate) fn add<T: Element>(&mut self, rows: &[f32], stride: usize, panel: &[[T; WIDTH]]) {
        assert!((R - 1) * stride + panel.len() <= rows.len());
        for (index, line) in panel.iter().enumerate() {
            // SAFETY: the features are enabled.
            let line = unsafe { T::widen(line) };
            for (row, sums) in self.0.iter_mut().enumerate() {
                // SAFETY: the assertion covers the last row's last value.
                let value = _mm256_set1_ps(unsafe { *rows.get_unchecked(row * stride + index) });
                *sums = [_mm256_fmadd_ps(value, line[0], sums[0]), _mm256_fmadd_ps(value, line[1], sums[1])];
            }
        }
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> [f32; WIDTH] {
        // SAFETY: two vectors are sixteen floats.
        unsafe { transmute(self.0[row]) }
    }
}

/// Asks for the memory of `value`, which need not exist.
#[inline(always)]
pub(crate) fn prefetch<T>(value: *const T, bytes: usize) {
    for offset in (0..bytes).step_by(64) {
        // SAFETY: a prefetch reads nothing and cannot fault.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(value.cast::<i8>().wrapping_add(offset)) };
    }
}
