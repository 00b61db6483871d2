//! A checkpoint's tensors under their names in `transformers`, whichever kind of file has them.
//!
//! Each is read when it is asked for, so that no model is ever in memory twice.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use candle_core::pickle::PthTensors;
use candle_core::quantized::ggml_file;
use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Tensor};

use super::gguf;
use crate::backend::Stored;
use crate::error::Cause;

pub(crate) struct Tensors(BTreeMap<String, (PathBuf, Place)>);

enum Place {
    Safetensors,
    /// candle reads its tensors, and runs none of its code.
    Pickle(Arc<PthTensors>),
    Gguf(gguf::Entry),
}

impl Tensors {
    pub(crate) fn open(files: &[PathBuf]) -> Result<Self, Cause> {
        let mut places = BTreeMap::new();
        if files.iter().all(|path| gguf::is_gguf(path)) {
            places.extend(
                gguf::entries(files)?.into_iter().map(|(name, path, entry)| (name, (path, Place::Gguf(entry)))),
            );
            return Ok(Self(places));
        }
        for path in files {
            if path.extension().is_some_and(|it| it == "bin") {
                let file = Arc::new(PthTensors::new(path, None).map_err(|error| broken(path, error))?);
                let names = file.tensor_infos().keys().cloned();
                places.extend(names.map(|name| (name, (path.clone(), Place::Pickle(file.clone())))));
            } else {
                let file = map(path)?;
                places.extend(file.tensors().into_iter().map(|(name, _)| (name, (path.clone(), Place::Safetensors))));
            }
        }
        Ok(Self(places))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(crate) fn is_quantized(&self) -> bool {
        self.0.values().any(|(_, place)| matches!(place, Place::Gguf(entry) if entry.is_quantized()))
    }

    pub(crate) fn read(&self, name: &str) -> Result<Stored, Cause> {
        let missing = || Cause(format!("it has no tensor {name}"));
        let (path, place) = self.0.get(name).ok_or_else(missing)?;
        match place {
            Place::Safetensors => map(path)?.load(name, &Device::Cpu).map(Stored::Floats).map_err(Cause::at(path)),
            Place::Pickle(file) => file.get(name).map_err(Cause::at(path))?.map(Stored::Floats).ok_or_else(missing),
            Place::Gguf(entry) => entry.read(path).map_err(|Cause(cause)| Cause::at(path)(cause)),
        }
    }

    /// In 32 bits, on the CPU.
    pub(crate) fn floats(&self, name: &str) -> Result<Tensor, Cause> {
        Ok(match self.read(name)? {
            Stored::Floats(tensor) => tensor.to_dtype(DType::F32)?,
            Stored::Blocks { format, shape, bytes } => {
                ggml_file::qtensor_from_ggml(format, &bytes, shape, &Device::Cpu)?.dequantize(&Device::Cpu)?
            }
        })
    }
}

#[expect(unsafe_code, reason = "mapping a file reads only the tensor that is asked for")]
fn map(path: &Path) -> Result<MmapedSafetensors, Cause> {
    // SAFETY: the cache only ever gains a file by renaming, and a user's folder is not written while it loads.
    unsafe { MmapedSafetensors::new(path) }.map_err(|error| broken(path, error))
}

fn broken(path: &Path, error: candle_core::Error) -> Cause {
    let cause = precedent_text::first_line(error).replace(&format!("path: {path:?} "), "");
    Cause::at(path)(format!("it cannot be read as weights ({cause}); it may be cut off, or only Git LFS's pointer"))
}
