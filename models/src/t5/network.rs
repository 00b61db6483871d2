//! The T5 transformer. The keys and values of cross-attention are computed once for each input, and all its beams
//! share them.

use std::sync::Arc;

use candle_core::{Result, Tensor};

use super::config::T5Config;
use crate::backend::{
    AttentionMetadata, AttentionParams, AttentionProjections, Backend, HeadLayout, KvCache, Linear, Mlp, Norm,
    PositionBias, SequenceShape,
};
use crate::checkpoint::WeightLoader;
use crate::error::LoadError;
use crate::kv_cache::KvCacheConfig;

type LoadResult<T> = std::result::Result<T, LoadError>;

pub(super) struct T5Network {
    pub(super) backend: Arc<dyn Backend>,
    heads: HeadLayout,
    embed_tokens: Arc<dyn Linear>,
    encoder: T5Stack,
    decoder: T5Stack,
    /// The KV cache of each decoder layer. Some pages serve cross-attention, and others self-attention.
    kv_caches: Vec<Box<dyn KvCache>>,
    lm_head: Arc<dyn Linear>,
}

/// The encoder or the decoder.
struct T5Stack {
    self_attention_params: AttentionParams,
    layers: Vec<T5Layer>,
    final_norm: Norm,
}

struct T5Layer {
    self_attention: T5Attention,
    /// The attention to the encoder's output, which only the decoder has.
    cross_attention: Option<T5Attention>,
    mlp_norm: Norm,
    mlp: Mlp,
}

/// An attention block, with the norm of its input.
struct T5Attention {
    norm: Norm,
    projections: AttentionProjections,
}

/// One input of an encoder pass.
pub(super) struct SourceText<'a> {
    pub(super) tokens: &'a [u32],
    /// The pages that receive the input's keys and values for cross-attention.
    pub(super) page_table: Vec<u32>,
}

/// One search's part of a decoder pass.
pub(super) struct BeamGroup {
    /// The pages with the input's keys and values for cross-attention.
    pub(super) input_page_table: Vec<u32>,
    pub(super) input_len: usize,
    pub(super) beams: Vec<BeamToken>,
    /// The number of each beam's tokens, with the one in this pass.
    pub(super) output_len: usize,
}

/// A beam's newest token, and the pages with the beam's own keys and values.
pub(super) struct BeamToken {
    pub(super) token: u32,
    pub(super) page_table: Vec<u32>,
}

impl T5Layer {
    /// Loads the layer whose tensors' names start with `prefix`. The checkpoint numbers its blocks from zero.
    fn load(config: &T5Config, weights: &WeightLoader, prefix: &str, is_decoder: bool) -> LoadResult<Self> {
        let name = |block: usize, part: &str| format!("{prefix}.{block}.{part}");
        let norm = |block| weights.rms_norm(&name(block, "layer_norm"), config.layer_norm_epsilon);
        let attention = |block, part| -> LoadResult<_> {
            let norm = norm(block)?;
            Ok(T5Attention { norm, projections: weights.attention(&name(block, part), ["q", "k", "v", "o"])? })
        };
        let mlp_block = if is_decoder { 2 } else { 1 };
        let mlp_name = |part: &str| name(mlp_block, &format!("DenseReluDense.{part}"));
        let is_gated = weights.has_layer(&mlp_name("wi_0"));
        Ok(Self {
            self_attention: attention(0, "SelfAttention")?,
            cross_attention: is_decoder.then(|| attention(1, "EncDecAttention")).transpose()?,
            mlp_norm: norm(mlp_block)?,
            mlp: Mlp {
                activation: config.activation()?,
                gate_proj: is_gated.then(|| weights.linear(&mlp_name("wi_0"))).transpose()?,
                up_proj: weights.linear(&mlp_name(if is_gated { "wi_1" } else { "wi" }))?,
                down_proj: weights.linear(&mlp_name("wo"))?,
            },
        })
    }

