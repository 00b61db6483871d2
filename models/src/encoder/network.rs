//! The BERT and ModernBERT transformers. Texts follow one another in a batch, so nothing is padded.

use std::sync::Arc;

use candle_core::{IndexOp, Result, Tensor};

use super::config::Config;
use crate::backend::{Backend, FeedForward, Norm, Projections, Sight, View};
use crate::checkpoint::Weights;
use crate::error::Cause;
use crate::rotary::{self, Rotary, Rotation};

pub(super) struct Network {
    config: Config,
    backend: Arc<dyn Backend>,
    words: Tensor,
    /// BERT's learned positions, with its first token type added.
    positions: Option<Tensor>,
    first_norm: Norm,
    layers: Vec<Layer>,
    last_norm: Option<Norm>,
}

/// BERT normalises after each half of a layer, and ModernBERT before.
struct Layer {
    attention_norm: Option<Norm>,
    attention: Projections,
    feed_norm: Norm,
    feed: FeedForward,
}

impl Network {
    pub(super) fn load(config: Config, weights: &Weights) -> std::result::Result<Self, Cause> {
        let (norm, activation) = (|name: &str| weights.layer_norm(name, config.epsilon), config.hidden_act);
        let bert_layer = |index| {
            let name = |part: &str| format!("encoder.layer.{index}.{part}");
            let (up, down) = (weights.linear(&name("intermediate.dense"))?, weights.linear(&name("output.dense"))?);
            Ok(Layer {
                attention: weights
                    .projections(&name("attention"), ["self.query", "self.key", "self.value", "output.dense"])?,
                attention_norm: Some(norm(&name("attention.output.LayerNorm"))?),
                feed: FeedForward { activation, up, gate: None, down },
                feed_norm: norm(&name("output.LayerNorm"))?,
            })
        };
        let modern_layer = |index| {
            let name = |part: &str| format!("layers.{index}.{part}");
            let [query, key, value] = [0, 1, 2].map(|part| weights.part_of_linear(&name("attn.Wqkv"), part, 3));
            let [up, gate] = [0, 1].map(|part| weights.part_of_linear(&name("mlp.Wi"), part, 2));
            Ok(Layer {
                attention_norm: (index > 0).then(|| norm(&name("attn_norm"))).transpose()?,
                attention: Projections {
                    query: query?,
                    key: key?,
                    value: value?,
                    merge: weights.linear(&name("attn.Wo"))?,
                },
                feed_norm: norm(&name("mlp_norm"))?,
                feed: FeedForward { activation, up: up?, gate: Some(gate?), down: weights.linear(&name("mlp.Wo"))? },
            })
        };
        let table = |name: &str| weights.table(&format!("embeddings.{name}_embeddings"));
        let (layers, backend) = (0..config.num_hidden_layers, weights.backend.clone());
        Ok(match config.modern {
            None => Self {
                words: table("word")?,
                positions: Some(table("position")?.broadcast_add(&table("token_type")?.i(0)?)?),
                first_norm: norm("embeddings.LayerNorm")?,
                layers: layers.map(bert_layer).collect::<std::result::Result<_, Cause>>()?,
                last_norm: None,
                config,
                backend,
            },
            Some(_) => Self {
                words: table("tok")?,
                positions: None,
                first_norm: norm("embeddings.norm")?,
                layers: layers.map(modern_layer).collect::<std::result::Result<_, Cause>>()?,
                last_norm: Some(norm("final_norm")?),
                config,
                backend,
            },
        })
    }

