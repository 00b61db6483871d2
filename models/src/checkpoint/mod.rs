//! Reads a model from disk: a folder as Hugging Face's libraries save it, or a GGUF file, which is presented as if it
//! were such a folder.

mod byte_level;
mod files;
mod gguf;
mod quantize;
mod tensors;
mod tokenizer;
mod weights;

pub(crate) use files::{Checkpoint, WEIGHT_FILES, WEIGHT_INDEX, is_safe_file_name};
pub(crate) use gguf::{is_gguf, shard_names};
pub(crate) use quantize::{quantize, quantized_file_name};
pub(crate) use tensors::TensorIndex;
pub(crate) use tokenizer::{PromptTokenizer, TOKEN_BREAK};
pub(crate) use weights::WeightLoader;
