//! A decoder's `config.json`. What the network cannot compute exactly is refused here.

use std::f32::consts::TAU;
use std::num::NonZeroUsize;

use serde::Deserialize;
use serde_json::Value;

use crate::backend::Heads;
use crate::checkpoint::Checkpoint;
use crate::error::Cause;
use crate::rotary;

const ARCHITECTURES: [&str; 3] = ["llama", "qwen2", "qwen3"];

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Config {
    pub(super) vocab_size: usize,
    pub(super) num_hidden_layers: usize,
    pub(super) max_position_embeddings: usize,
    pub(super) rms_norm_eps: f32,
    hidden_size: usize,
    num_attention_heads: NonZeroUsize,
    num_key_value_heads: Option<NonZeroUsize>,
    head_dim: Option<usize>,
    #[serde(skip)]
    theta: f64,
    #[serde(skip)]
    stretch: Option<Stretch>,
}

/// Llama 3 slows its slow rotations further, to reach past the window that it was first trained on.
#[derive(Debug, Clone, Deserialize)]
struct Stretch {
    factor: f32,
    low_freq_factor: f32,
    high_freq_factor: f32,
    original_max_position_embeddings: f32,
}

impl Config {
    pub(super) fn read(checkpoint: &Checkpoint) -> Result<Self, Cause> {
        let json: Value = checkpoint.json("config.json")?;
        let unsupported = |what: String| Err(Cause(format!("{what}; run it on a server, and set the role's `url`")));
        if !ARCHITECTURES.iter().any(|known| json["model_type"] == *known) {
            let (kind, known) = (&json["model_type"], ARCHITECTURES.join(", "));
            return unsupported(format!(
                "its type is {kind}, and the built-in decoder runs {known} (and a refiner may be a t5)"
            ));
        }
        // transformers 5 moved the rotary settings into one table.
        let rope = if json["rope_scaling"].is_null() { &json["rope_parameters"] } else { &json["rope_scaling"] };
        let scaling = rope["rope_type"].as_str().or(rope["type"].as_str()).unwrap_or("default");
        let features = [
            (!["default", "llama3"].contains(&scaling), "rotary scaling other than Llama 3's"),
            (json["use_sliding_window"] == true, "sliding-window attention"),
            (json["num_local_experts"].as_u64() > Some(1), "a mixture of experts"),
            (!json["quantization_config"].is_null(), "quantised weights outside a GGUF file"),
            (json.get("hidden_act").is_some_and(|it| it != "silu"), "an activation other than SiLU"),
        ];
        if let Some((_, feature)) = features.iter().find(|(is_used, _)| *is_used) {
            return unsupported(format!("the built-in decoder does not support {feature}"));
        }
        Ok(Self {
            theta: json["rope_theta"].as_f64().or(rope["rope_theta"].as_f64()).unwrap_or(10_000.0),
            stretch: (scaling == "llama3").then(|| Stretch::deserialize(rope)).transpose()?,
            ..Self::deserialize(&json).map_err(Cause::at(&checkpoint.0.join("config.json")))?
        })
    }

    pub(super) fn heads(&self) -> Heads {
        Heads {
            queries: self.num_attention_heads.get(),
            keys: self.num_key_value_heads.unwrap_or(self.num_attention_heads).get(),
            size: self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads),
        }
    }

    pub(super) fn frequencies(&self) -> Vec<f32> {
        let plain = rotary::frequencies(self.theta, self.heads().size);
        let Some(stretch) = &self.stretch else { return plain };
        let slow = |frequency: f32| {
            let turns = frequency * stretch.original_max_position_embeddings / TAU;
            let kept = (turns - stretch.low_freq_factor) / (stretch.high_freq_factor - stretch.low_freq_factor);
            frequency * (kept.clamp(0.0, 1.0) + (1.0 - kept.clamp(0.0, 1.0)) / stretch.factor)
        };
        plain.into_iter().map(slow).collect()
    }
}
