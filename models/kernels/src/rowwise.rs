//! Activations, norms and the softmax, which work on one row at a time. The compiler vectorises their plain loops.

use rayon::prelude::*;

use crate::cpu::Kernels;

/// The number of partial results that a reduction keeps. It fixes the order in which a sum is added up.
const LANES: usize = 16;
/// The fewest values that are worth waking a thread for.
const MIN_TASK_VALUES: usize = 1 << 14;

/// The activation function of a feed-forward layer.
#[derive(Debug, Clone, Copy)]
pub enum Activation {
    Relu,
    Silu,
    /// The exact GELU.
    Gelu,
    /// The approximation of GELU by `tanh`.
    GeluTanh,
}

impl Kernels {
    /// Applies `function` to each value. In a gated layer, each result is then multiplied by its entry of `factors`.
    pub fn activate(self, function: Activation, values: &[f32], factors: Option<&[f32]>) -> Vec<f32> {
        let mut results = vec![0.0; values.len()];
        results.par_chunks_mut(MIN_TASK_VALUES).enumerate().for_each(|(task, results)| {
            let range = task * MIN_TASK_VALUES..task * MIN_TASK_VALUES + results.len();
            // SAFETY: `self` proves the features.
            unsafe { activate(function, &values[range.clone()], factors.map(|factors| &factors[range]), results) }
        });
        results
    }

    /// Computes an RMS norm of each row or, if there is a bias, a layer norm.
    ///
    /// Both scale a row to a root mean square of one, and then by `weights`. A layer norm subtracts the row's mean
    /// first, and adds the bias last.
    pub fn normalize(self, rows: &[f32], weights: &[f32], bias: Option<&[f32]>, epsilon: f32) -> Vec<f32> {
        let mut results = vec![0.0; rows.len()];
        let width = weights.len();
        let pairs = results.par_chunks_mut(width).zip(rows.par_chunks(width));
        pairs.with_min_len(MIN_TASK_VALUES.div_ceil(width)).for_each(|(results, row)| {
            // SAFETY: `self` proves the features.
            unsafe { normalize(row, weights, bias, epsilon, results) }
        });
        results
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
fn activate(function: Activation, values: &[f32], factors: Option<&[f32]>, results: &mut [f32]) {
    let pairs = results.iter_mut().zip(values);
    match function {
        Activation::Relu => pairs.for_each(|(result, &x)| *result = if x < 0.0 { 0.0 } else { x }),
        Activation::Silu => pairs.for_each(|(result, &x)| *result = x / (1.0 + exp(-x))),
        Activation::Gelu => pairs.for_each(|(result, &x)| *result = x * normal_cdf(x)),
        Activation::GeluTanh => {
            pairs.for_each(|(result, &x)| *result = x / (1.0 + exp(-1.595_769 * (x + 0.044_715 * x * x * x))));
        }
    }
    results.iter_mut().zip(factors.unwrap_or_default()).for_each(|(result, factor)| *result *= factor);
}

#[target_feature(enable = "avx2,fma,f16c")]
fn normalize(row: &[f32], weights: &[f32], bias: Option<&[f32]>, epsilon: f32, results: &mut [f32]) {
    let mean = if bias.is_some() { sum(row, |x| x) / row.len() as f32 } else { 0.0 };
    let variance = sum(row, |x| (x - mean) * (x - mean)) / row.len() as f32;
    let scale = (variance + epsilon).sqrt().recip();
    results
        .iter_mut()
        .zip(row.iter().zip(weights))
        .for_each(|(result, (x, weight))| *result = (x - mean) * scale * weight);
    results.iter_mut().zip(bias.unwrap_or_default()).for_each(|(result, bias)| *result += bias);
}

/// Replaces each score by the numerator of its softmax, and returns the denominator.
///
/// Masked scores of minus infinity, added sixteen at a time, change no bit of the result.
#[target_feature(enable = "avx2,fma,f16c")]
pub(crate) fn unnormalized_softmax(scores: &mut [f32]) -> f32 {
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    let mut lanes = [f32::NEG_INFINITY; LANES];
    for line in scores.as_chunks::<LANES>().0 {
        lanes.iter_mut().zip(line).for_each(|(lane, score)| *lane = larger(*lane, *score));
    }
    let max_score = lanes.into_iter().fold(f32::NEG_INFINITY, larger);
    scores.iter_mut().for_each(|score| *score = exp(*score - max_score));
    sum(scores, |weight| weight)
}

/// Sums `term` of each value, in an order that depends only on the number of values.
#[inline(always)]
pub(crate) fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let (lines, rest) = values.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for line in lines {
        lanes.iter_mut().zip(line).for_each(|(lane, value)| *lane += term(*value));
    }
    lanes.into_iter().chain(rest.iter().map(|value| term(*value))).sum()
}

/// Approximates the exponential function within two parts in ten million. The result is zero below -60, because
/// subnormal numbers are slow.
#[inline(always)]
fn exp(x: f32) -> f32 {
    /// Adding this constant to a float leaves its rounded integer, as a biased exponent, in the lowest bits of the sum.
    const ROUNDING_BIAS: f32 = 12_582_912.0 + 127.0;
    let x = if x > 80.0 { 80.0 } else { x };
    let shifted = x.mul_add(std::f32::consts::LOG2_E, ROUNDING_BIAS);
    let power = shifted - ROUNDING_BIAS;
    // The two constants add up to minus the logarithm of two, more exactly than one float could.
    let remainder = power.mul_add(2.121_944_4e-4, power.mul_add(-0.693_359_4, x));
    let terms = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let series = terms.into_iter().fold(1.0 / 720.0, |sum: f32, term| sum.mul_add(remainder, term));
    if x < -60.0 { 0.0 } else { series * f32::from_bits(shifted.to_bits() << 23) }
}

/// Approximates the standard normal distribution function, by Abramowitz and Stegun's formula 7.1.26.
#[inline(always)]
fn normal_cdf(x: f32) -> f32 {
    let t = x.abs().mul_add(0.327_591_1 * std::f32::consts::FRAC_1_SQRT_2, 1.0).recip();
    let terms = [-1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6];
    let polynomial = terms.into_iter().fold(1.061_405_4, |sum: f32, term| sum.mul_add(t, term));
    let tail = 0.5 * t * polynomial * exp(-0.5 * x * x);
    if x < 0.0 { tail } else { 1.0 - tail }
}
