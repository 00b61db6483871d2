//! The T5 transformer. An input's keys and values are computed once, and all its beams share them.

use std::sync::Arc;

use candle_core::{Result, Tensor};

use super::config::Config;
use crate::backend::{Backend, Bias, FeedForward, Heads, Linear, Memory, Norm, Projections, Sight, View};
use crate::checkpoint::Weights;
use crate::error::Cause;
use crate::pages::Capacity;

pub(super) struct Network {
    backend: Arc<dyn Backend>,
    heads: Heads,
    embedding: Arc<dyn Linear>,
    encoder: Stack,
    decoder: Stack,
    /// One for each of the decoder's layers. Some pages are of inputs, and some of outputs.
    memories: Vec<Box<dyn Memory>>,
    output: Arc<dyn Linear>,
}

struct Stack {
    sight: Sight,
    layers: Vec<Layer>,
    norm: Norm,
}

struct Layer {
    own: (Norm, Projections),
    /// The decoder's attention to the input.
    cross: Option<(Norm, Projections)>,
    feed: (Norm, FeedForward),
}

/// One input's part of a step.
pub(super) struct Part {
    pub(super) input_pages: Vec<u32>,
    pub(super) input_tokens: usize,
    /// Each beam's newest token, and its pages.
    pub(super) beams: Vec<(u32, Vec<u32>)>,
    /// Of each beam, with that token.
    pub(super) length: usize,
}

impl Stack {
    fn load(config: &Config, weights: &Weights, is_decoder: bool) -> std::result::Result<Self, Cause> {
        let (stack, layers) =
            if is_decoder { ("decoder", config.decoder_layers()) } else { ("encoder", config.num_layers) };
        let layer = |index| {
            let name = |step: usize, part: &str| format!("{stack}.block.{index}.layer.{step}.{part}");
            let norm = |step| weights.rms_norm(&name(step, "layer_norm"), config.layer_norm_epsilon);
            let attention = |step, part| {
                Ok::<_, Cause>((norm(step)?, weights.projections(&name(step, part), ["q", "k", "v", "o"])?))
            };
            let last = 1 + usize::from(is_decoder);
            let linear = |part: &str| weights.linear(&name(last, &format!("DenseReluDense.{part}")));
            let is_gated = weights.has(&name(last, "DenseReluDense.wi_0"));
            let (up, gate) = if is_gated { (linear("wi_0")?, Some(linear("wi_1")?)) } else { (linear("wi")?, None) };
            Ok::<_, Cause>(Layer {
                own: attention(0, "SelfAttention")?,
                cross: is_decoder.then(|| attention(1, "EncDecAttention")).transpose()?,
                feed: (norm(last)?, FeedForward { activation: config.activation()?, up, gate, down: linear("wo")? }),
            })
        };
        let buckets = weights.table(&format!("{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"))?;
        let (count, reach) = (buckets.dim(0)?, config.relative_attention_max_distance);
        let offsets = (-(reach as isize)..=reach as isize).map(|offset| bucket(offset, count, reach, is_decoder));
        let table = buckets.index_select(&Tensor::from_iter(offsets, buckets.device())?, 0)?.t()?.flatten_all()?;
        let bias = Some(Bias { table: table.to_vec1()?.into(), reach });
        Ok(Self {
            sight: Sight { bias, ahead: if is_decoder { 0 } else { usize::MAX }, ..Sight::ALL },
            layers: (0..layers).map(layer).collect::<std::result::Result<_, _>>()?,
            norm: weights.rms_norm(&format!("{stack}.final_layer_norm"), config.layer_norm_epsilon)?,
        })
    }
}

/// Near keys have a bucket each, and far ones share ever wider ones. The decoder spends all on keys behind the query.
fn bucket(offset: isize, count: usize, reach: usize, is_decoder: bool) -> u32 {
    let count = if is_decoder { count } else { count / 2 };
    let (side, distance, exact) = (if offset > 0 && !is_decoder { count } else { 0 }, offset.unsigned_abs(), count / 2);
    let share = (distance as f64 / exact as f64).ln() / (reach as f64 / exact as f64).ln();
    // A power of two must not fall just short of its bucket.
    let far = exact + (share * (count - exact) as f64 + 1e-9) as usize;
    (side + if distance < exact { distance } else { far.min(count - 1) }) as u32
}

