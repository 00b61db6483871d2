//! Tests every backend against the plainest way to compute each operation.

use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Result, Tensor};

use super::*;
use crate::test_support::{assert_close, backends};

/// The formats for which the native backend has a kernel.
const FORMATS: [GgmlDType; 6] =
    [GgmlDType::F32, GgmlDType::F16, GgmlDType::BF16, GgmlDType::Q4K, GgmlDType::Q6K, GgmlDType::Q8_0];

/// Returns a matrix of pseudo-random values between -1 and 1.
fn noise(rows: usize, width: usize, seed: f32) -> Tensor {
    let values = (0..rows * width).map(|index| ((index as f32 * 0.737 + seed).sin() * 431.7).fract());
    Tensor::from_vec(values.collect(), (rows, width), &Device::Cpu).unwrap()
}

fn noise_vector(width: usize, seed: f32) -> Tensor {
    noise(1, width, seed).squeeze(0).unwrap()
}

fn flatten(tensor: Result<Tensor>) -> Vec<f32> {
    tensor.unwrap().flatten_all().unwrap().to_vec1().unwrap()
}

/// Returns `weights` as a file in `format` would store them, and the exact values that they have there.
fn store_as(weights: &Tensor, format: GgmlDType) -> (StoredTensor, Tensor) {
    let quantized = QTensor::quantize(weights, format).unwrap();
    let exact = quantized.dequantize(&Device::Cpu).unwrap();
    let stored = match format {
        GgmlDType::F32 => StoredTensor::Float(exact.clone()),
        GgmlDType::F16 => StoredTensor::Float(exact.to_dtype(DType::F16).unwrap()),
        GgmlDType::BF16 => StoredTensor::Float(exact.to_dtype(DType::BF16).unwrap()),
        _ => StoredTensor::Quantized { format, shape: weights.dims().into(), bytes: quantized.data().unwrap().into() },
    };
    (stored, exact)
}

#[test]
fn a_linear_layer_of_any_format_multiplies_any_batch_and_embeds_tokens() {
    for (backend, tolerance) in backends() {
        for format in FORMATS.into_iter().chain([GgmlDType::Q5_0]) {
            let (weights, exact) = store_as(&noise(37, 512, 1.0), format);
            let bias = noise_vector(37, 2.0);
            let linear = backend.linear(weights, Some(bias.clone())).unwrap();
            assert_close(&flatten(linear.embed(&[36])), &flatten(exact.get(36)), tolerance);
            // Sums reach 20 here, and quantised matrices round their inputs to eight bits.
            let tolerance = if format.block_size() > 1 { 0.15 } else { 10.0 * tolerance };
            for row_count in (1..=9).chain([50, 201]) {
                let rows = noise(row_count, 512, 3.0);
                let expected = rows.matmul(&exact.t().unwrap()).unwrap().broadcast_add(&bias);
                assert_close(&flatten(linear.forward(&rows)), &flatten(expected), tolerance);
            }
            assert!(linear.forward(&noise(2, 256, 0.0)).is_err());
        }
    }
}

