//! The BERT and ModernBERT transformers. Texts follow one another in a batch, so no matrix product sees padding.

use std::sync::Arc;

use candle_core::{IndexOp, Result, Tensor};

use super::config::{EncoderConfig, ModernBertConfig, Pooling};
use crate::backend::{AttentionMetadata, AttentionParams, AttentionProjections, Backend, Mlp, Norm};
use crate::checkpoint::WeightLoader;
use crate::error::LoadError;
use crate::rotary::{BatchRotation, RotaryEmbedding, base_frequencies};

type LoadResult<T> = std::result::Result<T, LoadError>;

pub(super) struct EncoderNetwork {
    config: EncoderConfig,
    pub(super) backend: Arc<dyn Backend>,
    token_embeddings: Tensor,
    /// BERT's learned position embeddings, with the embedding of its first token type added.
    position_embeddings: Option<Tensor>,
    embedding_norm: Norm,
    layers: Vec<EncoderLayer>,
    final_norm: Option<Norm>,
}

/// One layer. BERT applies each norm after its half of the layer, and ModernBERT before.
struct EncoderLayer {
    /// The norm of the attention half, which ModernBERT's first layer lacks.
    attention_norm: Option<Norm>,
    attention: AttentionProjections,
    mlp_norm: Norm,
    mlp: Mlp,
}

impl EncoderLayer {
    fn load_bert(config: &EncoderConfig, weights: &WeightLoader, index: usize) -> LoadResult<Self> {
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        let norm = |part: &str| weights.layer_norm(&name(part), config.norm_eps);
        Ok(Self {
            mlp: Mlp {
                activation: config.hidden_act,
                gate_proj: None,
                up_proj: weights.linear(&name("intermediate.dense"))?,
                down_proj: weights.linear(&name("output.dense"))?,
            },
            attention: weights
                .attention(&name("attention"), ["self.query", "self.key", "self.value", "output.dense"])?,
            attention_norm: Some(norm("attention.output.LayerNorm")?),
            mlp_norm: norm("output.LayerNorm")?,
        })
    }

    fn load_modern_bert(config: &EncoderConfig, weights: &WeightLoader, index: usize) -> LoadResult<Self> {
        let name = |part: &str| format!("layers.{index}.{part}");
        let norm = |part: &str| weights.layer_norm(&name(part), config.norm_eps);
        Ok(Self {
            attention_norm: (index > 0).then(|| norm("attn_norm")).transpose()?,
            attention: AttentionProjections {
                q_proj: weights.fused_linear(&name("attn.Wqkv"), 0, 3)?,
                k_proj: weights.fused_linear(&name("attn.Wqkv"), 1, 3)?,
                v_proj: weights.fused_linear(&name("attn.Wqkv"), 2, 3)?,
                o_proj: weights.linear(&name("attn.Wo"))?,
            },
            mlp_norm: norm("mlp_norm")?,
            mlp: Mlp {
                activation: config.hidden_act,
                gate_proj: Some(weights.fused_linear(&name("mlp.Wi"), 0, 2)?),
                up_proj: weights.fused_linear(&name("mlp.Wi"), 1, 2)?,
                down_proj: weights.linear(&name("mlp.Wo"))?,
            },
        })
    }
}

impl EncoderNetwork {
    pub(super) fn load(config: EncoderConfig, weights: &WeightLoader) -> LoadResult<Self> {
        let norm = |name: &str| weights.layer_norm(name, config.norm_eps);
        let embeddings = |kind: &str| weights.weight_f32(&format!("embeddings.{kind}_embeddings"));
        let layers = |load: fn(&EncoderConfig, &WeightLoader, usize) -> LoadResult<EncoderLayer>| -> LoadResult<_> {
            (0..config.num_hidden_layers).map(|index| load(&config, weights, index)).collect()
        };
        let backend = weights.backend.clone();
        if config.modern_bert.is_some() {
            return Ok(Self {
                token_embeddings: embeddings("tok")?,
                position_embeddings: None,
                embedding_norm: norm("embeddings.norm")?,
                layers: layers(EncoderLayer::load_modern_bert)?,
                final_norm: Some(norm("final_norm")?),
                config,
                backend,
            });
        }
        Ok(Self {
            token_embeddings: embeddings("word")?,
            position_embeddings: Some(embeddings("position")?.broadcast_add(&embeddings("token_type")?.i(0)?)?),
            embedding_norm: norm("embeddings.LayerNorm")?,
            layers: layers(EncoderLayer::load_bert)?,
            final_norm: None,
            config,
            backend,
        })
    }

