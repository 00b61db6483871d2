//! Reads a T5's `config.json`.

use serde::Deserialize;
use serde_json::Value;

use crate::backend::{Activation, HeadLayout};
use crate::checkpoint::Checkpoint;
use crate::error::LoadError;

/// The most tokens in one of CodeReviewer's inputs, and in one of its outputs.
const CODEREVIEWER_MAX_TOKENS: usize = 200;

/// A T5's hyperparameters, under their names in `transformers`.
#[derive(Debug, Clone, Deserialize)]
#[serde(default)]
pub(super) struct T5Config {
    pub(super) d_model: usize,
    d_kv: usize,
    num_heads: usize,
    pub(super) num_layers: usize,
    num_decoder_layers: Option<usize>,
    pub(super) relative_attention_max_distance: usize,
    pub(super) layer_norm_epsilon: f32,
    pub(super) decoder_start_token_id: u32,
    pub(super) eos_token_id: u32,
    /// The longest input that the model was trained on, which `finetune.py` records.
    pub(super) max_source_tokens: usize,
    /// The longest output that the model was trained on, which `finetune.py` records.
    pub(super) max_target_tokens: usize,
    feed_forward_proj: String,
    tie_word_embeddings: bool,
    scale_decoder_outputs: Option<bool>,
}

/// `transformers` leaves a key out of the file if it has its default value.
impl Default for T5Config {
    fn default() -> Self {
        Self {
            d_model: 512,
            d_kv: 64,
            num_heads: 8,
            num_layers: 6,
            num_decoder_layers: None,
            relative_attention_max_distance: 128,
            layer_norm_epsilon: 1e-6,
            decoder_start_token_id: 0,
            eos_token_id: 1,
            max_source_tokens: CODEREVIEWER_MAX_TOKENS,
            max_target_tokens: CODEREVIEWER_MAX_TOKENS,
            feed_forward_proj: "relu".to_owned(),
            tie_word_embeddings: true,
            scale_decoder_outputs: None,
        }
    }
}

pub(crate) fn is_t5(checkpoint: &Checkpoint) -> Result<bool, LoadError> {
    Ok(checkpoint.json::<Value>("config.json")?["model_type"] == "t5")
}

impl T5Config {
    pub(super) fn read(checkpoint: &Checkpoint) -> Result<Self, LoadError> {
        let config: Self = checkpoint.json("config.json")?;
        config.activation()?;
        Ok(config)
    }

    pub(super) fn heads(&self) -> HeadLayout {
        HeadLayout { query_heads: self.num_heads, kv_heads: self.num_heads, head_dim: self.d_kv }
    }

    pub(super) fn decoder_layer_count(&self) -> usize {
        self.num_decoder_layers.unwrap_or(self.num_layers)
    }

    pub(super) fn activation(&self) -> Result<Activation, LoadError> {
        let name = if self.feed_forward_proj == "gated-gelu" { "gelu_new" } else { &self.feed_forward_proj };
        Activation::deserialize(Value::from(name.trim_start_matches("gated-")))
            .map_err(|_| LoadError(format!("the built-in T5 has no activation {:?}", self.feed_forward_proj)))
    }

    /// Returns whether the decoder's last hidden states are divided by the square root of `d_model`.
    ///
    /// The original T5 does that, because its output layer is tied to its token embedding. Version 5 of `transformers`
    /// says so with a key of its own, and calls every checkpoint tied.
    pub(super) fn scales_outputs(&self) -> bool {
        self.scale_decoder_outputs.unwrap_or(self.tie_word_embeddings)
    }
}
