//! A decoder's `config.json`. What the network cannot compute exactly is refused here.

use std::num::NonZeroUsize;

use serde::Deserialize;
use serde_json::Value;

use crate::error::Cause;
use crate::hub::Folder;

const ARCHITECTURES: [&str; 3] = ["llama", "qwen2", "qwen3"];

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Config {
    pub(super) vocab_size: usize,
    pub(super) num_hidden_layers: usize,
    pub(super) max_position_embeddings: usize,
    pub(super) rms_norm_eps: f64,
    hidden_size: usize,
    pub(super) num_attention_heads: NonZeroUsize,
    pub(super) num_key_value_heads: Option<NonZeroUsize>,
    head_dim: Option<usize>,
    #[serde(skip)]
    pub(super) rope_theta: f64,
}

impl Config {
    pub(super) fn read(folder: &Folder) -> Result<Self, Cause> {
        let json: Value = folder.json("config.json")?;
        let unsupported = |what: String| Err(Cause(format!("{what}; run it on a server, and set the role's `url`")));
        if !ARCHITECTURES.iter().any(|known| json["model_type"] == *known) {
            let (kind, known) = (&json["model_type"], ARCHITECTURES.join(", "));
            return unsupported(format!("its type is {kind}, and the built-in decoder runs {known}"));
        }
        // transformers 5 moved the rotary settings into one table.
        let rope = &json["rope_parameters"];
        let features = [
            (
                !json["rope_scaling"].is_null() || rope.get("rope_type").is_some_and(|it| it != "default"),
                "scaled rotary positions",
            ),
            (json["use_sliding_window"] == true, "sliding-window attention"),
            (!json["quantization_config"].is_null(), "weights that are already quantised"),
            (json.get("hidden_act").is_some_and(|it| it != "silu"), "an activation other than SiLU"),
        ];
        if let Some((_, feature)) = features.iter().find(|(is_used, _)| *is_used) {
            return unsupported(format!("the built-in decoder does not support {feature}"));
        }
        let rope_theta = json["rope_theta"].as_f64().or(rope["rope_theta"].as_f64()).unwrap_or(10_000.0);
        Ok(Self { rope_theta, ..folder.json("config.json")? })
    }

    pub(super) fn head_dim(&self) -> usize {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads)
    }
}
