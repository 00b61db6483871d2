//! The Llama, Qwen2 and Qwen3 transformer. They differ in which biases and norms a checkpoint has.
//!
//! candle's own models keep their cache inside, and need a separate type and tensor naming for quantised weights.
//! This one reads either kind of weight, and a sequence's state lives outside it.

use candle_core::quantized::QMatMul;
use candle_core::{D, DType, Device, Module, Result, Tensor};
use candle_nn::RmsNorm;
use candle_nn::kv_cache::KvCache;

use super::config::Config;
use super::weights::Weights;

/// A sequence's cache grows by this many tokens at a time.
const CACHE_STEP: usize = 512;

pub(super) struct Network {
    embedding: QMatMul,
    layers: Vec<Layer>,
    norm: RmsNorm,
    output: QMatMul,
    head_dim: usize,
    rotary_frequencies: Tensor,
    device: Device,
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
    cos: Tensor,
    sin: Tensor,
    /// Hides later tokens from earlier ones. One token alone needs none.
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
                let bias = weights.has(&bias).then(|| weights.floats(&bias)).transpose()?;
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
        let frequencies =
            (0..head_dim).step_by(2).map(|pair| config.rope_theta.powf(-(pair as f64) / head_dim as f64) as f32);
        Ok(Self {
            output: if weights.has("lm_head.weight") { weights.matrix("lm_head.weight")? } else { embedding.clone() },
            embedding,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            norm: norm("model.norm")?,
            head_dim,
            rotary_frequencies: Tensor::from_iter(frequencies, &weights.device)?.unsqueeze(0)?,
            device: weights.device.clone(),
        })
    }

    pub(super) fn start(&self) -> Sequence {
        Sequence { caches: self.layers.iter().map(|_| KvCache::new(1, CACHE_STEP)).collect(), length: 0 }
    }

    /// Reads more of a sequence, and gives the scores of its next token.
    pub(super) fn read(&self, sequence: &mut Sequence, tokens: &[u32]) -> Result<Vec<f32>> {
        let positions = self.positions(sequence.length, tokens.len())?;
        let mut states = self.embedding.embedding(&Tensor::new(tokens, &self.device)?)?;
        for (layer, cache) in self.layers.iter().zip(&mut sequence.caches) {
            let attended = layer.attend(&layer.attention_norm.forward(&states)?, self.head_dim, &positions, cache)?;
            states = (states + attended)?;
            let normed = layer.mlp_norm.forward(&states)?;
            let gated = (layer.gate.forward(&normed)?.silu()? * layer.up.forward(&normed)?)?;
            states = (states + layer.down.forward(&gated)?)?;
        }
        sequence.length += tokens.len();
        let last = self.norm.forward(&states.narrow(0, tokens.len() - 1, 1)?)?;
        self.output.forward(&last)?.squeeze(0)?.to_vec1()
    }

    fn positions(&self, start: usize, count: usize) -> Result<Positions> {
        let end = start + count;
        let indices = Tensor::arange(start as u32, end as u32, &self.device)?.to_dtype(DType::F32)?;
        let angles = indices.unsqueeze(1)?.broadcast_mul(&self.rotary_frequencies)?;
        let row = |own| (0..end).map(move |other| if other > own { f32::NEG_INFINITY } else { 0.0 });
        let mask =
            (count > 1).then(|| Tensor::from_iter((start..end).flat_map(row), &self.device)?.reshape((count, end)));
        Ok(Positions { cos: angles.cos()?, sin: angles.sin()?, mask: mask.transpose()? })
    }
}

impl Layer {
    fn attend(&self, states: &Tensor, head_dim: usize, positions: &Positions, cache: &mut KvCache) -> Result<Tensor> {
        let tokens = states.dim(0)?;
        // To (heads, tokens, head_dim).
        let heads = |projection: &Linear| {
            projection.forward(states)?.reshape((tokens, (), head_dim))?.transpose(0, 1)?.contiguous()
        };
        let rotate = |heads: Tensor, norm: &Option<RmsNorm>| {
            let heads = heads.apply(&norm.as_ref())?.unsqueeze(0)?;
            candle_nn::rotary_emb::rope(&heads, &positions.cos, &positions.sin)?.squeeze(0)
        };
        let queries = (rotate(heads(&self.query)?, &self.query_norm)? / (head_dim as f64).sqrt())?;
        let (keys, values) = cache.append(&rotate(heads(&self.key)?, &self.key_norm)?, &heads(&self.value)?)?;

        // Query heads that share a key head become more rows of one product, so the cache is never copied.
        let (key_heads, seen, _) = keys.dims3()?;
        let mut scores = queries.reshape((key_heads, (), head_dim))?.matmul(&keys.t()?)?;
        if let Some(mask) = &positions.mask {
            scores = scores.reshape(((), tokens, seen))?.broadcast_add(mask)?.reshape((key_heads, (), seen))?;
        }
        let mixed = candle_nn::ops::softmax_last_dim(&scores)?.matmul(&values)?;
        self.merge.forward(&mixed.reshape(((), tokens, head_dim))?.transpose(0, 1)?.flatten_from(D::Minus2)?)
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
            for (quantized, tolerance) in [(None, 1e-4), (Some(copy.path()), 0.15)] {
                let weights = Weights::open(&folder, quantized, Device::Cpu).unwrap();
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
