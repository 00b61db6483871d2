//! The settings that choose each role's model, and say how built-in models are fetched and run.

use std::net::SocketAddr;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::defaults::{EMBEDDING_PORT, REFINEMENT_PORT, loopback, nonzero_u16, nonzero_u32};
use crate::error::Error;
use crate::folders::resolve_folder;
use crate::values::json::JsonObject;
use crate::values::quantity::{MemorySize, ReasoningTokens, TimeSpan};
use crate::values::secret::Secret;
use crate::values::text::{from_str_by_variant_name, serde_as_text};
use crate::values::url::HttpUrl;

/// The `[models]` section, which applies to the models of every role.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Models {
    /// The model cache's folder as it was written. [`Models::cache_dir`] resolves it.
    cache_dir: Option<PathBuf>,
    /// The address of the Hugging Face hub, or of a mirror. `HF_ENDPOINT` also sets it.
    pub hub_url: Option<HttpUrl>,
    /// The hub's access token, for private and gated models. `HF_TOKEN` also sets it.
    pub hub_token: Option<Secret>,
    /// Whether a model that is not cached is an error rather than a download. `HF_HUB_OFFLINE` also sets it.
    pub offline: bool,
    /// The hardware that built-in models run on.
    pub device: Device,
    /// How long calls wait for a model server that is restarting, or that limits their rate.
    pub outage_wait: TimeSpan,
}

impl Default for Models {
    fn default() -> Self {
        let outage_wait = TimeSpan(Duration::from_mins(5));
        Self { cache_dir: None, hub_url: None, hub_token: None, offline: false, device: Device::default(), outage_wait }
    }
}

impl Models {
    /// Returns the folder for downloaded and quantised weights.
    pub fn cache_dir(&self) -> Result<PathBuf, Error> {
        resolve_folder(self.cache_dir.as_deref(), "models.cache_dir", |user| user.cache_dir().join("models"))
    }
}

/// The hardware that built-in models run on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Display, VariantArray, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[strum(serialize_all = "snake_case")]
pub enum Device {
    /// A GPU if there is a usable one, and the CPU otherwise.
    #[default]
    Auto,
    Cpu,
    /// A GPU, whose absence is an error.
    Cuda,
}

/// The precision in which a built-in decoder's weights are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Display, VariantArray, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[strum(serialize_all = "snake_case")]
pub enum Quantization {
    /// Floating-point weights, which are not quantised.
    None,
    /// About eight bits for each weight.
    Q8,
    /// About four bits for each weight.
    Q4,
}

/// How much a model on a server is asked to reason.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Display, VariantArray, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[strum(serialize_all = "snake_case")]
pub enum Reasoning {
    /// Not at all, or else as little as it can.
    #[default]
    Off,
    Low,
    Medium,
    High,
    /// As much as the server chooses.
    Default,
}

serde_as_text!(Device, Quantization, Reasoning);
from_str_by_variant_name!(Device, Quantization, Reasoning);

const DEFAULT_CONTEXT_TOKENS: u32 = 8192;

/// The `[embedding]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Embedding {
    /// The IP address and port that the embedding role listens on.
    pub listen: SocketAddr,
    /// The model's hub name, `name@revision` or folder, or its name on the server at `url`. The profile has a default.
    pub model: Option<String>,
    /// The address of an OpenAI-compatible server, ending in `/v1`. Without one, the model is built in.
    pub url: Option<HttpUrl>,
    /// The bearer token for the server at `url`.
    pub api_key: Option<Secret>,
    /// The number of texts whose vectors a built-in model keeps in memory.
    pub cached_vectors: u32,
    /// The words that go before each text, with a space, for a model that was trained with them.
    pub prefix: Option<String>,
}

impl Default for Embedding {
    fn default() -> Self {
        Self {
            listen: loopback(EMBEDDING_PORT),
            model: None,
            url: None,
            api_key: None,
            cached_vectors: 10_000,
            prefix: None,
        }
    }
}

/// The `[generation]` section, and the keys that `[refinement]` shares with it. `PORT` is the role's default port.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decoder<const PORT: u16> {
    /// The IP address and port that the role listens on.
    pub listen: SocketAddr,
    /// The model's hub name, `name@revision`, folder or GGUF file, or its name on the server at `url`.
    ///
    /// The profile has a default.
    pub model: Option<String>,
    /// The address of an OpenAI-compatible server, ending in `/v1`.
    ///
    /// The refiner follows the generator unless it has a `url` of its own.
    pub url: Option<HttpUrl>,
    /// The bearer token for the server at `url`.
    pub api_key: Option<Secret>,
    /// The precision of a built-in decoder's weights. The profile has a default, and a GGUF file is used as it is.
    pub quantization: Option<Quantization>,
    /// The most tokens in a prompt and its answer together. The model's own limit holds if that is less.
    ///
    /// For a model on a server, it counts only if it was set: see [`Self::context_cap`].
    pub context_tokens: NonZeroU32,
    /// Whether a source has given `context_tokens`, even if with its default value.
    #[serde(skip)]
    pub is_context_tokens_set: bool,
    /// How much a model on a server is asked to reason. This key and the next two follow the generator's, as `url` does.
    pub reasoning: Option<Reasoning>,
    /// The tokens that a model on a server gets besides those of its answer, once it is known to reason.
    pub reasoning_tokens: Option<ReasoningTokens>,
    /// The fields that are merged into each request to the server. A null removes a field.
    pub extra_body: Option<JsonObject>,
    /// The memory for a built-in model's keys and values. A model that both roles share has the generator's.
    ///
    /// Unset, it is 2 GiB on a CPU and 4 GiB on a GPU, or one whole context if that is more.
    pub kv_cache: Option<MemorySize>,
    /// The most tokens that a built-in decoder guesses and then checks at once. Zero turns speculative decoding off.
    pub draft_tokens: u8,
}

impl<const PORT: u16> Default for Decoder<PORT> {
    fn default() -> Self {
        Self {
            listen: loopback(PORT),
            model: None,
            url: None,
            api_key: None,
            quantization: None,
            context_tokens: nonzero_u32(DEFAULT_CONTEXT_TOKENS),
            is_context_tokens_set: false,
            reasoning: None,
            reasoning_tokens: None,
            extra_body: None,
            kv_cache: None,
            draft_tokens: 16,
        }
    }
}

impl<const PORT: u16> Decoder<PORT> {
    /// Returns `context_tokens` if someone has chosen it. Otherwise a server's own window holds.
    pub fn context_cap(&self) -> Option<u32> {
        Some(self.context_tokens.get()).filter(|&tokens| self.is_context_tokens_set || tokens != DEFAULT_CONTEXT_TOKENS)
    }
}

/// The `[refinement]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Refinement {
    /// The keys that `[generation]` has too. They stand directly in the section, as in `refinement.model`.
    #[serde(flatten)]
    pub decoder: Decoder<REFINEMENT_PORT>,
    /// The number of beams in a T5 model's search. One beam is greedy decoding.
    pub beams: NonZeroU16,
}

impl Default for Refinement {
    fn default() -> Self {
        Self { decoder: Decoder::default(), beams: nonzero_u16(10) }
    }
}

/// The `[judge]` section, which names the model that grades reviews in a backtest.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Judge {
    /// The model's name, in any form that `generation.model` takes.
    pub model: Option<String>,
    /// The address of the model's OpenAI-compatible server. Without one, the model is built in.
    pub url: Option<HttpUrl>,
    /// The bearer token for the server at `url`.
    pub api_key: Option<Secret>,
}
