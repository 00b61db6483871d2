//! Reads a GGUF file's tensors, under the names and in the layout that `transformers` gives them.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use candle_core::quantized::GgmlDType;
use candle_core::quantized::gguf_file::TensorInfo;
use candle_core::{DType, Device, Tensor};

use super::header::GgufHeader;
use crate::backend::StoredTensor;
use crate::error::LoadError;

/// Each component of a tensor's name in a GGUF file, with what `transformers` calls it.
const NAME_COMPONENTS: [(&str, &str); 15] = [
    ("token_embd", "model.embed_tokens"),
    ("output_norm", "model.norm"),
    ("output", "lm_head"),
    ("blk", "model.layers"),
    ("attn_norm", "input_layernorm"),
    ("attn_q", "self_attn.q_proj"),
    ("attn_k", "self_attn.k_proj"),
    ("attn_v", "self_attn.v_proj"),
    ("attn_output", "self_attn.o_proj"),
    ("attn_q_norm", "self_attn.q_norm"),
    ("attn_k_norm", "self_attn.k_norm"),
    ("ffn_norm", "post_attention_layernorm"),
    ("ffn_gate", "mlp.gate_proj"),
    ("ffn_up", "mlp.up_proj"),
    ("ffn_down", "mlp.down_proj"),
];

/// The location of one tensor in a GGUF file.
pub(crate) struct GgufTensor {
    pub(crate) path: PathBuf,
    /// The tensor's type, shape and offset. The offset counts from the start of the file.
    info: TensorInfo,
    /// The head dimension, if the converter has interleaved the two halves of each head's rows. It does that to the
    /// query and key projections of a Llama.
    interleaved_head_dim: Option<usize>,
}

/// Lists the tensors of all shards of a model, each with its name in `transformers`.
pub(crate) fn list_tensors(shards: &[PathBuf]) -> Result<Vec<(String, GgufTensor)>, LoadError> {
    let mut tensors = Vec::new();
    let mut llama_head_dim = None;
    for path in shards {
        let header = GgufHeader::read(path)?;
        let file_len = path.metadata()?.len();
        // The architecture is known from the first shard, because the others have no metadata.
        if llama_head_dim.is_none() && header.architecture() == "llama" {
            llama_head_dim = header.head_dim().map(|head_dim| head_dim as usize);
        }
        for (name, info) in header.content.tensor_infos {
            let is_query_or_key = name.contains(".attn_q.") || name.contains(".attn_k.");
            let offset = header.content.tensor_data_offset.saturating_add(info.offset);
            let tensor = GgufTensor {
                path: path.clone(),
                info: TensorInfo { offset, ..info },
                interleaved_head_dim: llama_head_dim.filter(|_| is_query_or_key),
            };
            if offset.saturating_add(tensor.byte_len() as u64) > file_len {
                return Err(LoadError::in_file(path)("it ends before its last tensor does; download it again"));
            }
            tensors.push((transformers_name(&name), tensor));
        }
    }
    Ok(tensors)
}

fn transformers_name(gguf_name: &str) -> String {
    let components = gguf_name.split('.').map(|component| {
        let known = NAME_COMPONENTS.iter().find(|(gguf, _)| *gguf == component);
        known.map_or(component, |(_, translated)| translated)
    });
    components.collect::<Vec<_>>().join(".")
}

impl GgufTensor {
    pub(crate) fn shape(&self) -> &[usize] {
        self.info.shape.dims()
    }

    pub(crate) fn is_quantized(&self) -> bool {
        self.info.ggml_dtype.block_size() > 1
    }

    fn byte_len(&self) -> usize {
        let elements = self.info.shape.dims().iter().fold(1usize, |count, size| count.saturating_mul(*size));
        (elements / self.info.ggml_dtype.block_size()).saturating_mul(self.info.ggml_dtype.type_size())
    }

    pub(crate) fn read(&self) -> Result<StoredTensor, LoadError> {
        let format = self.info.ggml_dtype;
        let shape = self.info.shape.dims().to_vec();
        let mut bytes = self.read_bytes()?;
        if let Some(head_dim) = self.interleaved_head_dim {
            bytes = deinterleave_heads(&bytes, bytes.len() / shape[0], head_dim);
        }
        let dtype = match format {
            GgmlDType::F32 => DType::F32,
            GgmlDType::F16 => DType::F16,
            GgmlDType::BF16 => DType::BF16,
            _ => return Ok(StoredTensor::Quantized { format, shape, bytes }),
        };
        Ok(StoredTensor::Float(Tensor::from_raw_buffer(&bytes, dtype, &shape, &Device::Cpu)?))
    }

    fn read_bytes(&self) -> Result<Vec<u8>, LoadError> {
        let file = File::open(&self.path)?;
        let shape = self.info.shape.dims();
        let has_whole_blocks =
            shape.last().is_some_and(|width| width.is_multiple_of(self.info.ggml_dtype.block_size()));
        let has_whole_heads = self
            .interleaved_head_dim
            .is_none_or(|head_dim| shape.first().is_some_and(|rows| rows.is_multiple_of(head_dim)));
        if self.byte_len() == 0 || !has_whole_blocks || !has_whole_heads {
            return Err(format!("a tensor cannot have the shape {shape:?}").into());
        }
        let mut bytes = vec![0; self.byte_len()];
        file.read_exact_at(&mut bytes, self.info.offset)?;
        Ok(bytes)
    }
}

/// Reorders the rows of each head so that the even ones come first, and then the odd ones.
fn deinterleave_heads(bytes: &[u8], row_bytes: usize, head_dim: usize) -> Vec<u8> {
    let mut reordered = Vec::with_capacity(bytes.len());
    for head in bytes.chunks(head_dim * row_bytes) {
        let even_rows = head.chunks(row_bytes).step_by(2);
        let odd_rows = head.chunks(row_bytes).skip(1).step_by(2);
        for row in even_rows.chain(odd_rows) {
            reordered.extend_from_slice(row);
        }
    }
    reordered
}