    /// Returns, for each text, the last hidden state of each of its tokens. No text may be empty.
    pub(super) fn forward(&self, texts: &[&[u32]]) -> Result<Vec<Tensor>> {
        let heads = self.config.heads();
        let batch = AttentionMetadata::uncached(heads, AttentionParams::scaled(heads), texts);
        let embedded = self.embed_tokens(texts, &batch)?;
        let hidden_states = match &self.config.modern_bert {
            Some(config) => self.run_modern_bert_layers(config, embedded, texts, &batch)?,
            None => self.run_bert_layers(embedded, &batch)?,
        };
        let hidden_states = self.apply_norm(&hidden_states, self.final_norm.as_ref())?;

        let mut per_text = Vec::new();
        let mut start = 0;
        for text in texts {
            per_text.push(hidden_states.narrow(0, start, text.len())?);
            start += text.len();
        }
        Ok(per_text)
    }

    /// Pools each text's hidden states into one vector of unit length.
    pub(super) fn pool(&self, texts: &[Tensor]) -> Result<Vec<Vec<f32>>> {
        let pool = |hidden_states: &Tensor| match self.config.pooling {
            Pooling::Cls => hidden_states.narrow(0, 0, 1),
            // The sum has the mean's direction, and only the direction is kept.
            Pooling::Mean => hidden_states.sum_keepdim(0),
        };
        let pooled: Vec<_> = texts.iter().map(pool).collect::<Result<_>>()?;
        l2_normalize(&Tensor::cat(&pooled, 0)?)?.to_vec2()
    }

    fn embed_tokens(&self, texts: &[&[u32]], batch: &AttentionMetadata) -> Result<Tensor> {
        let device = self.backend.device();
        let mut embedded = self.token_embeddings.index_select(&Tensor::new(texts.concat(), device)?, 0)?;
        if let Some(position_embeddings) = &self.position_embeddings {
            let positions = Tensor::from_iter(batch.positions(), device)?;
            embedded = self.backend.add(&embedded, &position_embeddings.index_select(&positions, 0)?)?;
        }
        self.backend.normalize(&embedded, &self.embedding_norm)
    }

    fn run_bert_layers(&self, mut hidden_states: Tensor, batch: &AttentionMetadata) -> Result<Tensor> {
        for layer in &self.layers {
            let attended = self.self_attention(&layer.attention, &hidden_states, batch, None)?;
            hidden_states =
                self.apply_norm(&self.backend.add(&hidden_states, &attended)?, layer.attention_norm.as_ref())?;
            let transformed = layer.mlp.forward(&*self.backend, &hidden_states)?;
            hidden_states =
                self.backend.normalize(&self.backend.add(&hidden_states, &transformed)?, &layer.mlp_norm)?;
        }
        Ok(hidden_states)
    }

    fn run_modern_bert_layers(
        &self,
        config: &ModernBertConfig,
        mut hidden_states: Tensor,
        texts: &[&[u32]],
        global_batch: &AttentionMetadata,
    ) -> Result<Tensor> {
        let heads = self.config.heads();
        let radius = config.local_radius;
        let local_params =
            AttentionParams { window_left: radius, window_right: radius, ..AttentionParams::scaled(heads) };
        let local_batch = AttentionMetadata::uncached(heads, local_params, texts);
        let rotation = |theta| {
            RotaryEmbedding::new(base_frequencies(theta, heads.head_dim), self.backend.device())?
                .for_batch(global_batch)
        };
        let global_rotation = rotation(config.global_rope_theta)?;
        let local_rotation = rotation(config.local_rope_theta)?;

        for (layer, &is_local) in self.layers.iter().zip(&config.is_layer_local) {
            let batch = if is_local { &local_batch } else { global_batch };
            let rotation = if is_local { &local_rotation } else { &global_rotation };
            let normed = self.apply_norm(&hidden_states, layer.attention_norm.as_ref())?;
            let attended = self.self_attention(&layer.attention, &normed, batch, Some(rotation))?;
            hidden_states = self.backend.add(&hidden_states, &attended)?;
            let normed = self.backend.normalize(&hidden_states, &layer.mlp_norm)?;
            hidden_states = self.backend.add(&hidden_states, &layer.mlp.forward(&*self.backend, &normed)?)?;
        }
        Ok(hidden_states)
    }

