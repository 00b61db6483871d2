//! An encoder's `config.json`. What the network cannot compute exactly is refused here.

use std::num::NonZeroUsize;

use serde::Deserialize;
use serde_json::Value;

use crate::backend::{Activation, Heads};
use crate::checkpoint::Checkpoint;
use crate::error::Cause;

#[derive(Debug, Deserialize)]
pub(super) struct Config {
    pub(super) num_hidden_layers: usize,
    pub(super) max_position_embeddings: usize,
    #[serde(alias = "hidden_activation")]
    pub(super) hidden_act: Activation,
    hidden_size: usize,
    num_attention_heads: NonZeroUsize,
    #[serde(skip)]
    pub(super) epsilon: f32,
    /// Absent for BERT.
    #[serde(skip)]
    pub(super) modern: Option<Modern>,
    /// Whether the first token stands for the text. Otherwise the mean of all tokens does.
    #[serde(skip)]
    pub(super) pools_first: bool,
}

/// ModernBERT has rotary positions, and most of its layers see only nearby tokens.
#[derive(Debug)]
pub(super) struct Modern {
    pub(super) global_theta: f64,
    pub(super) local_theta: f64,
    /// How many tokens to each side a local layer sees.
    pub(super) reach: usize,
    /// For each layer.
    pub(super) is_local: Vec<bool>,
}

impl Config {
    pub(super) fn read(checkpoint: &Checkpoint) -> Result<Self, Cause> {
        let json: Value = checkpoint.json("config.json")?;
        let kind = &json["model_type"];
        if kind != "bert" && kind != "modernbert" {
            return Err(Cause(format!("its type is {kind}, and the built-in embedder runs bert and modernbert")));
        }
        if kind == "bert" && json.get("position_embedding_type").is_some_and(|it| it != "absolute") {
            return Err("the built-in embedder supports only absolute positions in bert".into());
        }
        let config: Self = checkpoint.json("config.json")?;
        Ok(Self {
            epsilon: json["norm_eps"].as_f64().or(json["layer_norm_eps"].as_f64()).unwrap_or(1e-12) as f32,
            modern: (kind == "modernbert").then(|| Modern::read(&json, config.num_hidden_layers)),
            pools_first: pools_first(&checkpoint.optional_json("1_Pooling/config.json")?.unwrap_or_default())?,
            ..config
        })
    }

    pub(super) fn heads(&self) -> Heads {
        let count = self.num_attention_heads.get();
        Heads { queries: count, keys: count, size: self.hidden_size / count }
    }
}

/// sentence-transformers has a flag for each mode, and in later versions one name.
fn pools_first(pooling: &Value) -> Result<bool, Cause> {
    let flags = pooling.as_object().into_iter().flatten().filter(|(_, is_set)| **is_set == true);
    let modes = flags.filter_map(|(key, _)| key.strip_prefix("pooling_mode_")).chain(pooling["pooling_mode"].as_str());
    match modes.collect::<Vec<_>>()[..] {
        [] | ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Ok(false),
        ["cls" | "cls_token"] => Ok(true),
        ref others => {
            Err(Cause(format!("it pools by {others:?}, and the built-in embedder by the mean or the first token")))
        }
    }
}

impl Modern {
    /// transformers 5 renamed most of these.
    fn read(json: &Value, layers: usize) -> Self {
        let theta = |new: &str, old: &str| json["rope_parameters"][new]["rope_theta"].as_f64().or(json[old].as_f64());
        let global_theta = theta("full_attention", "global_rope_theta").unwrap_or(160_000.0);
        let period = json["global_attn_every_n_layers"].as_u64().unwrap_or(3) as usize;
        let is_local = |layer: usize| match json["layer_types"][layer].as_str() {
            Some(kind) => kind == "sliding_attention",
            None => !layer.is_multiple_of(period),
        };
        Self {
            global_theta,
            local_theta: theta("sliding_attention", "local_rope_theta").unwrap_or(global_theta),
            reach: json["local_attention"].as_u64().unwrap_or(128) as usize / 2,
            is_local: (0..layers).map(is_local).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pooling_that_the_embedder_lacks_is_refused() {
        let read = |pooling| pools_first(&pooling).ok();
        assert_eq!(read(json!({"pooling_mode_cls_token": false, "pooling_mode_mean_tokens": true})), Some(false));
        assert_eq!(read(json!({"pooling_mode": "cls", "include_prompt": true})), Some(true));
        assert_eq!(read(json!({"pooling_mode_lasttoken": true})), None);
        assert_eq!(read(json!({"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": true})), None);
    }
}
