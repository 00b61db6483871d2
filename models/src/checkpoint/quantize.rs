//! The quantised copy of a decoder's weights, which is made once.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use candle_core::quantized::{GgmlDType, QTensor, gguf_file};
use precedent_platform::settings::Quantization;
use precedent_platform::terminal;

use super::Checkpoint;
use crate::error::Cause;

/// Each thread holds one tensor in 32-bit floats, which can be gigabytes.
const MAX_QUANTIZING_THREADS: usize = 8;

/// The file is GGUF with the checkpoint's own tensor names. Raise the version when [`storage_type`] changes.
pub(crate) fn file_name(quantization: Quantization) -> String {
    format!("weights-{quantization}.v1.gguf")
}

/// Writes the quantised copy of a checkpoint's weights. `path` appears only when it is whole.
pub(crate) fn quantize(checkpoint: &Checkpoint, quantization: Quantization, path: &Path) -> Result<(), Cause> {
    let originals = checkpoint.tensors()?;
    let names: Vec<_> = originals.names().collect();
    let bar = terminal::progress_bar(names.len() as u64, "Quantising [{bar:25}] {pos}/{len} tensors");
    let next = AtomicUsize::new(0);
    let work = || {
        let claimed = std::iter::from_fn(|| names.get(next.fetch_add(1, Ordering::Relaxed)));
        let converted = claimed.map(|name| {
            let tensor = originals.floats(name)?;
            let quantized = QTensor::quantize(&tensor, storage_type(name, tensor.dims(), quantization))?;
            bar.inc(1);
            Ok((*name, quantized))
        });
        converted.collect::<Result<Vec<_>, Cause>>()
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_QUANTIZING_THREADS);
    let mut tensors = Vec::new();
    std::thread::scope(|scope| {
        let handles: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        handles.into_iter().try_for_each(|handle| {
            tensors.extend(handle.join().map_err(|_| "quantising panicked")??);
            Ok::<_, Cause>(())
        })
    })?;
    tensors.sort_by_key(|(name, _)| *name);

    let partial = path.with_added_extension("part");
    let write = || {
        let mut file = BufWriter::new(File::create(&partial)?);
        gguf_file::write(&mut file, &[], &tensors.iter().map(|(name, tensor)| (*name, tensor)).collect::<Vec<_>>())?;
        file.into_inner().map_err(|error| error.into_error())?.sync_all()?;
        Ok(fs::rename(&partial, path)?)
    };
    write().map_err(Cause::at::<candle_core::Error>(&partial))
}

/// At four bits, the matrices that suffer most keep six. A matrix whose rows do not fill whole blocks keeps more.
fn storage_type(name: &str, shape: &[usize], quantization: Quantization) -> GgmlDType {
    let layer = name.split('.').find_map(|part| part.parse::<usize>().ok());
    let is_sensitive =
        layer.is_none_or(|layer| layer % 2 == 0 && (name.contains("v_proj") || name.contains("down_proj")));
    match *shape {
        [_, row] if quantization == Quantization::Q4 && row % GgmlDType::Q4K.block_size() == 0 => {
            if is_sensitive {
                GgmlDType::Q6K
            } else {
                GgmlDType::Q4K
            }
        }
        [_, row] if row % GgmlDType::Q8_0.block_size() == 0 => GgmlDType::Q8_0,
        _ => GgmlDType::F32,
    }
}

#[cfg(test)]
mod tests {
    use candle_core::{Device, Tensor};

    use super::*;
    use crate::backend::Stored;
    use crate::checkpoint::Tensors;

    #[test]
    fn four_bit_weights_come_back_close_to_the_originals() {
        let directory = tempfile::tempdir().unwrap();
        let wave = |shape: &[usize]| {
            let values = (0..shape.iter().product()).map(|index: usize| (index as f32).sin());
            Tensor::from_iter(values, &Device::Cpu).unwrap().reshape(shape).unwrap()
        };
        let cases = [
            ("model.layers.0.mlp.up_proj.weight", wave(&[4, 256]), GgmlDType::Q4K),
            ("model.layers.0.mlp.down_proj.weight", wave(&[4, 256]), GgmlDType::Q6K),
            ("model.layers.1.mlp.up_proj.weight", wave(&[4, 96]), GgmlDType::Q8_0),
            ("model.norm.weight", wave(&[256]), GgmlDType::F32),
        ];
        let tensors = cases.iter().map(|(name, tensor, _)| (*name, tensor.clone())).collect();
        candle_core::safetensors::save(&tensors, directory.path().join("model.safetensors")).unwrap();
        let (folder, path) = (Checkpoint(directory.path().to_owned()), directory.path().join("q4.gguf"));
        quantize(&folder, Quantization::Q4, &path).unwrap();

        let weights = Tensors::open(&[path]).unwrap();
        for (name, original, storage) in cases {
            let found =
                if let Stored::Blocks { format, .. } = weights.read(name).unwrap() { format } else { GgmlDType::F32 };
            assert_eq!(found, storage, "{name}");
            let values = |tensor: Tensor| tensor.flatten_all().unwrap().to_vec1().unwrap();
            crate::reference::assert_close(&values(weights.floats(name).unwrap()), &values(original), 0.1);
        }
    }
}
