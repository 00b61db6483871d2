//! Writes a GGUF file one tensor at a time, in any order. candle's own writer needs all of them in memory.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use candle_core::quantized::{GgmlDType, QTensor};

use crate::error::LoadError;

const VERSION: u32 = 2;
/// The data section, and each tensor in it, starts at a multiple of this many bytes.
const ALIGNMENT: usize = 32;

/// A tensor as the file's header lists it.
pub(crate) struct TensorEntry<'a> {
    pub(crate) name: &'a str,
    pub(crate) shape: &'a [usize],
    pub(crate) format: GgmlDType,
}

/// A GGUF file without metadata, whose header is written, and whose tensors are still to come.
pub(crate) struct GgufWriter {
    file: File,
    data_start: usize,
    /// The offset of each tensor in the data section, by its name.
    offsets: HashMap<String, usize>,
}

impl GgufWriter {
    pub(crate) fn create(path: &Path, entries: &[TensorEntry<'_>]) -> Result<Self, LoadError> {
        let metadata_count = 0;
        let mut header = b"GGUF".to_vec();
        header.extend(VERSION.to_le_bytes());
        header.extend(length_bytes(entries.len()));
        header.extend(length_bytes(metadata_count));

        let mut offsets = HashMap::new();
        let mut data_len = 0;
        for &TensorEntry { name, shape, format } in entries {
            header.extend(length_bytes(name.len()));
            header.extend(name.as_bytes());
            header.extend((shape.len() as u32).to_le_bytes());
            header.extend(shape.iter().rev().flat_map(|&size| length_bytes(size)));
            header.extend(type_number(format)?.to_le_bytes());
            header.extend(length_bytes(data_len));
            offsets.insert(name.to_owned(), data_len);
            let block_count = shape.iter().product::<usize>() / format.block_size();
            data_len += (block_count * format.type_size()).next_multiple_of(ALIGNMENT);
        }

        let data_start = header.len().next_multiple_of(ALIGNMENT);
        let file = File::create(path)?;
        file.set_len((data_start + data_len) as u64)?;
        file.write_all_at(&header, 0)?;
        Ok(Self { file, data_start, offsets })
    }

    /// Writes the tensor of one of the header's entries. Several threads may do so at once.
    pub(crate) fn write(&self, name: &str, tensor: &QTensor) -> Result<(), LoadError> {
        Ok(self.file.write_all_at(&tensor.data()?, (self.data_start + self.offsets[name]) as u64)?)
    }

    /// Waits until the file is on disk.
    pub(crate) fn finish(self) -> Result<(), LoadError> {
        Ok(self.file.sync_all()?)
    }
}

fn length_bytes(length: usize) -> [u8; 8] {
    (length as u64).to_le_bytes()
}

/// Returns the number by which GGUF names a format.
fn type_number(format: GgmlDType) -> Result<u32, LoadError> {
    match format {
        GgmlDType::F32 => Ok(0),
        GgmlDType::Q8_0 => Ok(8),
        GgmlDType::Q4K => Ok(12),
        GgmlDType::Q6K => Ok(14),
        other => Err(LoadError(format!("weights cannot be written as {other:?}"))),
    }
}
