//! Reads an encoder's `config.json`, and refuses a model that the network cannot compute exactly.

use std::num::NonZeroUsize;

use serde::Deserialize;
use serde_json::Value;

use crate::backend::{Activation, HeadLayout};
use crate::checkpoint::Checkpoint;
use crate::error::LoadError;

/// An encoder's hyperparameters, under their names in `transformers`.
#[derive(Debug, Deserialize)]
pub(super) struct EncoderConfig {
    pub(super) num_hidden_layers: usize,
    pub(super) max_position_embeddings: usize,
    #[serde(alias = "hidden_activation")]
    pub(super) hidden_act: Activation,
    hidden_size: usize,
    num_attention_heads: NonZeroUsize,
    #[serde(skip)]
    pub(super) norm_eps: f32,
    /// The further settings of a ModernBERT. A BERT has none.
    #[serde(skip)]
    pub(super) modern_bert: Option<ModernBertConfig>,
    #[serde(skip)]
    pub(super) pooling: Pooling,
}

/// The way in which the hidden states of a text's tokens become one vector.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Pooling {
    #[default]
    Mean,
    /// The first token stands for the text.
    Cls,
}

/// The settings of ModernBERT, which has rotary positions, and most of whose layers attend only to nearby tokens.
#[derive(Debug)]
pub(super) struct ModernBertConfig {
    pub(super) global_rope_theta: f64,
    pub(super) local_rope_theta: f64,
    /// The number of tokens to each side that a local layer attends to.
    pub(super) local_radius: usize,
    /// Whether each layer is a local one.
    pub(super) is_layer_local: Vec<bool>,
}

impl EncoderConfig {
    pub(super) fn read(checkpoint: &Checkpoint) -> Result<Self, LoadError> {
        let json: Value = checkpoint.json("config.json")?;
        let model_type = &json["model_type"];
        if model_type != "bert" && model_type != "modernbert" {
            let message = format!("its type is {model_type}, and the built-in embedder runs bert and modernbert");
            return Err(LoadError(message));
        }
        if model_type == "bert" && json.get("position_embedding_type").is_some_and(|kind| kind != "absolute") {
            return Err("the built-in embedder supports only absolute positions in bert".into());
        }
        let config: Self = checkpoint.json("config.json")?;
        let pooling_config = checkpoint.optional_json("1_Pooling/config.json")?.unwrap_or_default();
        Ok(Self {
            norm_eps: json["norm_eps"].as_f64().or(json["layer_norm_eps"].as_f64()).unwrap_or(1e-12) as f32,
            modern_bert: (model_type == "modernbert").then(|| ModernBertConfig::parse(&json, config.num_hidden_layers)),
            pooling: Pooling::parse(&pooling_config)?,
            ..config
        })
    }

    pub(super) fn heads(&self) -> HeadLayout {
        let count = self.num_attention_heads.get();
        HeadLayout { query_heads: count, kv_heads: count, head_dim: self.hidden_size / count }
    }
}

impl Pooling {
    /// Reads the pooling of sentence-transformers, which has a flag for each mode or, in later versions, one name.
    fn parse(config: &Value) -> Result<Self, LoadError> {
        let set_flags = config.as_object().into_iter().flatten().filter(|(_, value)| **value == true);
        let flagged_modes = set_flags.filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
        let modes: Vec<_> = flagged_modes.chain(config["pooling_mode"].as_str()).collect();
        match modes[..] {
            [] | ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Ok(Self::Mean),
            ["cls" | "cls_token"] => Ok(Self::Cls),
            _ => Err(LoadError(format!(
                "it pools by {modes:?}, and the built-in embedder by the mean or the first token"
            ))),
        }
    }
}

impl ModernBertConfig {
    /// Reads each setting under its name in version 5 of `transformers`, or else under its earlier name.
    fn parse(json: &Value, layer_count: usize) -> Self {
        let rope_theta = |layer_type: &str, earlier_key: &str| {
            json["rope_parameters"][layer_type]["rope_theta"].as_f64().or(json[earlier_key].as_f64())
        };
        let global_rope_theta = rope_theta("full_attention", "global_rope_theta").unwrap_or(160_000.0);
        let global_period = json["global_attn_every_n_layers"].as_u64().unwrap_or(3) as usize;
        let is_local = |layer: usize| match json["layer_types"][layer].as_str() {
            Some(layer_type) => layer_type == "sliding_attention",
            None => !layer.is_multiple_of(global_period),
        };
        Self {
            global_rope_theta,
            local_rope_theta: rope_theta("sliding_attention", "local_rope_theta").unwrap_or(global_rope_theta),
            local_radius: json["local_attention"].as_u64().unwrap_or(128) as usize / 2,
            is_layer_local: (0..layer_count).map(is_local).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pooling_that_the_embedder_lacks_is_refused() {
        let parse = |config| Pooling::parse(&config).ok();
        let mean = json!({"pooling_mode_cls_token": false, "pooling_mode_mean_tokens": true});
        assert_eq!(parse(mean), Some(Pooling::Mean));
        assert_eq!(parse(json!({"pooling_mode": "cls", "include_prompt": true})), Some(Pooling::Cls));
        assert_eq!(parse(json!({"pooling_mode_lasttoken": true})), None);
        assert_eq!(parse(json!({"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": true})), None);
    }
}
