//! The Llama, Qwen2 and Qwen3 transformer. The three differ only in which biases and norms a checkpoint has.
//!
//! candle's own models keep one sequence's KV cache inside. This one takes chunks of many sequences in one pass.

use std::sync::Arc;

use candle_core::{Result, Tensor};

use super::config::DecoderConfig;
use crate::backend::{
    Activation, AttentionMetadata, AttentionParams, AttentionProjections, Backend, HeadLayout, KvCache, Linear, Mlp,
    Norm, SequenceShape,
};
use crate::checkpoint::WeightLoader;
use crate::error::LoadError;
use crate::kv_cache::KvCacheConfig;
use crate::rotary::RotaryEmbedding;
use crate::worker::catch_panic;

pub(super) struct DecoderNetwork {
    pub(super) backend: Arc<dyn Backend>,
    embed_tokens: Arc<dyn Linear>,
    layers: Vec<DecoderLayer>,
    /// The KV cache of each layer.
    kv_caches: Vec<Box<dyn KvCache>>,
    final_norm: Norm,
    lm_head: Arc<dyn Linear>,
    heads: HeadLayout,
    rotary: RotaryEmbedding,
}

struct DecoderLayer {
    attention_norm: Norm,
    attention: AttentionProjections,
    /// Qwen3's norm of each query head.
    q_norm: Option<Norm>,
    /// Qwen3's norm of each key head.
    k_norm: Option<Norm>,
    mlp_norm: Norm,
    mlp: Mlp,
}

/// Consecutive tokens of one sequence, as the input of a forward pass.
pub(super) struct TokenChunk<'a> {
    pub(super) tokens: &'a [u32],
    /// The number of earlier tokens, whose keys and values are in the KV cache.
    pub(super) cached_len: usize,
    /// The sequence's pages, which hold the earlier tokens and have room for these.
    pub(super) page_table: Vec<u32>,
    /// The number of last tokens for which logits are wanted.
    pub(super) logit_rows: usize,
}

impl DecoderLayer {
    fn load(config: &DecoderConfig, weights: &WeightLoader, index: usize) -> std::result::Result<Self, LoadError> {
        let name = |part: &str| format!("layers.{index}.{part}");
        let norm = |part: &str| weights.rms_norm(&name(part), config.rms_norm_eps);
        let optional_norm = |part: &str| weights.has_layer(&name(part)).then(|| norm(part)).transpose();
        Ok(Self {
            attention_norm: norm("input_layernorm")?,
            attention: weights.attention(&name("self_attn"), ["q_proj", "k_proj", "v_proj", "o_proj"])?,
            q_norm: optional_norm("self_attn.q_norm")?,
            k_norm: optional_norm("self_attn.k_norm")?,
            mlp_norm: norm("post_attention_layernorm")?,
            mlp: Mlp {
                activation: Activation::Silu,
                gate_proj: Some(weights.linear(&name("mlp.gate_proj"))?),
                up_proj: weights.linear(&name("mlp.up_proj"))?,
                down_proj: weights.linear(&name("mlp.down_proj"))?,
            },
        })
    }
}

impl DecoderNetwork {
    pub(super) fn load(
        config: &DecoderConfig,
        weights: &WeightLoader,
        kv_cache: KvCacheConfig,
    ) -> std::result::Result<Self, LoadError> {
        let mut frequencies = config.rope_frequencies();
        // A GGUF file has Llama 3's rotary scaling as a tensor of divisors.
        if weights.has_layer("rope_freqs") {
            let divisors: Vec<f32> = weights.weight_f32("rope_freqs")?.to_vec1()?;
            for (frequency, divisor) in frequencies.iter_mut().zip(divisors) {
                *frequency /= divisor;
            }
        }
        // The largest tensors are loaded first, while there is room for the copy that loading makes.
        let embed_tokens = weights.linear("embed_tokens")?;
        let lm_head = weights.lm_head(&embed_tokens)?;
        let layers = (0..config.num_hidden_layers).map(|index| DecoderLayer::load(config, weights, index));
        let mut network = Self {
            embed_tokens,
            lm_head,
            layers: layers.collect::<std::result::Result<_, _>>()?,
            kv_caches: kv_cache.allocate(&*weights.backend)?,
            final_norm: weights.rms_norm("norm", config.rms_norm_eps)?,
            heads: config.heads(),
            rotary: RotaryEmbedding::new(frequencies, weights.backend.device())?,
            backend: weights.backend.clone(),
        };
        // Weights that do not fit their configuration must fail the load, and not each request.
        let trial = TokenChunk { tokens: &[0], cached_len: 0, page_table: vec![0], logit_rows: 1 };
        catch_panic(|| Ok(network.forward(&[trial])?))
            .map_err(|error| format!("its tensors do not fit its settings ({error})"))?;
        Ok(network)
    }

    pub(super) fn copy_page(&mut self, from: u32, to: u32) -> Result<()> {
        self.kv_caches.iter_mut().try_for_each(|cache| cache.copy_page(from, to))
    }

