//! The Llama, Qwen2 and Qwen3 transformer. They differ in which biases and norms a checkpoint has.
//!
//! candle's own models keep one sequence's cache inside. This one reads parts of many sequences in one pass.

use std::sync::Arc;

use candle_core::{Result, Tensor};

use super::config::Config;
use crate::backend::{Activation, Backend, FeedForward, Heads, Linear, Memory, Norm, Projections, Sight, View};
use crate::checkpoint::Weights;
use crate::error::Cause;
use crate::pages::Capacity;
use crate::rotary::Rotary;
use crate::worker::guarded;

pub(super) struct Network {
    backend: Arc<dyn Backend>,
    embedding: Arc<dyn Linear>,
    layers: Vec<Layer>,
    memories: Vec<Box<dyn Memory>>,
    norm: Norm,
    output: Arc<dyn Linear>,
    heads: Heads,
    rotary: Rotary,
}

struct Layer {
    attention_norm: Norm,
    attention: Projections,
    query_norm: Option<Norm>,
    key_norm: Option<Norm>,
    feed_norm: Norm,
    feed: FeedForward,
}

/// Consecutive tokens of one sequence.
pub(super) struct Part<'a> {
    pub(super) tokens: &'a [u32],
    /// How many come before them.
    pub(super) start: usize,
    /// They have those, and room for these.
    pub(super) pages: Vec<u32>,
    /// After how many of the last tokens the next one is to be scored.
    pub(super) scored: usize,
}

impl Network {
    pub(super) fn load(config: &Config, weights: &Weights, capacity: Capacity) -> std::result::Result<Self, Cause> {
        let norm = |name: &str| weights.rms_norm(name, config.rms_norm_eps);
        let layer = |index| {
            let name = |part: &str| format!("layers.{index}.{part}");
            let head_norm = |part: &str| weights.has(&name(part)).then(|| norm(&name(part))).transpose();
            Ok::<_, Cause>(Layer {
                attention_norm: norm(&name("input_layernorm"))?,
                attention: weights.projections(&name("self_attn"), ["q_proj", "k_proj", "v_proj", "o_proj"])?,
                query_norm: head_norm("self_attn.q_norm")?,
                key_norm: head_norm("self_attn.k_norm")?,
                feed_norm: norm(&name("post_attention_layernorm"))?,
                feed: FeedForward {
                    activation: Activation::Silu,
                    up: weights.linear(&name("mlp.gate_proj"))?,
                    gate: Some(weights.linear(&name("mlp.up_proj"))?),
                    down: weights.linear(&name("mlp.down_proj"))?,
                },
            })
        };
        let mut frequencies = config.frequencies();
        // A GGUF file has Llama 3's scaling as a tensor.
        if weights.has("rope_freqs") {
            let divisors: Vec<f32> = weights.table("rope_freqs")?.to_vec1()?;
            frequencies.iter_mut().zip(divisors).for_each(|(frequency, divisor)| *frequency /= divisor);
        }
        // The largest come first, while there is room for the copy that loading makes.
        let embedding = weights.linear("embed_tokens")?;
        let mut network = Self {
            output: if weights.has("lm_head") { weights.linear("lm_head")? } else { embedding.clone() },
            embedding,
            layers: (0..config.num_hidden_layers).map(layer).collect::<std::result::Result<_, _>>()?,
            memories: capacity.memories(&*weights.backend)?,
            norm: norm("norm")?,
            heads: config.heads(),
            rotary: Rotary::new(frequencies, weights.backend.device())?,
            backend: weights.backend.clone(),
        };
        // Weights that do not fit their configuration fail the load, not each call.
        let trial = Part { tokens: &[0], start: 0, pages: vec![0], scored: 1 };
        guarded(|| Ok(network.read(&[trial])?))
            .map_err(|error| format!("its tensors do not fit its settings ({error})"))?;
        Ok(network)
    }

    pub(super) fn copy_page(&mut self, from: u32, to: u32) -> Result<()> {
        self.memories.iter_mut().try_for_each(|memory| memory.copy_page(from, to))
    }

