//! The Llama, Qwen2 and Qwen3 transformer. They differ in which biases and norms a checkpoint has.
//!
//! candle's own models keep their cache inside, and need a separate type and tensor naming for quantised weights.
//! This one reads either kind of weight, and a sequence's state lives outside it.

use candle_core::quantized::QMatMul;
use candle_core::{D, DType, Module, Result, Tensor};
use candle_nn::RmsNorm;
use candle_nn::kv_cache::KvCache;

use super::config::Config;
use super::weights::Weights;
use crate::attention::{self, HIDDEN, Rotary, Rotation};
use crate::device::Placement;

/// A sequence's cache grows by this many tokens at a time.
const CACHE_STEP: usize = 512;
/// Prompt tokens per forward pass. They bound how long a cancelled call goes on.
const CPU_PASS_TOKENS: usize = 64;
const GPU_PASS_TOKENS: usize = 1024;
/// The most attention scores in one pass. They bound its memory, at about ten bytes each.
const GPU_SCORES: usize = 1 << 27;

pub(super) struct Network {
    embedding: QMatMul,
    layers: Vec<Layer>,
    norm: RmsNorm,
    output: QMatMul,
    heads: usize,
    key_heads: usize,
    head_dim: usize,
    rotary: Rotary,
    input_type: DType,
    placement: Placement,
}

/// What the network remembers of the tokens that it has read.
pub(super) struct Sequence {
    caches: Vec<KvCache>,
    length: usize,
}

struct Layer {
    attention_norm: RmsNorm,
    query: Linear,
    key: Linear,
    value: Linear,
    query_norm: Option<RmsNorm>,
    key_norm: Option<RmsNorm>,
    merge: Linear,
    mlp_norm: RmsNorm,
    gate: Linear,
    up: Linear,
    down: Linear,
}

struct Linear {
    weight: QMatMul,
    bias: Option<Tensor>,
}

/// What every layer needs to know about where the new tokens stand.
struct Positions {
    rotation: Rotation,
    /// Hides later tokens from earlier ones, for each query head of a key head. One token alone needs none.
    mask: Option<Tensor>,
}

impl Network {
    pub(super) fn load(config: &Config, weights: &Weights) -> Result<Self> {
        let norm =
            |name: &str| weights.floats(&format!("{name}.weight")).map(|it| RmsNorm::new(it, config.rms_norm_eps));
        let layer = |index| {
            let name = |part: &str| format!("model.layers.{index}.{part}");
            let linear = |part: &str| -> Result<Linear> {
                let bias = name(&format!("{part}.bias"));
                let bias =
                    weights.has(&bias).then(|| weights.floats(&bias)?.to_dtype(weights.input_type())).transpose()?;
                Ok(Linear { weight: weights.matrix(&name(&format!("{part}.weight")))?, bias })
            };
            let head_norm =
                |part: &str| weights.has(&name(&format!("{part}.weight"))).then(|| norm(&name(part))).transpose();
            Ok::<_, candle_core::Error>(Layer {
                attention_norm: norm(&name("input_layernorm"))?,
                query: linear("self_attn.q_proj")?,
                key: linear("self_attn.k_proj")?,
                value: linear("self_attn.v_proj")?,
                query_norm: head_norm("self_attn.q_norm")?,
                key_norm: head_norm("self_attn.k_norm")?,
                merge: linear("self_attn.o_proj")?,
                mlp_norm: norm(&name("post_attention_layernorm"))?,
                gate: linear("mlp.gate_proj")?,
                up: linear("mlp.up_proj")?,
                down: linear("mlp.down_proj")?,
            })
        };
        let embedding = weights.matrix("model.embed_tokens.weight")?;
        let head_dim = config.head_dim();
        Ok(Self {
            output: if weights.has("lm_head.weight") { weights.matrix("lm_head.weight")? } else { embedding.clone() },
            embedding,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            norm: norm("model.norm")?,
            heads: config.num_attention_heads.get(),
            key_heads: config.num_key_value_heads.unwrap_or(config.num_attention_heads).get(),
            head_dim,
            rotary: Rotary::new(config.rope_theta, head_dim, &weights.placement.device)?,
            input_type: weights.input_type(),
            placement: weights.placement.clone(),
        })
    }

    pub(super) fn start(&self) -> Sequence {
        Sequence { caches: self.layers.iter().map(|_| KvCache::new(1, CACHE_STEP)).collect(), length: 0 }
    }

    /// How many of a prompt's tokens to read at once.
    pub(super) fn tokens_per_pass(&self, prompt: usize) -> usize {
        match self.placement.device.is_cuda() {
            true => (GPU_SCORES / (self.heads * prompt.max(1))).clamp(1, GPU_PASS_TOKENS),
            false => CPU_PASS_TOKENS,
        }
    }