impl Network {
    pub(super) fn load(config: &Config, weights: &Weights, capacity: Capacity) -> std::result::Result<Self, Cause> {
        let embedding = weights.linear(if weights.has("shared") { "shared" } else { "encoder.embed_tokens" })?;
        let output = if weights.has("lm_head") { weights.linear("lm_head")? } else { embedding.clone() };
        let mut decoder = Stack::load(config, weights, true)?;
        if config.scales_outputs() {
            decoder.norm.weights = (&decoder.norm.weights / (config.d_model as f64).sqrt())?;
        }
        Ok(Self {
            backend: weights.backend.clone(),
            heads: config.heads(),
            encoder: Stack::load(config, weights, false)?,
            memories: capacity.memories(&*weights.backend)?,
            embedding,
            decoder,
            output,
        })
    }

    pub(super) fn copy_page(&mut self, from: u32, to: u32) -> Result<()> {
        self.memories.iter_mut().try_for_each(|memory| memory.copy_page(from, to))
    }

    /// Reads inputs, and writes what the decoder needs of each into its pages.
    pub(super) fn encode(&mut self, inputs: &[(&[u32], Vec<u32>)]) -> Result<()> {
        let (backend, texts) = (&*self.backend, inputs.iter().map(|(text, _)| *text).collect::<Vec<_>>());
        let view = View::of_texts(self.heads, self.encoder.sight.clone(), &texts);
        let mut states = self.embedding.look_up(&texts.concat())?;
        for Layer { own: (norm, own), feed: (feed_norm, feed), .. } in &self.encoder.layers {
            let input = backend.normalize(&states, norm)?;
            let means =
                backend.attend(&view, &own.query.apply(&input)?, &own.key.apply(&input)?, &own.value.apply(&input)?)?;
            states = (states + own.merge.apply(&means)?)?;
            states = (&states + feed.apply(backend, &backend.normalize(&states, feed_norm)?)?)?;
        }
        let states = backend.normalize(&states, &self.encoder.norm)?;
        let view = View::new(
            self.heads,
            Sight::ALL,
            inputs.iter().map(|(text, pages)| (pages.clone(), text.len(), text.len())),
        );
        for ((_, cross), memory) in self.decoder.layers.iter().flat_map(|layer| &layer.cross).zip(&mut self.memories) {
            memory.write(&view, &cross.key.apply(&states)?, &cross.value.apply(&states)?)?;
        }
        Ok(())
    }

    /// The scores of each beam's next token.
    pub(super) fn decode(&mut self, parts: &[Part]) -> Result<Tensor> {
        let backend = &*self.backend;
        let beams = || parts.iter().flat_map(|part| part.beams.iter().map(move |beam| (beam, part.length)));
        let outputs = beams().map(|((_, pages), length)| (pages.clone(), length, 1));
        let inputs = parts.iter().map(|part| (part.input_pages.clone(), part.input_tokens, part.beams.len()));
        let outputs = View::new(self.heads, self.decoder.sight.clone(), outputs);
        let inputs = View::new(self.heads, Sight::ALL, inputs);

        let mut states = self.embedding.look_up(&beams().map(|((token, _), _)| *token).collect::<Vec<_>>())?;
        for (Layer { own: (norm, own), cross, feed: (feed_norm, feed) }, memory) in
            self.decoder.layers.iter().zip(&mut self.memories)
        {
            let input = backend.normalize(&states, norm)?;
            memory.write(&outputs, &own.key.apply(&input)?, &own.value.apply(&input)?)?;
            states = (states + own.merge.apply(&memory.attend(&outputs, &own.query.apply(&input)?)?)?)?;
            if let Some((norm, cross)) = cross {
                let queries = cross.query.apply(&backend.normalize(&states, norm)?)?;
                states = (states + cross.merge.apply(&memory.attend(&inputs, &queries)?)?)?;
            }
            states = (&states + feed.apply(backend, &backend.normalize(&states, feed_norm)?)?)?;
        }
        self.output.apply(&backend.normalize(&states, &self.decoder.norm)?)
    }
}
