//! What is computed from one row at a time. The loops are plain, and the compiler turns them into vectors.

use rayon::prelude::*;

use crate::Kernels;

const LANES: usize = 16;
/// Fewer values are not worth waking a thread for.
const TASK_VALUES: usize = 1 << 14;

#[derive(Debug, Clone, Copy)]
pub enum Activation {
    Relu,
    Silu,
    Gelu,
    GeluTanh,
}

impl Kernels {
    /// The function of each value, times its gate if there is one.
    pub fn activate(self, function: Activation, values: &[f32], gates: Option<&[f32]>) -> Vec<f32> {
        let mut results = vec![0.0; values.len()];
        results.par_chunks_mut(TASK_VALUES).enumerate().for_each(|(task, results)| {
            let own = task * TASK_VALUES..task * TASK_VALUES + results.len();
            // SAFETY: `self` proves the features.
            unsafe { activate(function, &values[own.clone()], gates.map(|gates| &gates[own]), results) }
        });
        results
    }

    /// Scales each row to a root mean square of one, and then by `weights`. With a bias, its mean is taken off first.
    pub fn normalize(self, rows: &[f32], weights: &[f32], bias: Option<&[f32]>, epsilon: f32) -> Vec<f32> {
        let (mut results, width) = (vec![0.0; rows.len()], weights.len());
        let pairs = results.par_chunks_mut(width).zip(rows.par_chunks(width));
        pairs.with_min_len(TASK_VALUES.div_ceil(width)).for_each(|(results, row)| {
            // SAFETY: `self` proves the features.
            unsafe { normalize(row, weights, bias, epsilon, results) }
        });
        results
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
fn activate(function: Activation, values: &[f32], gates: Option<&[f32]>, results: &mut [f32]) {
    let pairs = results.iter_mut().zip(values);
    match function {
        Activation::Relu => pairs.for_each(|(result, &x)| *result = if x < 0.0 { 0.0 } else { x }),
        Activation::Silu => pairs.for_each(|(result, &x)| *result = x / (1.0 + exp(-x))),
        Activation::Gelu => pairs.for_each(|(result, &x)| *result = x * normal_below(x)),
        Activation::GeluTanh => {
            pairs.for_each(|(result, &x)| *result = x / (1.0 + exp(-1.595_769 * (x + 0.044_715 * x * x * x))));
        }
    }
    results.iter_mut().zip(gates.unwrap_or_default()).for_each(|(result, gate)| *result *= gate);
}

#[target_feature(enable = "avx2,fma,f16c")]
fn normalize(row: &[f32], weights: &[f32], bias: Option<&[f32]>, epsilon: f32, results: &mut [f32]) {
    let mean = if bias.is_some() { sum(row, |x| x) / row.len() as f32 } else { 0.0 };
    let scale = (sum(row, |x| (x - mean) * (x - mean)) / row.len() as f32 + epsilon).sqrt().recip();
    results
        .iter_mut()
        .zip(row.iter().zip(weights))
        .for_each(|(result, (x, weight))| *result = (x - mean) * scale * weight);
    results.iter_mut().zip(bias.unwrap_or_default()).for_each(|(result, bias)| *result += bias);
}

/// Turns scores into weights, and gives their sum. Scores of minus infinity, sixteen at a time, change no bit of it.
#[target_feature(enable = "avx2,fma,f16c")]
pub(crate) fn exponentiate(scores: &mut [f32]) -> f32 {
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    let mut lanes = [f32::NEG_INFINITY; LANES];
    for line in scores.as_chunks::<LANES>().0 {
        lanes.iter_mut().zip(line).for_each(|(lane, score)| *lane = larger(*lane, *score));
    }
    let best = lanes.into_iter().fold(f32::NEG_INFINITY, larger);
    scores.iter_mut().for_each(|score| *score = exp(*score - best));
    sum(scores, |weight| weight)
}

#[inline(always)]
fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let (lines, rest) = values.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for line in lines {
        lanes.iter_mut().zip(line).for_each(|(lane, value)| *lane += term(*value));
    }
    lanes.into_iter().chain(rest.iter().map(|value| term(*value))).sum()
}

/// Within two parts in ten million. It is zero below -60, because subnormal numbers are slow.
#[inline(always)]
fn exp(x: f32) -> f32 {
    /// A sum with this has its rounded integer, as an exponent, in its lowest bits.
    const SHIFT: f32 = 12_582_912.0 + 127.0;
    let x = if x > 80.0 { 80.0 } else { x };
    let shifted = x.mul_add(std::f32::consts::LOG2_E, SHIFT);
    let power = shifted - SHIFT;
    // The logarithm of two, in two parts.
    let rest = power.mul_add(2.121_944_4e-4, power.mul_add(-0.693_359_4, x));
    let terms = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let series = terms.into_iter().fold(1.0 / 720.0, |sum: f32, term| sum.mul_add(rest, term));
    if x < -60.0 { 0.0 } else { series * f32::from_bits(shifted.to_bits() << 23) }
}

/// The normal distribution's share below `x`, by Abramowitz and Stegun's formula 7.1.26.
#[inline(always)]
fn normal_below(x: f32) -> f32 {
    let t = x.abs().mul_add(0.327_591_1 * std::f32::consts::FRAC_1_SQRT_2, 1.0).recip();
    let terms = [-1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6];
    let tail = 0.5 * t * terms.into_iter().fold(1.061_405_4, |sum: f32, term| sum.mul_add(t, term)) * exp(-0.5 * x * x);
    if x < 0.0 { tail } else { 1.0 - tail }
}