    fn self_attention(
        &self,
        attention: &AttentionProjections,
        hidden_states: &Tensor,
        batch: &AttentionMetadata,
        rotation: Option<&BatchRotation>,
    ) -> Result<Tensor> {
        let rotate = |rows: Tensor| match rotation {
            Some(rotation) => rotation.apply(&rows),
            None => Ok(rows),
        };
        let queries = rotate(attention.q_proj.forward(hidden_states)?)?;
        let keys = rotate(attention.k_proj.forward(hidden_states)?)?;
        let values = attention.v_proj.forward(hidden_states)?;
        attention.o_proj.forward(&self.backend.attend(batch, &queries, &keys, &values)?)
    }

    fn apply_norm(&self, hidden_states: &Tensor, norm: Option<&Norm>) -> Result<Tensor> {
        match norm {
            Some(norm) => self.backend.normalize(hidden_states, norm),
            None => Ok(hidden_states.clone()),
        }
    }
}

/// Scales each row to unit length.
pub(super) fn l2_normalize(rows: &Tensor) -> Result<Tensor> {
    rows.broadcast_div(&rows.sqr()?.sum_keepdim(1)?.sqrt()?)
}

#[cfg(test)]
impl EncoderNetwork {
    pub(super) fn for_test(checkpoint: &crate::checkpoint::Checkpoint, backend: Arc<dyn Backend>) -> Self {
        let weights = WeightLoader { tensors: checkpoint.tensors().unwrap(), backend };
        Self::load(EncoderConfig::read(checkpoint).unwrap(), &weights).unwrap()
    }

    pub(super) fn embed(&self, texts: &[&[u32]]) -> Vec<Vec<f32>> {
        self.pool(&self.forward(texts).unwrap()).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend;
    use crate::test_support::{assert_close, backends, download, expected_outputs, reference_checkpoint};

    #[test]
    fn modernbert_matches_transformers_even_beside_a_longer_text() {
        let checkpoint = reference_checkpoint("modernbert");
        let (tokens, expected): (Vec<u32>, Vec<f32>) = expected_outputs(&checkpoint);
        for (backend, tolerance) in backends() {
            let vectors = EncoderNetwork::for_test(&checkpoint, backend).embed(&[&tokens.repeat(2), &tokens]);
            assert_close(&vectors[1], &expected, tolerance / 4.0);
        }
    }

    #[tokio::test]
    async fn real_bert_weights_give_the_same_vectors_on_every_backend() {
        let checkpoint = download("sentence-transformers/all-MiniLM-L6-v2").await;
        let texts: [&[u32]; 2] = [&[101, 2951, 1010, 1035, 1024, 1027, 9808, 102], &[101, 7592, 102]];
        let [first, others @ ..] =
            backends().map(|(backend, _)| EncoderNetwork::for_test(&checkpoint, backend).embed(&texts).concat());
        for other in others {
            assert_close(&other, &first, 2e-3);
        }
    }

    /// An index that was filled in 32 bits must stay valid.
    #[tokio::test]
    async fn sixteen_bit_products_barely_turn_a_vector() {
        let tokens: Vec<_> = (0..200).map(|index| 2000 + index * 131).collect();
        let modernbert = reference_checkpoint("modernbert");
        let (modernbert_tokens, _): (Vec<u32>, Vec<f32>) = expected_outputs(&modernbert);
        let minilm = download("sentence-transformers/all-MiniLM-L6-v2").await;
        for (checkpoint, text) in [(&minilm, &tokens[..3]), (&minilm, &tokens), (&modernbert, &modernbert_tokens)] {
            let embed = |backend| EncoderNetwork::for_test(checkpoint, backend).embed(&[text]).concat();
            let exact = embed(backend::for_cpu());
            let rounded = embed(backend::for_cpu_embedder());
            let cosine: f32 = exact.iter().zip(rounded).map(|(exact, rounded)| exact * rounded).sum();
            assert!(cosine > 0.99999, "the cosine is {cosine}");
        }
    }
}
