//! Reads GGUF files as llama.cpp's converter writes them, in the terms of `transformers`, and writes quantised copies.

mod header;
mod tensors;
mod writer;

use std::path::Path;

pub(super) use header::GgufHeader;
pub(super) use tensors::{GgufTensor, list_tensors};
pub(super) use writer::{GgufWriter, TensorEntry};

const MAX_SHARDS: usize = 999;

pub(crate) fn is_gguf(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gguf")) && !path.is_dir()
}

/// Returns the names of all files of a split model, given the first, such as `model-00001-of-00003.gguf`. Any other
/// name is returned alone.
pub(crate) fn shard_names(name: &str) -> Vec<String> {
    let split_names = || {
        let (stem, suffix) = name.rsplit_once("-00001-of-")?;
        let (count, _extension) = suffix.split_once('.')?;
        let count: usize = count.parse().ok().filter(|count| (1..=MAX_SHARDS).contains(count))?;
        Some((1..=count).map(|shard| format!("{stem}-{shard:05}-of-{suffix}")).collect())
    };
    split_names().unwrap_or_else(|| vec![name.to_owned()])
}