    /// Applies the feed-forward block, with its residual connection.
    fn feed_forward(&self, backend: &dyn Backend, hidden_states: Tensor) -> Result<Tensor> {
        let normed = backend.normalize(&hidden_states, &self.mlp_norm)?;
        hidden_states + self.mlp.forward(backend, &normed)?
    }
}

impl T5Stack {
    fn load(config: &T5Config, weights: &WeightLoader, is_decoder: bool) -> LoadResult<Self> {
        let stack = if is_decoder { "decoder" } else { "encoder" };
        let layer_count = if is_decoder { config.decoder_layer_count() } else { config.num_layers };
        let load_layer = |index| T5Layer::load(config, weights, &format!("{stack}.block.{index}.layer"), is_decoder);

        let buckets = weights.weight_f32(&format!("{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"))?;
        let bias = position_bias(&buckets, config.relative_attention_max_distance, is_decoder)?;
        let params = AttentionParams { bias: Some(bias), ..AttentionParams::UNSCALED };
        Ok(Self {
            self_attention_params: if is_decoder { params.causal() } else { params },
            layers: (0..layer_count).map(load_layer).collect::<LoadResult<_>>()?,
            final_norm: weights.rms_norm(&format!("{stack}.final_layer_norm"), config.layer_norm_epsilon)?,
        })
    }
}

/// Expands a stack's learned bias for each bucket into a bias for each distance.
fn position_bias(buckets: &Tensor, max_distance: usize, is_decoder: bool) -> Result<PositionBias> {
    let bucket_count = buckets.dim(0)?;
    let offsets = -(max_distance as isize)..=max_distance as isize;
    let indices = offsets.map(|offset| relative_position_bucket(offset, bucket_count, max_distance, is_decoder));
    let table = buckets.index_select(&Tensor::from_iter(indices, buckets.device())?, 0)?.t()?.flatten_all()?;
    Ok(PositionBias { table: table.to_vec1()?.into(), max_distance })
}

/// Returns the bucket of a key that is `offset` tokens after the query.
///
/// Near keys have a bucket each, and far ones share ever wider buckets. The encoder has half of its buckets for each
/// direction, while the decoder spends all on earlier keys.
fn relative_position_bucket(offset: isize, bucket_count: usize, max_distance: usize, is_decoder: bool) -> u32 {
    let per_direction = if is_decoder { bucket_count } else { bucket_count / 2 };
    let first_bucket = if offset > 0 && !is_decoder { per_direction } else { 0 };
    let distance = offset.unsigned_abs();
    let max_exact = per_direction / 2;
    if distance < max_exact {
        return (first_bucket + distance) as u32;
    }
    let log_share = (distance as f64 / max_exact as f64).ln() / (max_distance as f64 / max_exact as f64).ln();
    // The small term keeps a power of two from falling just short of its bucket.
    let bucket = max_exact + (log_share * (per_direction - max_exact) as f64 + 1e-9) as usize;
    (first_bucket + bucket.min(per_direction - 1)) as u32
}

impl T5Network {
    pub(super) fn load(config: &T5Config, weights: &WeightLoader, kv_cache: KvCacheConfig) -> LoadResult<Self> {
        let embed_tokens =
            weights.linear(if weights.has_layer("shared") { "shared" } else { "encoder.embed_tokens" })?;
        let lm_head = weights.lm_head(&embed_tokens)?;
        let mut decoder = T5Stack::load(config, weights, true)?;
        if config.scales_outputs() {
            decoder.final_norm.weights = (&decoder.final_norm.weights / (config.d_model as f64).sqrt())?;
        }
        Ok(Self {
            backend: weights.backend.clone(),
            heads: config.heads(),
            encoder: T5Stack::load(config, weights, false)?,
            kv_caches: kv_cache.allocate(&*weights.backend)?,
            embed_tokens,
            decoder,
            lm_head,
        })
    }

    pub(super) fn copy_page(&mut self, from: u32, to: u32) -> Result<()> {
        self.kv_caches.iter_mut().try_for_each(|cache| cache.copy_page(from, to))
    }

