//! Writes the quantised copy of a decoder's weights, which is made once and kept in the model cache.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use candle_core::quantized::{GgmlDType, QTensor};
use precedent_platform::terminal;
use precedent_settings::Quantization;

use super::files::Checkpoint;
use super::gguf::{GgufWriter, TensorEntry};
use crate::error::LoadError;

/// The most threads that quantise at once. Each holds one tensor in 32-bit floats, which can be gigabytes.
const MAX_QUANTIZING_THREADS: usize = 8;

/// Returns the name of the quantised copy, which is a GGUF file with the checkpoint's own tensor names.
///
/// Raise the version in the name when [`storage_format`] changes.
pub(crate) fn quantized_file_name(quantization: Quantization) -> String {
    format!("weights-{quantization}.v1.gguf")
}

/// Writes the quantised copy of a checkpoint's weights. `path` appears only when the file is whole.
pub(crate) fn quantize(checkpoint: &Checkpoint, quantization: Quantization, path: &Path) -> Result<(), LoadError> {
    let originals = checkpoint.tensors()?;
    let entry = |(name, shape)| TensorEntry { name, shape, format: storage_format(name, shape, quantization) };
    let entries: Vec<_> = originals.shapes().map(entry).collect();
    let partial = path.with_added_extension("part");
    let write_error = |LoadError(cause)| LoadError::in_file(&partial)(cause);
    let writer = GgufWriter::create(&partial, &entries).map_err(write_error)?;

    let bar = terminal::progress("Quantising", entries.len() as u64, "tensors");
    for_each_on_threads(&entries, |entry| {
        let tensor = QTensor::quantize(&originals.read_f32(entry.name)?, entry.format)?;
        writer.write(entry.name, &tensor).map_err(write_error)?;
        bar.inc(1);
        Ok(())
    })?;
    writer.finish().map_err(write_error)?;
    fs::rename(&partial, path).map_err(LoadError::in_file(&partial))
}

/// Does `work` for every entry. In rayon's pool, a thread that waits within one tensor would take up further ones.
fn for_each_on_threads(
    entries: &[TensorEntry<'_>],
    work: impl Fn(&TensorEntry<'_>) -> Result<(), LoadError> + Sync,
) -> Result<(), LoadError> {
    let next = AtomicUsize::new(0);
    let work_on_unclaimed = || {
        while let Some(entry) = entries.get(next.fetch_add(1, Ordering::Relaxed)) {
            work(entry)?;
        }
        Ok(())
    };
    let thread_count = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_QUANTIZING_THREADS);
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..thread_count).map(|_| scope.spawn(work_on_unclaimed)).collect();
        threads.into_iter().try_for_each(|thread| thread.join().map_err(|_| "quantising panicked")?)
    })
}

/// Chooses the format of one tensor.
///
/// At four bits, the matrices that suffer most keep six: those outside the layers, and `v_proj` and `down_proj` in
/// every second layer. A matrix whose rows do not fill whole blocks keeps more bits, and a vector keeps all 32.
fn storage_format(name: &str, shape: &[usize], quantization: Quantization) -> GgmlDType {
    let &[_, width] = shape else { return GgmlDType::F32 };
    if quantization == Quantization::Q4 && width.is_multiple_of(GgmlDType::Q4K.block_size()) {
        let layer = name.split('.').find_map(|component| component.parse::<usize>().ok());
        let is_sensitive =
            layer.is_none_or(|layer| layer % 2 == 0 && (name.contains("v_proj") || name.contains("down_proj")));
        return if is_sensitive { GgmlDType::Q6K } else { GgmlDType::Q4K };
    }
    if width.is_multiple_of(GgmlDType::Q8_0.block_size()) { GgmlDType::Q8_0 } else { GgmlDType::F32 }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use candle_core::quantized::gguf_file;
    use candle_core::{Device, Tensor};

    use super::*;
    use crate::backend::StoredTensor;
    use crate::checkpoint::TensorIndex;
    use crate::test_support::{assert_close, reference_checkpoint};

    #[test]
    fn the_file_is_the_one_that_candle_writes() {
        let checkpoint = reference_checkpoint("qwen3");
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("q4.gguf");
        quantize(&checkpoint, Quantization::Q4, &path).unwrap();

        let originals = checkpoint.tensors().unwrap();
        let quantized = |(name, shape)| {
            let format = storage_format(name, shape, Quantization::Q4);
            (name, QTensor::quantize(&originals.read_f32(name).unwrap(), format).unwrap())
        };
        let tensors: Vec<_> = originals.shapes().map(quantized).collect();
        let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (*name, tensor)).collect();
        let mut expected = Cursor::new(Vec::new());
        gguf_file::write(&mut expected, &[], &tensors).unwrap();
        assert!(fs::read(path).unwrap() == expected.into_inner());
    }

    #[test]
    fn four_bit_weights_come_back_close_to_the_originals() {
        let folder = tempfile::tempdir().unwrap();
        let sines = |shape: &[usize]| {
            let values = (0..shape.iter().product()).map(|index: usize| (index as f32).sin());
            Tensor::from_iter(values, &Device::Cpu).unwrap().reshape(shape).unwrap()
        };
        let cases = [
            ("model.layers.0.mlp.up_proj.weight", sines(&[4, 256]), GgmlDType::Q4K),
            ("model.layers.0.mlp.down_proj.weight", sines(&[4, 256]), GgmlDType::Q6K),
            ("model.layers.1.mlp.up_proj.weight", sines(&[4, 96]), GgmlDType::Q8_0),
            ("model.norm.weight", sines(&[256]), GgmlDType::F32),
        ];
        let originals = cases.iter().map(|(name, tensor, _)| (*name, tensor.clone())).collect();
        candle_core::safetensors::save(&originals, folder.path().join("model.safetensors")).unwrap();
        let path = folder.path().join("q4.gguf");
        quantize(&Checkpoint::new(folder.path()), Quantization::Q4, &path).unwrap();

        let quantized = TensorIndex::open(&[path]).unwrap();
        let flatten = |tensor: Tensor| tensor.flatten_all().unwrap().to_vec1().unwrap();
        for (name, original, expected_format) in cases {
            let format = match quantized.read(name).unwrap() {
                StoredTensor::Quantized { format, .. } => format,
                StoredTensor::Float(_) => GgmlDType::F32,
            };
            assert_eq!(format, expected_format, "{name}");
            assert_close(&flatten(quantized.read_f32(name).unwrap()), &flatten(original), 0.1);
        }
    }
}
