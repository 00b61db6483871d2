//! One suite for every backend, against the plainest way to compute each operation.

use candle_core::quantized::QTensor;

use super::*;
use crate::reference::{assert_close, backends};

fn wave(rows: usize, width: usize, seed: f32) -> Tensor {
    let values = (0..rows * width).map(|index| ((index as f32 * 0.737 + seed).sin() * 431.7).fract());
    Tensor::from_vec(values.collect(), (rows, width), &Device::Cpu).unwrap()
}

fn values(tensor: Result<Tensor>) -> Vec<f32> {
    tensor.unwrap().flatten_all().unwrap().to_vec1().unwrap()
}

fn stored(weights: &Tensor, format: GgmlDType) -> (Stored, Tensor) {
    let blocks = QTensor::quantize(weights, format).unwrap();
    let exact = blocks.dequantize(&Device::Cpu).unwrap();
    let stored = match format {
        GgmlDType::F32 => Stored::Floats(exact.clone()),
        GgmlDType::F16 => Stored::Floats(exact.to_dtype(DType::F16).unwrap()),
        GgmlDType::BF16 => Stored::Floats(exact.to_dtype(DType::BF16).unwrap()),
        _ => Stored::Blocks { format, shape: weights.dims().into(), bytes: blocks.data().unwrap().into() },
    };
    (stored, exact)
}

const FORMATS: [GgmlDType; 6] =
    [GgmlDType::F32, GgmlDType::F16, GgmlDType::BF16, GgmlDType::Q4K, GgmlDType::Q6K, GgmlDType::Q8_0];

#[test]
fn a_matrix_of_any_format_and_size_multiplies_and_gives_its_rows() {
    for (backend, tolerance) in backends() {
        for format in FORMATS.into_iter().chain([GgmlDType::Q5_0]) {
            let ((weights, exact), bias) = (stored(&wave(37, 512, 1.0), format), wave(1, 37, 2.0).squeeze(0).unwrap());
            let linear = backend.linear(weights, Some(bias.clone())).unwrap();
            assert_close(&values(linear.look_up(&[36])), &values(exact.get(36)), tolerance);
            // Sums reach 20 here, and quantised matrices round their inputs to eight bits.
            let tolerance = if format.block_size() > 1 { 0.15 } else { 10.0 * tolerance };
            for rows in (1..=9).chain([50, 201]).map(|count| wave(count, 512, 3.0)) {
                let expected = rows.matmul(&exact.t().unwrap()).unwrap().broadcast_add(&bias);
                assert_close(&values(linear.apply(&rows)), &values(expected), tolerance);
            }
            assert!(linear.apply(&wave(2, 256, 0.0)).is_err());
        }
    }
}