    /// Runs the encoder, and writes each input's keys and values for cross-attention into its pages.
    pub(super) fn encode(&mut self, inputs: &[SourceText<'_>]) -> Result<()> {
        let texts: Vec<_> = inputs.iter().map(|input| input.tokens).collect();
        let encoded = self.run_encoder(&texts)?;
        let sequences = inputs.iter().map(|input| SequenceShape {
            page_table: input.page_table.clone(),
            kv_len: input.tokens.len(),
            query_len: input.tokens.len(),
        });
        let batch = AttentionMetadata::new(self.heads, AttentionParams::UNSCALED, sequences);
        let cross_attentions = self.decoder.layers.iter().flat_map(|layer| &layer.cross_attention);
        for (T5Attention { projections, .. }, kv_cache) in cross_attentions.zip(&mut self.kv_caches) {
            kv_cache.write(&batch, &projections.k_proj.forward(&encoded)?, &projections.v_proj.forward(&encoded)?)?;
        }
        Ok(())
    }

    fn run_encoder(&self, texts: &[&[u32]]) -> Result<Tensor> {
        let backend = &*self.backend;
        let batch = AttentionMetadata::uncached(self.heads, self.encoder.self_attention_params.clone(), texts);
        let mut hidden_states = self.embed_tokens.embed(&texts.concat())?;
        for layer in &self.encoder.layers {
            let T5Attention { norm, projections } = &layer.self_attention;
            let normed = backend.normalize(&hidden_states, norm)?;
            let queries = projections.q_proj.forward(&normed)?;
            let keys = projections.k_proj.forward(&normed)?;
            let values = projections.v_proj.forward(&normed)?;
            let attended = backend.attend(&batch, &queries, &keys, &values)?;
            hidden_states = (hidden_states + projections.o_proj.forward(&attended)?)?;
            hidden_states = layer.feed_forward(backend, hidden_states)?;
        }
        backend.normalize(&hidden_states, &self.encoder.final_norm)
    }

    /// Runs the decoder on each beam's newest token, and returns a row of logits for each beam.
    pub(super) fn decode(&mut self, groups: &[BeamGroup]) -> Result<Tensor> {
        let backend = &*self.backend;
        let mut tokens = Vec::new();
        let mut outputs = Vec::new();
        let mut inputs = Vec::new();
        for group in groups {
            for beam in &group.beams {
                tokens.push(beam.token);
                outputs.push(SequenceShape {
                    page_table: beam.page_table.clone(),
                    kv_len: group.output_len,
                    query_len: 1,
                });
            }
            let page_table = group.input_page_table.clone();
            inputs.push(SequenceShape { page_table, kv_len: group.input_len, query_len: group.beams.len() });
        }
        let self_batch = AttentionMetadata::new(self.heads, self.decoder.self_attention_params.clone(), outputs);
        let cross_batch = AttentionMetadata::new(self.heads, AttentionParams::UNSCALED, inputs);

        let mut hidden_states = self.embed_tokens.embed(&tokens)?;
        for (layer, kv_cache) in self.decoder.layers.iter().zip(&mut self.kv_caches) {
            let T5Attention { norm, projections } = &layer.self_attention;
            let normed = backend.normalize(&hidden_states, norm)?;
            kv_cache.write(
                &self_batch,
                &projections.k_proj.forward(&normed)?,
                &projections.v_proj.forward(&normed)?,
            )?;
            let attended = kv_cache.attend(&self_batch, &projections.q_proj.forward(&normed)?)?;
            hidden_states = (hidden_states + projections.o_proj.forward(&attended)?)?;
            if let Some(T5Attention { norm, projections }) = &layer.cross_attention {
                let normed = backend.normalize(&hidden_states, norm)?;
                let attended = kv_cache.attend(&cross_batch, &projections.q_proj.forward(&normed)?)?;
                hidden_states = (hidden_states + projections.o_proj.forward(&attended)?)?;
            }
            hidden_states = layer.feed_forward(backend, hidden_states)?;
        }
        self.lm_head.forward(&backend.normalize(&hidden_states, &self.decoder.final_norm)?)
    }
}
