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
        let pooling = checkpoint.optional_json::<Value>("1_Pooling/config.json")?.unwrap_or_default();
        Ok(Self {
            epsilon: json["norm_eps"].as_f64().or(json["layer_norm_eps"].as_f64()).unwrap_or(1e-12) as f32,
            modern: (kind == "modernbert").then(|| Modern::read(&json, config.num_hidden_layers)),
            pools_first: pooling["pooling_mode_cls_token"] == true || pooling["pooling_mode"] == "cls",
            ..config
        })
    }

    pub(super) fn heads(&self) -> Heads {
        let count = self.num_attention_heads.get();
        Heads { queries: count, keys: count, size: self.hidden_size / count }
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