    /// Writes the parts' keys and values, and gives a row of scores for each token that asks for one.
    pub(super) fn read(&mut self, parts: &[Part<'_>]) -> Result<Option<Tensor>> {
        let (backend, heads) = (&*self.backend, self.heads);
        let view = |rows: fn(&Part<'_>) -> usize| {
            let spans = parts.iter().map(|part| (part.pages.clone(), part.start + part.tokens.len(), rows(part)));
            View::new(heads, Sight { ahead: 0, ..Sight::of(heads) }, spans.filter(|(.., rows)| *rows > 0))
        };
        let (all, scored) = (view(|part| part.tokens.len()), view(|part| part.scored));
        let rotation = self.rotary.at(&all)?;
        let place = |rows: Tensor, norm: &Option<Norm>| match norm {
            Some(norm) => rotation.apply(&backend.normalize(&rows.reshape(((), heads.size))?, norm)?),
            None => rotation.apply(&rows),
        };

        let mut states =
            self.embedding.look_up(&parts.iter().flat_map(|part| part.tokens).copied().collect::<Vec<_>>())?;
        for (index, (layer, memory)) in self.layers.iter().zip(&mut self.memories).enumerate() {
            let (input, attention) = (backend.normalize(&states, &layer.attention_norm)?, &layer.attention);
            memory.write(
                &all,
                &place(attention.key.apply(&input)?, &layer.key_norm)?,
                &attention.value.apply(&input)?,
            )?;
            let (mut queries, mut view) = (place(attention.query.apply(&input)?, &layer.query_norm)?, &all);
            // No later layer needs the other rows.
            if index + 1 == self.layers.len() {
                let Some(rows) = scored_rows(parts, backend)? else { return Ok(None) };
                (states, queries, view) = (states.index_select(&rows, 0)?, queries.index_select(&rows, 0)?, &scored);
            }
            states = (states + attention.merge.apply(&memory.attend(view, &queries)?)?)?;
            states = (&states + layer.feed.apply(backend, &backend.normalize(&states, &layer.feed_norm)?)?)?;
        }
        self.output.apply(&backend.normalize(&states, &self.norm)?).map(Some)
    }
}

fn scored_rows(parts: &[Part<'_>], backend: &dyn Backend) -> Result<Option<Tensor>> {
    let (mut rows, mut end) = (Vec::new(), 0);
    for part in parts {
        end += part.tokens.len() as u32;
        rows.extend(end - part.scored as u32..end);
    }
    (!rows.is_empty()).then(|| Tensor::new(rows, backend.device())).transpose()
}

#[cfg(test)]
impl Network {
    /// With room for this many pages.
    pub(super) fn of(checkpoint: &crate::checkpoint::Checkpoint, weights: &Weights, pages: usize) -> Self {
        let config = Config::read(checkpoint).unwrap();
        let precision = crate::device::Processor::Cpu.cache_precision(weights.tensors.is_quantized());
        let capacity = Capacity { heads: config.heads(), layers: config.num_hidden_layers, precision, pages };
        Self::load(&config, weights, capacity).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use precedent_platform::settings::Quantization;

    use super::*;
    use crate::checkpoint::quantize::quantize;
    use crate::checkpoint::{Checkpoint, Tensors};
    use crate::reference::{assert_close, backends, checkpoint};

    fn last_scores(network: &mut Network, tokens: &[u32], at_once: usize) -> Vec<f32> {
        let mut last = None;
        for (tokens, index) in tokens.chunks(at_once).zip(0..) {
            last = network.read(&[Part { tokens, start: index * at_once, pages: vec![2, 0], scored: 1 }]).unwrap();
        }
        last.unwrap().squeeze(0).unwrap().to_vec1().unwrap()
    }

    #[test]
    fn each_architecture_matches_transformers_from_any_file_however_the_prompt_is_cut() {
        for architecture in ["llama", "qwen2", "qwen3"] {
            let (folder, (tokens, expected)): (_, (Vec<u32>, Vec<f32>)) = checkpoint(architecture);
            let (gguf, copy) =
                (Checkpoint(folder.0.join("model.gguf")), tempfile::NamedTempFile::with_suffix(".gguf").unwrap());
            quantize(&folder, Quantization::Q8, copy.path()).unwrap();
            for (backend, tolerance) in backends() {
                for (described_by, tensors, tolerance) in [
                    (&folder, folder.tensors(), tolerance),
                    (&gguf, gguf.tensors(), tolerance),
                    (&folder, Tensors::open(&[copy.path().into()]), 0.15),
                ] {
                    let weights = Weights { tensors: tensors.unwrap(), backend: backend.clone() };
                    let mut network = Network::of(described_by, &weights, 3);
                    for at_once in [1, 7, tokens.len()] {
                        assert_close(&last_scores(&mut network, &tokens, at_once), &expected, tolerance);
                    }
                }
            }
        }
    }
}
