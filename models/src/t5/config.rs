//! A T5's `config.json`.

use serde::Deserialize;
use serde_json::Value;

use crate::backend::{Activation, Heads};
use crate::checkpoint::Checkpoint;
use crate::error::Cause;

/// CodeReviewer's limit on an input and on an output.
const CODEREVIEWER_TOKENS: usize = 200;

#[derive(Debug, Clone, Deserialize)]
#[serde(default)]
pub(super) struct Config {
    pub(super) d_model: usize,
    d_kv: usize,
    num_heads: usize,
    pub(super) num_layers: usize,
    num_decoder_layers: Option<usize>,
    pub(super) relative_attention_max_distance: usize,
    pub(super) layer_norm_epsilon: f32,
    pub(super) decoder_start_token_id: u32,
    pub(super) eos_token_id: u32,
    /// The fine-tuning recipe records the lengths that it trained on.
    pub(super) max_source_tokens: usize,
    pub(super) max_target_tokens: usize,
    feed_forward_proj: String,
    tie_word_embeddings: bool,
    scale_decoder_outputs: Option<bool>,
}

/// `transformers` leaves out of the file what has these values.
impl Default for Config {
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
            max_source_tokens: CODEREVIEWER_TOKENS,
            max_target_tokens: CODEREVIEWER_TOKENS,
            feed_forward_proj: "relu".to_owned(),
            tie_word_embeddings: true,
            scale_decoder_outputs: None,
        }
    }
}

pub(crate) fn is_t5(checkpoint: &Checkpoint) -> Result<bool, Cause> {
    Ok(checkpoint.json::<Value>("config.json")?["model_type"] == "t5")
}

impl Config {
    pub(super) fn read(checkpoint: &Checkpoint) -> Result<Self, Cause> {
        let config: Self = checkpoint.json("config.json")?;
        config.activation().map(|_| config)
    }

    pub(super) fn heads(&self) -> Heads {
        Heads { queries: self.num_heads, keys: self.num_heads, size: self.d_kv }
    }

    pub(super) fn decoder_layers(&self) -> usize {
        self.num_decoder_layers.unwrap_or(self.num_layers)
    }

    pub(super) fn activation(&self) -> Result<Activation, Cause> {
        let name = if self.feed_forward_proj == "gated-gelu" { "gelu_new" } else { &self.feed_forward_proj };
        Activation::deserialize(Value::from(name.trim_start_matches("gated-")))
            .map_err(|_| Cause(format!("the built-in T5 has no activation {:?}", self.feed_forward_proj)))
    }

    /// The first T5 scales its last states, because it scores them with its table of tokens. Version 5 of
    /// `transformers` says so with a key of its own, and calls every checkpoint tied.
    pub(super) fn scales_outputs(&self) -> bool {
        self.scale_decoder_outputs.unwrap_or(self.tie_word_embeddings)
    }
}