    /// For each text, the last layer's state of each token. No text may be empty.
    pub(super) fn read(&self, texts: &[&[u32]]) -> Result<Vec<Tensor>> {
        let (backend, heads) = (&*self.backend, self.config.heads());
        let normed = |states: &Tensor, norm: Option<&Norm>| {
            norm.map_or_else(|| Ok(states.clone()), |it| backend.normalize(states, it))
        };
        let global = View::of_texts(heads, Sight::of(heads), texts);
        let mut states = self.words.index_select(&Tensor::new(texts.concat(), backend.device())?, 0)?;
        if let Some(positions) = &self.positions {
            states =
                (states + positions.index_select(&Tensor::from_iter(global.positions(), backend.device())?, 0)?)?;
        }
        states = backend.normalize(&states, &self.first_norm)?;

        if let Some(modern) = &self.config.modern {
            let local =
                View::of_texts(heads, Sight { behind: modern.reach, ahead: modern.reach, ..Sight::of(heads) }, texts);
            let rotation = |theta| Rotary::new(rotary::frequencies(theta, heads.size), backend.device())?.at(&global);
            let kinds = [(&global, rotation(modern.global_theta)?), (&local, rotation(modern.local_theta)?)];
            for (layer, is_local) in self.layers.iter().zip(&modern.is_local) {
                let (view, rotation) = &kinds[usize::from(*is_local)];
                states = (&states
                    + self.attend(layer, &normed(&states, layer.attention_norm.as_ref())?, view, Some(rotation))?)?;
                states = (&states + layer.feed.apply(backend, &backend.normalize(&states, &layer.feed_norm)?)?)?;
            }
        } else {
            for layer in &self.layers {
                states =
                    normed(&(&states + self.attend(layer, &states, &global, None)?)?, layer.attention_norm.as_ref())?;
                states = backend.normalize(&(&states + layer.feed.apply(backend, &states)?)?, &layer.feed_norm)?;
            }
        }
        let (states, mut end) = (normed(&states, self.last_norm.as_ref())?, 0);
        let own = |text: &&[u32]| {
            end += text.len();
            states.narrow(0, end - text.len(), text.len())
        };
        texts.iter().map(own).collect()
    }

    /// One vector of unit length for each text's states.
    pub(super) fn pool(&self, texts: &[Tensor]) -> Result<Vec<Vec<f32>>> {
        // The sum has the mean's direction, and only the direction is kept.
        let pool =
            |states: &Tensor| if self.config.pools_first { states.narrow(0, 0, 1) } else { states.sum_keepdim(0) };
        of_unit_length(&Tensor::cat(&texts.iter().map(pool).collect::<Result<Vec<_>>>()?, 0)?)?.to_vec2()
    }

    fn attend(
        &self,
        Layer { attention, .. }: &Layer,
        states: &Tensor,
        view: &View,
        rotation: Option<&Rotation>,
    ) -> Result<Tensor> {
        let place = |rows: Tensor| rotation.map_or_else(|| Ok(rows.clone()), |rotation| rotation.apply(&rows));
        let (queries, keys) = (place(attention.query.apply(states)?)?, place(attention.key.apply(states)?)?);
        attention.merge.apply(&self.backend.attend(view, &queries, &keys, &attention.value.apply(states)?)?)
    }
}

pub(super) fn of_unit_length(rows: &Tensor) -> Result<Tensor> {
    rows.broadcast_div(&rows.sqr()?.sum_keepdim(1)?.sqrt()?)
}

#[cfg(test)]
impl Network {
    pub(super) fn of(checkpoint: &crate::checkpoint::Checkpoint, backend: Arc<dyn Backend>) -> Self {
        Self::load(Config::read(checkpoint).unwrap(), &Weights { tensors: checkpoint.tensors().unwrap(), backend })
            .unwrap()
    }

    pub(super) fn embed(&self, texts: &[&[u32]]) -> Vec<Vec<f32>> {
        self.pool(&self.read(texts).unwrap()).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reference::{assert_close, backends, checkpoint, download};

    #[test]
    fn modernbert_matches_transformers_even_beside_a_longer_text() {
        let (folder, (tokens, expected)): (_, (Vec<u32>, Vec<f32>)) = checkpoint("modernbert");
        for (backend, tolerance) in backends() {
            assert_close(
                &Network::of(&folder, backend).embed(&[&tokens.repeat(2), &tokens])[1],
                &expected,
                tolerance / 4.0,
            );
        }
    }

    #[tokio::test]
    async fn real_bert_weights_give_the_same_vectors_on_every_backend() {
        let folder = download("sentence-transformers/all-MiniLM-L6-v2").await;
        let texts: [&[u32]; 2] = [&[101, 2951, 1010, 1035, 1024, 1027, 9808, 102], &[101, 7592, 102]];
        let [first, others @ ..] = backends().map(|(backend, _)| Network::of(&folder, backend).embed(&texts).concat());
        others.iter().for_each(|other| assert_close(other, &first, 2e-3));
    }
}