    /// Reads more of a sequence, and gives the scores of its next token.
    pub(super) fn read(&self, sequence: &mut Sequence, tokens: &[u32]) -> Result<Vec<f32>> {
        let positions = self.positions(sequence.length, tokens.len())?;
        let normed = |states: &Tensor, norm: &RmsNorm| norm.forward(states)?.to_dtype(self.input_type);
        let mut states =
            self.embedding.embedding(&Tensor::new(tokens, &self.placement.device)?)?.to_dtype(DType::F32)?;
        for (layer, cache) in self.layers.iter().zip(&mut sequence.caches) {
            let attended = self.attend(layer, &normed(&states, &layer.attention_norm)?, &positions, cache)?;
            states = (states + attended.to_dtype(DType::F32)?)?;
            let input = normed(&states, &layer.mlp_norm)?;
            let gated = (layer.gate.forward(&input)?.silu()? * layer.up.forward(&input)?)?;
            states = (states + layer.down.forward(&gated)?.to_dtype(DType::F32)?)?;
        }
        sequence.length += tokens.len();
        let last = normed(&states.narrow(0, tokens.len() - 1, 1)?, &self.norm)?;
        self.output.forward(&last)?.squeeze(0)?.to_dtype(DType::F32)?.to_vec1()
    }

    fn positions(&self, start: usize, count: usize) -> Result<Positions> {
        let (end, device) = (start + count, &self.placement.device);
        let mask = || {
            let indices = Tensor::arange(0, end as u32, device)?;
            let is_later = indices.unsqueeze(0)?.broadcast_gt(&indices.narrow(0, start, count)?.unsqueeze(1)?)?;
            (is_later.to_dtype(DType::F32)? * f64::from(HIDDEN))?.repeat((self.heads / self.key_heads, 1))
        };
        Ok(Positions { rotation: self.rotary.at(start..end)?, mask: (count > 1).then(mask).transpose()? })
    }

    fn attend(&self, layer: &Layer, states: &Tensor, positions: &Positions, cache: &mut KvCache) -> Result<Tensor> {
        let (tokens, head_dim, precision) = (states.dim(0)?, self.head_dim, self.placement.precision);
        // To (heads, tokens, head_dim).
        let heads = |projection: &Linear| {
            projection.forward(states)?.reshape((tokens, (), head_dim))?.transpose(0, 1)?.contiguous()
        };
        let placed = |projection: &Linear, norm: &Option<RmsNorm>| {
            let heads = heads(projection)?.to_dtype(DType::F32)?.apply(&norm.as_ref())?;
            positions.rotation.apply(&heads.unsqueeze(0)?)?.squeeze(0)
        };
        let queries = (placed(&layer.query, &layer.query_norm)? / (head_dim as f64).sqrt())?;
        let (keys, values) = (placed(&layer.key, &layer.key_norm)?, heads(&layer.value)?);
        let (keys, values) = cache.append(&keys.to_dtype(precision)?, &values.to_dtype(precision)?)?;

        // Query heads that share a key head become more rows of one product, so the cache is never repeated.
        let queries = queries.reshape((self.key_heads, (), head_dim))?;
        let mixed = attention::mix(&queries, &keys, &values, positions.mask.as_ref())?;
        let mixed = mixed.reshape(((), tokens, head_dim))?.transpose(0, 1)?.flatten_from(D::Minus2)?;
        layer.merge.forward(&mixed.to_dtype(self.input_type)?)
    }
}

impl Linear {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        let output = self.weight.forward(input)?;
        self.bias.as_ref().map_or_else(|| Ok(output.clone()), |bias| output.broadcast_add(bias))
    }
}

#[cfg(test)]
mod tests {
    use precedent_platform::settings::Quantization;

    use super::*;
    use crate::decoder::weights::quantize;
    use crate::reference::{assert_close, checkpoint};

    #[test]
    fn each_architecture_matches_transformers_however_the_prompt_is_cut() {
        for architecture in ["llama", "qwen2", "qwen3"] {
            let (folder, tokens, expected) = checkpoint(architecture);
            let copy = tempfile::NamedTempFile::new().unwrap();
            quantize(&folder, Quantization::Q8, copy.path()).unwrap();
            for (quantized, placement, tolerance) in [
                (None, Placement::CPU, 1e-4),
                (None, Placement::HALF_ON_CPU, 0.02),
                (Some(copy.path()), Placement::CPU, 0.15),
                (Some(copy.path()), Placement::HALF_ON_CPU, 0.15),
            ] {
                let weights = Weights::open(&folder, quantized, placement).unwrap();
                let network = Network::load(&Config::read(&folder).unwrap(), &weights).unwrap();
                for length in [1, 7, tokens.len()] {
                    let mut sequence = network.start();
                    let scores: Vec<_> =
                        tokens.chunks(length).map(|part| network.read(&mut sequence, part).unwrap()).collect();
                    assert_close(scores.last().unwrap(), &expected, tolerance);
                }
            }
        }
    }
}