    /// Writes the chunks' keys and values to the KV cache, and returns the rows of logits that the chunks ask for.
    /// Returns `None` if they ask for none.
    pub(super) fn forward(&mut self, chunks: &[TokenChunk<'_>]) -> Result<Option<Tensor>> {
        let backend = &*self.backend;
        let head_dim = self.heads.head_dim;
        let all_rows = self.attention_metadata(chunks, |chunk| chunk.tokens.len());
        let logit_rows = self.attention_metadata(chunks, |chunk| chunk.logit_rows);
        let rotation = self.rotary.for_batch(&all_rows)?;
        let norm_and_rotate = |rows: Tensor, head_norm: &Option<Norm>| match head_norm {
            Some(norm) => rotation.apply(&backend.normalize(&rows.reshape(((), head_dim))?, norm)?),
            None => rotation.apply(&rows),
        };

        let tokens: Vec<_> = chunks.iter().flat_map(|chunk| chunk.tokens).copied().collect();
        let mut hidden_states = self.embed_tokens.embed(&tokens)?;
        for (index, (layer, kv_cache)) in self.layers.iter().zip(&mut self.kv_caches).enumerate() {
            let attention = &layer.attention;
            let normed = backend.normalize(&hidden_states, &layer.attention_norm)?;
            let keys = norm_and_rotate(attention.k_proj.forward(&normed)?, &layer.k_norm)?;
            kv_cache.write(&all_rows, &keys, &attention.v_proj.forward(&normed)?)?;
            let mut queries = norm_and_rotate(attention.q_proj.forward(&normed)?, &layer.q_norm)?;
            let mut query_rows = &all_rows;
            // Once the last layer has cached its keys and values, only the rows that give logits are needed.
            if index + 1 == self.layers.len() {
                let Some(indices) = logit_row_indices(chunks, backend)? else { return Ok(None) };
                hidden_states = hidden_states.index_select(&indices, 0)?;
                queries = queries.index_select(&indices, 0)?;
                query_rows = &logit_rows;
            }
            hidden_states = (hidden_states + attention.o_proj.forward(&kv_cache.attend(query_rows, &queries)?)?)?;
            let normed = backend.normalize(&hidden_states, &layer.mlp_norm)?;
            hidden_states = (hidden_states + layer.mlp.forward(backend, &normed)?)?;
        }
        self.lm_head.forward(&backend.normalize(&hidden_states, &self.final_norm)?).map(Some)
    }

    /// Describes causal attention for the last `query_len` tokens of each chunk.
    fn attention_metadata(
        &self,
        chunks: &[TokenChunk<'_>],
        query_len: fn(&TokenChunk<'_>) -> usize,
    ) -> AttentionMetadata {
        let sequences = chunks.iter().filter(|chunk| query_len(chunk) > 0).map(|chunk| SequenceShape {
            page_table: chunk.page_table.clone(),
            kv_len: chunk.cached_len + chunk.tokens.len(),
            query_len: query_len(chunk),
        });
        AttentionMetadata::new(self.heads, AttentionParams::scaled(self.heads).causal(), sequences)
    }
}

/// Returns the indices of the batch's rows for which logits are wanted, or `None` if there are none.
fn logit_row_indices(chunks: &[TokenChunk<'_>], backend: &dyn Backend) -> Result<Option<Tensor>> {
    let mut indices = Vec::new();
    let mut end = 0;
    for chunk in chunks {
        end += chunk.tokens.len() as u32;
        indices.extend(end - chunk.logit_rows as u32..end);
    }
    if indices.is_empty() {
        return Ok(None);
    }
    Tensor::new(indices, backend.device()).map(Some)
}

#[cfg(test)]
impl DecoderNetwork {
    /// Loads a network whose KV cache has `page_count` pages.
    pub(super) fn for_test(
        checkpoint: &crate::checkpoint::Checkpoint,
        weights: &WeightLoader,
        page_count: usize,
    ) -> Self {
        let config = DecoderConfig::read(checkpoint).unwrap();
        let dtype = crate::device::DeviceKind::Cpu.kv_cache_dtype(weights.tensors.is_quantized());
        let kv_cache =
            KvCacheConfig { heads: config.heads(), layer_count: config.num_hidden_layers, dtype, page_count };
        Self::load(&config, weights, kv_cache).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use precedent_settings::Quantization;

    use super::*;
    use crate::checkpoint::{Checkpoint, TensorIndex, quantize};
    use crate::test_support::{assert_close, backends, expected_outputs, reference_checkpoint};

    /// Prefills `prompt` in chunks of `chunk_len` tokens, and returns the logits after its last token.
    fn last_logits(network: &mut DecoderNetwork, prompt: &[u32], chunk_len: usize) -> Vec<f32> {
        let mut logits = None;
        for (index, tokens) in prompt.chunks(chunk_len).enumerate() {
            let chunk = TokenChunk { tokens, cached_len: index * chunk_len, page_table: vec![2, 0], logit_rows: 1 };
            logits = network.forward(&[chunk]).unwrap();
        }
        logits.unwrap().squeeze(0).unwrap().to_vec1().unwrap()
    }

    #[test]
    fn each_architecture_matches_transformers_from_any_file_however_the_prompt_is_chunked() {
        for architecture in ["llama", "qwen2", "qwen3"] {
            let folder = reference_checkpoint(architecture);
            let (prompt, expected): (Vec<u32>, Vec<f32>) = expected_outputs(&folder);
            let gguf = Checkpoint::new(folder.path.join("model.gguf"));
            let quantized = tempfile::NamedTempFile::with_suffix(".gguf").unwrap();
            quantize(&folder, Quantization::Q8, quantized.path()).unwrap();
            for (backend, tolerance) in backends() {
                for (config_source, tensors, tolerance) in [
                    (&folder, folder.tensors(), tolerance),
                    (&gguf, gguf.tensors(), tolerance),
                    (&folder, TensorIndex::open(&[quantized.path().into()]), 0.15),
                ] {
                    let weights = WeightLoader { tensors: tensors.unwrap(), backend: backend.clone() };
                    let mut network = DecoderNetwork::for_test(config_source, &weights, 3);
                    for chunk_len in [1, 7, prompt.len()] {
                        assert_close(&last_logits(&mut network, &prompt, chunk_len), &expected, tolerance);
                    }
                }
            }
        }
    }
}
