//! Finds a checkpoint's tensors by their names in `transformers`, whichever kind of file has them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use candle_core::pickle::PthTensors;
use candle_core::quantized::ggml_file;
use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Tensor};

use super::gguf::{GgufTensor, is_gguf, list_tensors};
use crate::backend::StoredTensor;
use crate::error::LoadError;

/// The location of each tensor. A tensor is read only when it is asked for, so that no model is ever in memory twice.
pub(crate) struct TensorIndex {
    locations: BTreeMap<String, TensorLocation>,
}

enum TensorLocation {
    /// A safetensors file, and the tensor's shape.
    Safetensors(PathBuf, Vec<usize>),
    /// A PyTorch pickle. candle reads its tensors, and runs none of its code.
    Pickle(PathBuf, Arc<PthTensors>),
    Gguf(GgufTensor),
}

impl TensorIndex {
    pub(crate) fn open(files: &[PathBuf]) -> Result<Self, LoadError> {
        if files.iter().all(|path| is_gguf(path)) {
            let tensors = list_tensors(files)?.into_iter();
            return Ok(Self {
                locations: tensors.map(|(name, tensor)| (name, TensorLocation::Gguf(tensor))).collect(),
            });
        }
        let mut locations = BTreeMap::new();
        for path in files {
            if path.extension().is_some_and(|extension| extension == "bin") {
                let file = Arc::new(PthTensors::new(path, None).map_err(|error| unreadable_weights(path, error))?);
                for name in file.tensor_infos().keys() {
                    locations.insert(name.clone(), TensorLocation::Pickle(path.clone(), file.clone()));
                }
            } else {
                for (name, view) in map_safetensors(path)?.tensors() {
                    locations.insert(name, TensorLocation::Safetensors(path.clone(), view.shape().to_vec()));
                }
            }
        }
        Ok(Self { locations })
    }

    /// Returns each tensor's name and shape, in the order of the names.
    pub(crate) fn shapes(&self) -> impl Iterator<Item = (&str, &[usize])> {
        self.locations.iter().map(|(name, location)| {
            let shape = match location {
                TensorLocation::Safetensors(_, shape) => shape,
                TensorLocation::Pickle(_, file) => file.tensor_infos()[name].layout.dims(),
                TensorLocation::Gguf(tensor) => tensor.shape(),
            };
            (name.as_str(), shape)
        })
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.locations.contains_key(name)
    }

    /// Returns whether any tensor is quantised.
    pub(crate) fn is_quantized(&self) -> bool {
        self.locations
            .values()
            .any(|location| matches!(location, TensorLocation::Gguf(tensor) if tensor.is_quantized()))
    }

    pub(crate) fn read(&self, name: &str) -> Result<StoredTensor, LoadError> {
        let missing = || LoadError(format!("it has no tensor {name}"));
        match self.locations.get(name).ok_or_else(missing)? {
            TensorLocation::Safetensors(path, _) => {
                let tensor = map_safetensors(path)?.load(name, &Device::Cpu).map_err(LoadError::in_file(path))?;
                Ok(StoredTensor::Float(tensor))
            }
            TensorLocation::Pickle(path, file) => {
                let tensor = file.get(name).map_err(LoadError::in_file(path))?;
                tensor.map(StoredTensor::Float).ok_or_else(missing)
            }
            TensorLocation::Gguf(tensor) => {
                tensor.read().map_err(|LoadError(cause)| LoadError::in_file(&tensor.path)(cause))
            }
        }
    }

    /// Reads a tensor as 32-bit floats on the CPU.
    pub(crate) fn read_f32(&self, name: &str) -> Result<Tensor, LoadError> {
        Ok(match self.read(name)? {
            StoredTensor::Float(tensor) => tensor.to_dtype(DType::F32)?,
            StoredTensor::Quantized { format, shape, bytes } => {
                ggml_file::qtensor_from_ggml(format, &bytes, shape, &Device::Cpu)?.dequantize(&Device::Cpu)?
            }
        })
    }
}

#[expect(unsafe_code, reason = "mapping a file reads only the tensor that is asked for")]
fn map_safetensors(path: &Path) -> Result<MmapedSafetensors, LoadError> {
    // SAFETY: the cache only ever gains a file by renaming, and a user's folder is not written while it loads.
    unsafe { MmapedSafetensors::new(path) }.map_err(|error| unreadable_weights(path, error))
}

fn unreadable_weights(path: &Path, error: candle_core::Error) -> LoadError {
    let cause = precedent_text::first_line(error).replace(&format!("path: {path:?} "), "");
    let message = format!("it cannot be read as weights ({cause}); it may be cut off, or only Git LFS's pointer");
    LoadError::in_file(path)(message)
}
