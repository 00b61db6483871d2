//! The BERT and ModernBERT transformers. candle's own versions give NaN, or fail, in half precision.

use candle_core::{D, DType, IndexOp, Module, Result, Tensor};
use candle_nn::{LayerNorm, Linear};

use super::config::Config;
use super::weights::Weights;
use crate::attention::{self, HIDDEN, Rotary, Rotation};
use crate::device::Placement;

pub(super) struct Network {
    config: Config,
    placement: Placement,
    words: Tensor,
    /// BERT's learned positions, with its first token type added.
    positions: Option<Tensor>,
    first_norm: LayerNorm,
    layers: Vec<Layer>,
    last_norm: Option<LayerNorm>,
}

/// BERT normalises after each half of a layer, and ModernBERT before.
struct Layer {
    attention_norm: Option<LayerNorm>,
    query: Linear,
    key: Linear,
    value: Linear,
    merge: Linear,
    mlp_norm: LayerNorm,
    up: Linear,
    gate: Option<Linear>,
    down: Linear,
}

/// What a layer sees of a batch.
struct View {
    mask: Tensor,
    rotation: Option<Rotation>,
}

impl Network {
    pub(super) fn load(config: Config, weights: &Weights) -> Result<Self> {
        let norm = |name: &str| weights.norm(name, config.epsilon);
        let bert_layer = |index| {
            let name = |part: &str| format!("encoder.layer.{index}.{part}");
            Ok(Layer {
                query: weights.linear(&name("attention.self.query"))?,
                key: weights.linear(&name("attention.self.key"))?,
                value: weights.linear(&name("attention.self.value"))?,
                merge: weights.linear(&name("attention.output.dense"))?,
                attention_norm: Some(norm(&name("attention.output.LayerNorm"))?),
                up: weights.linear(&name("intermediate.dense"))?,
                gate: None,
                down: weights.linear(&name("output.dense"))?,
                mlp_norm: norm(&name("output.LayerNorm"))?,
            })
        };
        let modern_layer = |index| {
            let name = |part: &str| format!("layers.{index}.{part}");
            let part = |fused: &str, index, parts| weights.part_of_linear(&name(fused), index, parts);
            Ok(Layer {
                attention_norm: (index > 0).then(|| norm(&name("attn_norm"))).transpose()?,
                query: part("attn.Wqkv", 0, 3)?,
                key: part("attn.Wqkv", 1, 3)?,
                value: part("attn.Wqkv", 2, 3)?,
                merge: weights.linear(&name("attn.Wo"))?,
                mlp_norm: norm(&name("mlp_norm"))?,
                up: part("mlp.Wi", 0, 2)?,
                gate: Some(part("mlp.Wi", 1, 2)?),
                down: weights.linear(&name("mlp.Wo"))?,
            })
        };
        let table = |name: &str| weights.floats(&format!("embeddings.{name}_embeddings.weight"));
        let (layers, placement) = (0..config.num_hidden_layers, weights.placement.clone());
        Ok(match config.modern {
            None => Self {
                words: table("word")?,
                positions: Some(table("position")?.broadcast_add(&table("token_type")?.i(0)?)?),
                first_norm: norm("embeddings.LayerNorm")?,
                layers: layers.map(bert_layer).collect::<Result<_>>()?,
                last_norm: None,
                config,
                placement,
            },
            Some(_) => Self {
                words: table("tok")?,
                positions: None,
                first_norm: norm("embeddings.norm")?,
                layers: layers.map(modern_layer).collect::<Result<_>>()?,
                last_norm: Some(norm("final_norm")?),
                config,
                placement,
            },
        })
    }

    /// One vector of unit length for each row of tokens.
    pub(super) fn embed(&self, rows: &[&[u32]]) -> Result<Vec<Vec<f32>>> {
        let (states, is_text) = self.read(rows)?;
        // The sum has the mean's direction, and only the direction is kept.
        let pooled = if self.config.pools_first { states.i((.., 0))? } else { is_text.matmul(&states)?.squeeze(1)? };
        of_unit_length(&pooled)?.to_vec2()
    }

    /// One vector of unit length for each token.
    pub(super) fn embed_each(&self, tokens: &[u32]) -> Result<Tensor> {
        of_unit_length(&self.read(&[tokens])?.0.squeeze(0)?)
    }

