//! The models behind the embedding, generation and refinement services.
//!
//! [`Models`] turns settings into an [`Embedder`], a [`Generator`] and a [`Refiner`]. Each runs on candle in this
//! process or on an OpenAI-compatible server. Dropping a call's future stops its work.

mod backend;
mod catalogue;
mod checkpoint;
mod decoder;
mod device;
mod encoder;
mod error;
mod hub;
mod meter;
mod models;
mod pages;
mod reasoning;
mod refiner;
mod remote;
mod rotary;
mod t5;
mod worker;

use std::ops::AddAssign;
use std::time::Duration;

use async_trait::async_trait;
pub use catalogue::{Profile, caveat, profiles};
pub use error::Error;
pub use models::Models;
use precedent_platform::Check;
pub use refiner::{Code, Refiner};
use sha2::{Digest, Sha256};

/// What every backend can do.
#[async_trait]
pub trait Model: Send + Sync {
    /// The hub name, the folder, or the name on the server.
    fn name(&self) -> &str;

    /// Puts whatever the model needs into the cache.
    async fn pull(&self) -> Result<(), Error>;

    /// Makes the model ready. The first call for work does this too.
    async fn load(&self) -> Result<(), Error>;
}

#[async_trait]
pub trait Embedder: Model {
    /// One vector of unit length per text. Each text is cut to the model's window. See [`Prompt::cache_scope`].
    async fn embed(&self, cache_scope: &str, texts: Vec<String>) -> Result<(Vec<Vec<f32>>, Usage), Error>;

    /// BERTScore's F1 of each text against `reference`: how well each token of one finds its like in the other.
    async fn match_tokens(&self, reference: String, texts: Vec<String>) -> Result<(Vec<f32>, Usage), Error>;

    /// Whether a call would work, found out without downloading or loading anything.
    async fn check(&self) -> Vec<Check>;
}

#[async_trait]
pub trait Generator: Model {
    /// The model's greedy answer, without its reasoning. An empty or cut-off answer is an error.
    async fn generate(&self, prompt: Prompt) -> Result<(String, Usage), Error>;

    /// The most tokens that a prompt and its answer may have, and how many each of these prompts has at most.
    async fn count(&self, prompts: Vec<Prompt>) -> Result<(u32, Vec<u32>), Error>;

    /// Changes whenever the same prompt might get another answer, and is the same on every replica.
    async fn key(&self) -> Result<String, Error>;

    /// As for [`Embedder::check`].
    async fn check(&self) -> Vec<Check>;
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Prompt {
    pub instructions: String,
    pub input: String,
    pub shape: Shape,
    pub max_tokens: u32,
    /// A built-in model reuses work only within one scope, so that its speed tells nothing of another's texts.
    pub cache_scope: String,
}

/// The form that an answer should have. The built-in decoder enforces it; a server may not.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Shape {
    #[default]
    Text,
    /// JSON that fits this schema.
    Json(serde_json::Value),
    /// One code block between these fences.
    Fenced(String),
}

impl Shape {
    /// What the built-in decoder writes for the model. An answer that starts inside its code block cannot be prose.
    fn opening(&self) -> &str {
        if let Self::Fenced(fence) = self { fence } else { "" }
    }
}

/// What a call cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    pub input_tokens: u32,
    pub output_tokens: u32,
    /// Without the wait for the model to load, or for its turn. Calls in one batch share its time.
    pub compute: Duration,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.compute += other.compute;
    }
}

/// For [`Generator::key`]. Another version of this program may decode differently.
fn key_of(parts: &[&str]) -> String {
    hex::encode(&Sha256::digest(format!("{}{parts:?}", env!("CARGO_PKG_VERSION")))[..16])
}

#[cfg(test)]
mod reference;