#[test]
fn the_largest_weights_and_inputs_overflow_no_integer_sum() {
    for format in FORMATS {
        for sign in [1.0, -1.0] {
            // One zero in each group makes the others take the top of the range.
            let weights = (0..256).map(|index| if index % 16 == 0 { 0.0 } else { sign });
            let (weights, _) =
                stored(&Tensor::from_vec(weights.collect::<Vec<f32>>(), (1, 256), &Device::Cpu).unwrap(), format);
            let ones = Tensor::ones((1, 256), DType::F32, &Device::Cpu).unwrap();
            assert_close(&values(for_cpu().0.linear(weights, None).unwrap().apply(&ones)), &[240.0 * sign], 1.0);
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn our_kernels_give_a_row_the_same_bits_in_any_batch_and_pass_on_nan() {
    for format in FORMATS {
        let (linear, rows) =
            (for_cpu().0.linear(stored(&wave(24, 512, 1.0), format).0, None).unwrap(), wave(23, 512, 2.0));
        let alone: Vec<_> = (0..23).flat_map(|row| values(linear.apply(&rows.narrow(0, row, 1).unwrap()))).collect();
        assert_eq!(values(linear.apply(&rows)), alone, "{format:?}");
        assert!(values(linear.apply(&(rows * f64::NAN).unwrap())).iter().all(|sum| sum.is_nan()), "{format:?}");
    }
}

#[test]
fn norms_and_activations_agree_with_candles() {
    let ([ours, candles], rows) = ([for_cpu().0, on_device(Device::Cpu, DType::F32)], wave(500, 70, 1.0));
    for bias in [None, Some(wave(1, 70, 2.0).squeeze(0).unwrap())] {
        let norm = Norm { weights: wave(1, 70, 3.0).squeeze(0).unwrap(), bias, epsilon: 1e-5 };
        assert_close(&values(ours.normalize(&rows, &norm)), &values(candles.normalize(&rows, &norm)), 1e-5);
    }
    for function in [Activation::Relu, Activation::Silu, Activation::Gelu, Activation::GeluTanh] {
        for (scale, gates) in [(4.0, None), (300.0, Some(&rows))] {
            let [found, expected] =
                [&ours, &candles].map(|it| values(it.activate(function, &(&rows * scale).unwrap(), gates)));
            assert_close(&found, &expected, 1e-6 * scale as f32);
        }
    }
}

/// The last `rows` tokens of one sequence attend to it.
fn plain_attention(heads: Heads, sight: &Sight, rows: usize, tensors: &[Tensor; 3]) -> Vec<f32> {
    let [queries, keys, values] = tensors.each_ref().map(|it| it.to_vec2::<f32>().unwrap());
    let mut means = Vec::new();
    for (own, head) in (keys.len() - rows..keys.len()).flat_map(|own| (0..heads.queries).map(move |head| (own, head))) {
        let (query, shared) = (&queries[own][head * heads.size..], head * heads.keys / heads.queries * heads.size);
        let weigh = |other: usize| {
            let product: f32 = keys[other][shared..][..heads.size].iter().zip(query).map(|(a, b)| a * b).sum();
            let bias = sight.bias.as_ref().map_or(0.0, |Bias { table, reach }| {
                let offset = (other as isize - own as isize).clamp(-(*reach as isize), *reach as isize);
                table[(head * (2 * reach + 1) + reach).wrapping_add_signed(offset)]
            });
            let is_seen = own.abs_diff(other) <= if other < own { sight.behind } else { sight.ahead };
            if is_seen { (product * sight.scale + bias).exp() } else { 0.0 }
        };
        let weights: Vec<_> = (0..keys.len()).map(weigh).collect();
        let mean = |at| weights.iter().zip(&values).map(|(weight, value)| weight * value[shared + at]).sum::<f32>();
        means.extend((0..heads.size).map(|at| mean(at) / weights.iter().sum::<f32>()));
    }
    means
}

#[test]
fn attention_is_right_for_mixed_lengths_in_texts_and_in_scattered_pages() {
    let heads = Heads { queries: 6, keys: 2, size: 24 };
    let bias = Bias { table: values(Ok(wave(6, 11, 9.0))).into(), reach: 5 };
    let all = Sight::of(heads);
    let sights = [
        Sight { ahead: 0, ..all.clone() },
        Sight { behind: 18, ahead: 3, ..all.clone() },
        Sight { bias: Some(bias), ..all },
    ];
    // Each sequence's length, its new rows, and its pages. The longest makes a group of its own.
    let sequences = [(1, 1, vec![3]), (300, 300, (10..29).rev().collect()), (40, 7, vec![5, 0, 7]), (16, 1, vec![2])];
    let tensors = sequences.each_ref().map(|&(length, ..)| {
        [(heads.queries, 1.0), (heads.keys, 2.0), (heads.keys, 3.0)]
            .map(|(count, seed)| wave(length, count * heads.size, seed + length as f32))
    });
    let joined = |part: usize| Tensor::cat(&tensors.each_ref().map(|it| &it[part]), 0).unwrap();
    for (backend, tolerance) in backends() {
        for sight in &sights {
            let view = |rows: fn(usize, usize) -> usize, is_paged: bool| {
                let own = |pages: &Vec<u32>| if is_paged { pages.clone() } else { Vec::new() };
                View::new(
                    heads,
                    sight.clone(),
                    sequences.iter().map(|(all, new, pages)| (own(pages), *all, rows(*all, *new))),
                )
            };
            let expected = |rows: fn(usize, usize) -> usize| -> Vec<_> {
                sequences
                    .iter()
                    .zip(&tensors)
                    .flat_map(|(it, own)| plain_attention(heads, sight, rows(it.0, it.1), own))
                    .collect()
            };
            let found = backend.attend(&view(|all, _| all, false), &joined(0), &joined(1), &joined(2));
            assert_close(&values(found), &expected(|all, _| all), tolerance);

            let mut memory = backend.memory(heads, 30, DType::F32).unwrap();
            let stale = (wave(30 * PAGE, heads.keys * heads.size, 0.0) * f64::NAN).unwrap();
            let everything = [((0..30).collect(), 30 * PAGE, 30 * PAGE)].into_iter();
            memory.write(&View::new(heads, Sight::ALL, everything), &stale, &stale).unwrap();
            memory.write(&view(|all, _| all, true), &joined(1), &joined(2)).unwrap();
            [(5, 1), (4, 5), (1, 5)].into_iter().for_each(|(from, to)| memory.copy_page(from, to).unwrap());
            let new = sequences.iter().zip(&tensors).map(|(it, own)| own[0].narrow(0, it.0 - it.1, it.1).unwrap());
            let found = memory.attend(&view(|_, new| new, true), &Tensor::cat(&new.collect::<Vec<_>>(), 0).unwrap());
            assert_close(&values(found), &expected(|_, new| new), tolerance);
        }
    }
}