    /// The last layer's states, and which of them are not padding.
    fn read(&self, rows: &[&[u32]]) -> Result<(Tensor, Tensor)> {
        let device = &self.placement.device;
        let width = rows.iter().map(|row| row.len()).max().unwrap_or(0);
        let cells = || rows.iter().flat_map(|row| (0..width).map(|column| row.get(column)));
        let tokens = Tensor::from_iter(cells().map(|token| token.copied().unwrap_or(0)), device)?;
        let is_text = Tensor::from_iter(cells().map(|token| f32::from(token.is_some())), device)?;
        let is_text = is_text.reshape((rows.len(), 1, width))?;
        let (global, local) = self.views(&is_text)?;

        let mut states = self.words.index_select(&tokens, 0)?.reshape((rows.len(), width, ()))?;
        if let Some(positions) = &self.positions {
            states = states.broadcast_add(&positions.narrow(0, 0, width)?)?;
        }
        states = self.first_norm.forward(&states)?;
        for (index, layer) in self.layers.iter().enumerate() {
            states = match (&self.config.modern, &local) {
                (Some(modern), Some(local)) => {
                    let view = if modern.is_local[index] { local } else { &global };
                    let states =
                        (&states + self.attend(layer, &states.apply(&layer.attention_norm.as_ref())?, view)?)?;
                    (&states + self.transform(layer, &states.apply(&layer.mlp_norm)?)?)?
                }
                _ => {
                    let states = (&states + self.attend(layer, &states, &global)?)?;
                    let states = states.apply(&layer.attention_norm.as_ref())?;
                    (&states + self.transform(layer, &states)?)?.apply(&layer.mlp_norm)?
                }
            };
        }
        Ok((states.apply(&self.last_norm.as_ref())?, is_text))
    }

    /// For the layers that see a whole text, and for those that see only nearby tokens.
    fn views(&self, is_text: &Tensor) -> Result<(View, Option<View>)> {
        let mask = ((1.0 - is_text)? * f64::from(HIDDEN))?.unsqueeze(1)?;
        let Some(modern) = &self.config.modern else { return Ok((View { mask, rotation: None }, None)) };
        let (width, device) = (is_text.dim(D::Minus1)?, is_text.device());
        let rotation = |theta| Rotary::new(theta, self.config.head_dim(), device)?.at(0..width).map(Some);
        let row =
            |own: usize| (0..width).map(move |other| if own.abs_diff(other) > modern.reach { HIDDEN } else { 0.0 });
        let band = Tensor::from_iter((0..width).flat_map(row), device)?.reshape((width, width))?;
        let local = View { mask: mask.broadcast_add(&band)?, rotation: rotation(modern.local_theta)? };
        Ok((View { mask, rotation: rotation(modern.global_theta)? }, Some(local)))
    }

    fn attend(&self, layer: &Layer, states: &Tensor, view: &View) -> Result<Tensor> {
        let ((texts, width, _), head_dim) = (states.dims3()?, self.config.head_dim());
        let states = states.to_dtype(self.placement.precision)?;
        let heads = |linear: &Linear| {
            linear.forward(&states)?.reshape((texts, width, (), head_dim))?.transpose(1, 2)?.contiguous()
        };
        let placed = |linear: &Linear| match &view.rotation {
            Some(rotation) => rotation.apply(&heads(linear)?),
            None => heads(linear)?.to_dtype(DType::F32),
        };
        let queries = (placed(&layer.query)? / (head_dim as f64).sqrt())?;
        let mixed = attention::mix(&queries, &placed(&layer.key)?, &heads(&layer.value)?, Some(&view.mask))?;
        layer.merge.forward(&mixed.transpose(1, 2)?.flatten_from(D::Minus2)?)?.to_dtype(DType::F32)
    }

    fn transform(&self, layer: &Layer, states: &Tensor) -> Result<Tensor> {
        let states = states.to_dtype(self.placement.precision)?;
        let mut inner = states.apply(&layer.up)?.apply(&self.config.hidden_act)?;
        if let Some(gate) = &layer.gate {
            inner = (inner * states.apply(gate)?)?;
        }
        inner.apply(&layer.down)?.to_dtype(DType::F32)
    }
}

fn of_unit_length(rows: &Tensor) -> Result<Tensor> {
    rows.broadcast_div(&rows.sqr()?.sum_keepdim(1)?.sqrt()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hub::Folder;
    use crate::reference::{assert_close, checkpoint};

    fn load(folder: &Folder, placement: Placement) -> Network {
        Network::load(Config::read(folder).unwrap(), &Weights::open(folder, placement).unwrap()).unwrap()
    }

    #[test]
    fn modernbert_matches_transformers_even_beside_a_longer_text() {
        let (folder, tokens, expected) = checkpoint("modernbert");
        for (placement, tolerance) in [(Placement::CPU, 1e-4), (Placement::HALF_ON_CPU, 5e-3)] {
            let vectors = load(&folder, placement).embed(&[&tokens.repeat(2), &tokens]).unwrap();
            assert_close(&vectors[1], &expected, tolerance);
        }
    }

    #[tokio::test]
    async fn real_bert_weights_give_the_same_vectors_in_half_precision() {
        let hub = crate::hub::Hub::new(&crate::reference::hub_settings()).unwrap();
        let folder = hub.source("sentence-transformers/all-MiniLM-L6-v2").unwrap().fetch().await.unwrap();
        let rows: [&[u32]; 2] = [&[101, 2951, 1010, 1035, 1024, 1027, 9808, 102], &[101, 7592, 102]];
        let [full, half] = [Placement::CPU, Placement::HALF_ON_CPU].map(|it| load(&folder, it).embed(&rows).unwrap());
        assert_close(&half.concat(), &full.concat(), 2e-3);
    }
}
