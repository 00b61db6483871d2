//! Reads a decoder's `config.json`, and refuses a model that the network cannot compute exactly.

use std::f32::consts::TAU;
use std::num::NonZeroUsize;

use serde::Deserialize;
use serde_json::Value;

use crate::backend::HeadLayout;
use crate::checkpoint::Checkpoint;
use crate::error::LoadError;
use crate::rotary;

const ARCHITECTURES: [&str; 3] = ["llama", "qwen2", "qwen3"];
const DEFAULT_ROPE_THETA: f64 = 10_000.0;

/// A decoder's hyperparameters, under their names in `transformers`.
#[derive(Debug, Clone, Deserialize)]
pub(super) struct DecoderConfig {
    pub(super) vocab_size: usize,
    pub(super) num_hidden_layers: usize,
    pub(super) max_position_embeddings: usize,
    pub(super) rms_norm_eps: f32,
    hidden_size: usize,
    num_attention_heads: NonZeroUsize,
    num_key_value_heads: Option<NonZeroUsize>,
    head_dim: Option<usize>,
    #[serde(skip)]
    rope_theta: f64,
    #[serde(skip)]
    rope_scaling: Option<Llama3RopeScaling>,
}

/// The parameters by which Llama 3 lowers its low rotary frequencies, to reach past the window that it was first
/// trained on.
#[derive(Debug, Clone, Deserialize)]
struct Llama3RopeScaling {
    factor: f32,
    low_freq_factor: f32,
    high_freq_factor: f32,
    original_max_position_embeddings: f32,
}

impl DecoderConfig {
    pub(super) fn read(checkpoint: &Checkpoint) -> Result<Self, LoadError> {
        let json: Value = checkpoint.json("config.json")?;
        // Version 5 of `transformers` has all rotary settings in `rope_parameters`.
        let rope = if json["rope_scaling"].is_null() { &json["rope_parameters"] } else { &json["rope_scaling"] };
        let rope_type = rope["rope_type"].as_str().or(rope["type"].as_str()).unwrap_or("default");
        if let Some(reason) = unsupported_reason(&json, rope_type) {
            return Err(LoadError(format!("{reason}; run it on a server, and set the role's `url`")));
        }
        Ok(Self {
            rope_theta: json["rope_theta"].as_f64().or(rope["rope_theta"].as_f64()).unwrap_or(DEFAULT_ROPE_THETA),
            rope_scaling: (rope_type == "llama3").then(|| Llama3RopeScaling::deserialize(rope)).transpose()?,
            ..Self::deserialize(&json).map_err(LoadError::in_file(&checkpoint.path.join("config.json")))?
        })
    }

    pub(super) fn heads(&self) -> HeadLayout {
        HeadLayout {
            query_heads: self.num_attention_heads.get(),
            kv_heads: self.num_key_value_heads.unwrap_or(self.num_attention_heads).get(),
            head_dim: self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads),
        }
    }

    pub(super) fn rope_frequencies(&self) -> Vec<f32> {
        let frequencies = rotary::base_frequencies(self.rope_theta, self.heads().head_dim);
        match &self.rope_scaling {
            Some(scaling) => frequencies.into_iter().map(|frequency| scaling.apply(frequency)).collect(),
            None => frequencies,
        }
    }
}

impl Llama3RopeScaling {
    /// Divides a low frequency by the factor, keeps a high one, and interpolates between them.
    fn apply(&self, frequency: f32) -> f32 {
        let rotations = frequency * self.original_max_position_embeddings / TAU;
        let unscaled_share = (rotations - self.low_freq_factor) / (self.high_freq_factor - self.low_freq_factor);
        let unscaled_share = unscaled_share.clamp(0.0, 1.0);
        frequency * (unscaled_share + (1.0 - unscaled_share) / self.factor)
    }
}

/// Returns the reason why the built-in decoder cannot run the model that `json` describes, if there is one.
fn unsupported_reason(json: &Value, rope_type: &str) -> Option<String> {
    let model_type = &json["model_type"];
    if !ARCHITECTURES.iter().any(|architecture| model_type == architecture) {
        let known = ARCHITECTURES.join(", ");
        return Some(format!(
            "its type is {model_type}, and the built-in decoder runs {known} (and a refiner may be a t5)"
        ));
    }
    let features = [
        (!["default", "llama3"].contains(&rope_type), "rotary scaling other than Llama 3's"),
        (json["use_sliding_window"] == true, "sliding-window attention"),
        (json["num_local_experts"].as_u64() > Some(1), "a mixture of experts"),
        (!json["quantization_config"].is_null(), "quantised weights outside a GGUF file"),
        (json.get("hidden_act").is_some_and(|activation| activation != "silu"), "an activation other than SiLU"),
    ];
    let (_, feature) = features.iter().find(|(is_used, _)| *is_used)?;
    Some(format!("the built-in decoder does not support {feature}"))
}