#[test]
fn the_largest_weights_and_inputs_overflow_no_integer_sum() {
    for format in FORMATS {
        for sign in [1.0, -1.0] {
            // One zero in each group makes the others take the top of the range.
            let weights: Vec<f32> = (0..256).map(|index| if index % 16 == 0 { 0.0 } else { sign }).collect();
            let (weights, _) = store_as(&Tensor::from_vec(weights, (1, 256), &Device::Cpu).unwrap(), format);
            let linear = for_cpu().linear(weights, None).unwrap();
            let ones = Tensor::ones((1, 256), DType::F32, &Device::Cpu).unwrap();
            assert_close(&flatten(linear.forward(&ones)), &[240.0 * sign], 1.0);
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn native_kernels_give_a_row_the_same_bits_in_any_batch_and_propagate_nan() {
    for format in FORMATS {
        let (weights, _) = store_as(&noise(24, 512, 1.0), format);
        let linear = for_cpu().linear(weights, None).unwrap();
        let rows = noise(23, 512, 2.0);
        let alone: Vec<_> = (0..23).flat_map(|row| flatten(linear.forward(&rows.narrow(0, row, 1).unwrap()))).collect();
        assert_eq!(flatten(linear.forward(&rows)), alone, "{format:?}");
        let nans = (rows * f64::NAN).unwrap();
        assert!(flatten(linear.forward(&nans)).iter().all(|sum| sum.is_nan()), "{format:?}");
    }
}

#[test]
fn norms_and_activations_agree_with_candle() {
    let native = for_cpu();
    let candle = on_device(Device::Cpu, DType::F32);
    let rows = noise(500, 70, 1.0);
    for bias in [None, Some(noise_vector(70, 2.0))] {
        let norm = Norm { weights: noise_vector(70, 3.0), bias, epsilon: 1e-5 };
        assert_close(&flatten(native.normalize(&rows, &norm)), &flatten(candle.normalize(&rows, &norm)), 1e-5);
    }
    for function in [Activation::Relu, Activation::Silu, Activation::Gelu, Activation::GeluTanh] {
        for (scale, factors) in [(4.0, None), (300.0, Some(&rows))] {
            let inputs = (&rows * scale).unwrap();
            let found = flatten(native.activate(function, &inputs, factors));
            let expected = flatten(candle.activate(function, &inputs, factors));
            assert_close(&found, &expected, 1e-6 * scale as f32);
        }
    }
}

const HEADS: HeadLayout = HeadLayout { query_heads: 6, kv_heads: 2, head_dim: 24 };

/// A sequence with pseudo-random queries, keys and values for all its tokens.
struct TestSequence {
    length: usize,
    /// The number of last tokens that query the KV cache.
    new_tokens: usize,
    page_table: Vec<u32>,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
}

impl TestSequence {
    fn new(length: usize, new_tokens: usize, page_table: Vec<u32>) -> Self {
        let tensor = |heads: usize, seed: f32| noise(length, heads * HEADS.head_dim, seed + length as f32);
        Self {
            length,
            new_tokens,
            page_table,
            queries: tensor(HEADS.query_heads, 1.0),
            keys: tensor(HEADS.kv_heads, 2.0),
            values: tensor(HEADS.kv_heads, 3.0),
        }
    }

    fn shape(&self, query_len: usize) -> SequenceShape {
        SequenceShape { page_table: self.page_table.clone(), kv_len: self.length, query_len }
    }

    /// Computes the attention of the last `query_len` tokens straight from its definition.
    fn naive_attention(&self, params: &AttentionParams, query_len: usize) -> Vec<f32> {
        let queries = self.queries.to_vec2::<f32>().unwrap();
        let keys = self.keys.to_vec2::<f32>().unwrap();
        let values = self.values.to_vec2::<f32>().unwrap();
        let mut outputs = Vec::new();
        for (position, queries) in queries.iter().enumerate().skip(self.length - query_len) {
            for (head, query) in queries.chunks(HEADS.head_dim).enumerate() {
                let kv_start = head * HEADS.kv_heads / HEADS.query_heads * HEADS.head_dim;
                let weight = |(key_position, key): (usize, &Vec<f32>)| {
                    let product: f32 = key[kv_start..].iter().zip(query).map(|(key, query)| key * query).sum();
                    (product * params.scale + score_offset(params, head, position, key_position)).exp()
                };
                let weights: Vec<_> = keys.iter().enumerate().map(weight).collect();
                let total: f32 = weights.iter().sum();
                for column in kv_start..kv_start + HEADS.head_dim {
                    let sum: f32 = weights.iter().zip(&values).map(|(weight, value)| weight * value[column]).sum();
                    outputs.push(sum / total);
                }
            }
        }
        outputs
    }
}

/// Returns the position bias of one score, or minus infinity if the key is masked.
fn score_offset(params: &AttentionParams, head: usize, query_position: usize, key_position: usize) -> f32 {
    let window = if key_position < query_position { params.window_left } else { params.window_right };
    if query_position.abs_diff(key_position) > window {
        return f32::NEG_INFINITY;
    }
    let Some(PositionBias { table, max_distance }) = &params.bias else { return 0.0 };
    let limit = *max_distance as isize;
    let offset = (key_position as isize - query_position as isize).clamp(-limit, limit);
    table[(head * (2 * max_distance + 1) + max_distance).wrapping_add_signed(offset)]
}

/// Returns sequences of mixed lengths in scattered pages. The longest makes a padded group of its own.
fn sequences() -> [TestSequence; 4] {
    [
        TestSequence::new(1, 1, vec![3]),
        TestSequence::new(300, 300, (10..29).rev().collect()),
        TestSequence::new(40, 7, vec![5, 0, 7]),
        TestSequence::new(16, 1, vec![2]),
    ]
}

/// Returns causal attention, a sliding window, and attention with a position bias.
fn attention_kinds() -> [AttentionParams; 3] {
    let full = AttentionParams::scaled(HEADS);
    let bias = PositionBias { table: flatten(Ok(noise(6, 11, 9.0))).into(), max_distance: 5 };
    [
        full.clone().causal(),
        AttentionParams { window_left: 18, window_right: 3, ..full.clone() },
        AttentionParams { bias: Some(bias), ..full },
    ]
}

fn concatenate(sequences: &[TestSequence], rows: impl Fn(&TestSequence) -> Tensor) -> Tensor {
    Tensor::cat(&sequences.iter().map(rows).collect::<Vec<_>>(), 0).unwrap()
}

#[test]
fn uncached_attention_is_right_for_mixed_lengths() {
    let sequences = sequences();
    let queries = concatenate(&sequences, |sequence| sequence.queries.clone());
    let keys = concatenate(&sequences, |sequence| sequence.keys.clone());
    let values = concatenate(&sequences, |sequence| sequence.values.clone());
    let unpaged = |sequence: &TestSequence| SequenceShape { page_table: Vec::new(), ..sequence.shape(sequence.length) };
    for params in attention_kinds() {
        let expected: Vec<_> =
            sequences.iter().flat_map(|sequence| sequence.naive_attention(&params, sequence.length)).collect();
        for (backend, tolerance) in backends() {
            let batch = AttentionMetadata::new(HEADS, params.clone(), sequences.iter().map(unpaged));
            assert_close(&flatten(backend.attend(&batch, &queries, &keys, &values)), &expected, tolerance);
        }
    }
}

/// Returns a cache of NaNs, which spoil the result if a slot is read that no sequence has written.
fn stale_cache(backend: &dyn Backend) -> Box<dyn KvCache> {
    const PAGES: usize = 30;
    const TOKENS: usize = PAGES * PAGE_TOKENS;
    let mut cache = backend.kv_cache(HEADS, PAGES, DType::F32).unwrap();
    let nans = (noise(TOKENS, HEADS.kv_heads * HEADS.head_dim, 0.0) * f64::NAN).unwrap();
    let all_pages = SequenceShape { page_table: (0..PAGES as u32).collect(), kv_len: TOKENS, query_len: TOKENS };
    cache.write(&AttentionMetadata::new(HEADS, AttentionParams::UNSCALED, [all_pages]), &nans, &nans).unwrap();
    cache
}

#[test]
fn paged_attention_is_right_for_mixed_lengths_in_scattered_and_copied_pages() {
    let sequences = sequences();
    let keys = concatenate(&sequences, |sequence| sequence.keys.clone());
    let values = concatenate(&sequences, |sequence| sequence.values.clone());
    let new_queries = concatenate(&sequences, |sequence| {
        sequence.queries.narrow(0, sequence.length - sequence.new_tokens, sequence.new_tokens).unwrap()
    });
    for params in attention_kinds() {
        let expected: Vec<_> =
            sequences.iter().flat_map(|sequence| sequence.naive_attention(&params, sequence.new_tokens)).collect();
        for (backend, tolerance) in backends() {
            let mut cache = stale_cache(&*backend);
            let all_tokens = sequences.iter().map(|sequence| sequence.shape(sequence.length));
            cache.write(&AttentionMetadata::new(HEADS, params.clone(), all_tokens), &keys, &values).unwrap();
            // Page 5 is saved, overwritten with a stale page, and restored.
            for (from, to) in [(5, 1), (4, 5), (1, 5)] {
                cache.copy_page(from, to).unwrap();
            }
            let new_tokens = sequences.iter().map(|sequence| sequence.shape(sequence.new_tokens));
            let found = cache.attend(&AttentionMetadata::new(HEADS, params.clone(), new_tokens), &new_queries);
            assert_close(&flatten(found), &expected, tolerance);
        }
    }
}
