//! The interfaces that built-in and remote models share.

use async_trait::async_trait;
use precedent_settings::Check;

use crate::conversation::{Answer, Conversation};
use crate::error::Error;
use crate::prompt::Prompt;
use crate::usage::Usage;

/// The life cycle of a model, whatever its role.
#[async_trait]
pub trait Model: Send + Sync {
    /// Returns the model's hub name, its folder, or its name on the server.
    fn name(&self) -> &str;

    /// Downloads and prepares whatever the model needs, and puts it into the model cache.
    async fn pull(&self) -> Result<(), Error>;

    /// Makes the model ready. The first request does this too.
    async fn load(&self) -> Result<(), Error>;
}

/// A model that turns texts into vectors.
#[async_trait]
pub trait Embedder: Model {
    /// Returns one vector of unit length for each text. A text is truncated to the model's context window.
    /// `cache_scope` has the meaning of [`Prompt::cache_scope`].
    async fn embed(&self, cache_scope: &str, texts: Vec<String>) -> Result<(Vec<Vec<f32>>, Usage), Error>;

    /// Returns BERTScore's F1 of each text against `reference`, which measures how closely each token of one is
    /// matched by a token of the other.
    async fn match_tokens(&self, reference: String, texts: Vec<String>) -> Result<(Vec<f32>, Usage), Error>;

    /// Finds out whether a request would work, without downloading or loading anything.
    async fn check(&self) -> Vec<Check>;
}

/// An instruction-tuned model that answers prompts.
#[async_trait]
pub trait Generator: Model {
    /// Returns the model's greedy answer, without its reasoning. An empty or cut-off answer is an error.
    async fn generate(&self, prompt: Prompt) -> Result<(String, Usage), Error>;

    /// Returns the model's next turn in a conversation. An empty or cut-off answer is an error.
    async fn chat(&self, _conversation: Conversation) -> Result<(Answer, Usage), Error> {
        Err(Error::Invalid(format!("{} holds no conversations", self.name())))
    }

    /// Returns the model's whole window, unless [`Self::count`] only assumes one.
    async fn known_window(&self) -> Result<Option<u32>, Error> {
        Ok(Some(self.count(Vec::new()).await?.0))
    }

    /// Returns the context window, which a prompt and its answer must fit together, and an upper bound on the length
    /// of each of `prompts`. Both are in tokens.
    async fn count(&self, prompts: Vec<Prompt>) -> Result<(u32, Vec<u32>), Error>;

    /// Returns the key under which this model's answers can be cached. The key changes whenever the same prompt might
    /// get another answer, and is the same on every replica.
    async fn key(&self) -> Result<String, Error>;

    /// Finds out whether a request would work, without downloading or loading anything.
    async fn check(&self) -> Vec<Check>;
}
