//! Writes the quantised copy of a decoder's weights, which is made once and kept in the model cache.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use candle_core::quantized::{GgmlDType, QTensor, gguf_file};
use precedent_platform::terminal;
use precedent_settings::Quantization;

use super::files::Checkpoint;
use super::tensors::TensorIndex;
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
    let bar = terminal::progress_bar(originals.names().count() as u64, "Quantising [{bar:25}] {pos}/{len} tensors");
    let tensors = quantize_tensors(&originals, quantization, || bar.inc(1))?;
    let partial = path.with_added_extension("part");
    write_gguf(&tensors, &partial, path).map_err(LoadError::in_file(&partial))
}

/// Quantises every tensor, on several threads, and returns them in the order of their names.
fn quantize_tensors(
    originals: &TensorIndex,
    quantization: Quantization,
    on_tensor_done: impl Fn() + Sync,
) -> Result<Vec<(&str, QTensor)>, LoadError> {
    let names: Vec<_> = originals.names().collect();
    let next = AtomicUsize::new(0);
    let quantize_unclaimed = || {
        let mut done = Vec::new();
        while let Some(&name) = names.get(next.fetch_add(1, Ordering::Relaxed)) {
            let tensor = originals.read_f32(name)?;
            done.push((name, QTensor::quantize(&tensor, storage_format(name, tensor.dims(), quantization))?));
            on_tensor_done();
        }
        Ok::<_, LoadError>(done)
    };
    let thread_count = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_QUANTIZING_THREADS);
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..thread_count).map(|_| scope.spawn(quantize_unclaimed)).collect();
        let mut tensors = Vec::new();
        for thread in threads {
            tensors.extend(thread.join().map_err(|_| "quantising panicked")??);
        }
        tensors.sort_by_key(|(name, _)| *name);
        Ok(tensors)
    })
}

/// Writes `tensors` to `partial`, and renames that to `path` once it is on disk.
fn write_gguf(tensors: &[(&str, QTensor)], partial: &Path, path: &Path) -> candle_core::Result<()> {
    let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (*name, tensor)).collect();
    let mut file = BufWriter::new(File::create(partial)?);
    gguf_file::write(&mut file, &[], &tensors)?;
    file.into_inner().map_err(|error| error.into_error())?.sync_all()?;
    Ok(fs::rename(partial, path)?)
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
    use candle_core::{Device, Tensor};

    use super::*;
    use crate::backend::StoredTensor;
    use crate::test_support::assert_close;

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
