//! The port to the models.

use async_trait::async_trait;
use precedent_analysis::Redacted;
use precedent_domain::Error;

use super::conversation::{Conversation, Turn};
use crate::tracker::{CallScope, CallUsage, Reply};

/// The generator, the refiner and the embedder.
///
/// The engine applies the deadline, the cache and the accounting, and cancels a call by dropping its future. Code and
/// prose are passed only as [`Redacted`], so no caller can forget the redaction or the ignore list.
#[async_trait]
pub trait Model: Send + Sync {
    /// Measures prompts with the generator's tokenizer. The reply names the generator even if there are no prompts.
    async fn count_tokens(&self, scope: &CallScope, prompts: Vec<ModelPrompt>) -> Result<Reply<TokenCounts>, Error>;

    /// Asks the generator. An answer that is cut off or empty is an error of the kind `BadAnswer`.
    async fn generate(&self, scope: &CallScope, prompt: ModelPrompt) -> Result<Reply<Generation>, Error>;

    /// Asks for the generator's next turn, and adds that to `conversation`. All turns go to one replica while it works.
    async fn chat(&self, scope: &CallScope, conversation: &mut Conversation) -> Result<Reply<Turn>, Error>;

    /// Names the refiner, without giving it any work.
    async fn identify_refiner(&self, scope: &CallScope) -> Result<CallUsage, Error>;

    /// Asks the refiner to rewrite `code`, from the file at `path`, as `comment` asks.
    async fn revise(
        &self,
        scope: &CallScope,
        path: &str,
        code: Redacted,
        comment: Redacted,
    ) -> Result<Reply<Revision>, Error>;

    /// Returns one vector for each text. The reply names the embedder even if there are no texts.
    async fn embed(&self, scope: &CallScope, texts: Vec<Redacted>) -> Result<Reply<Vec<Vec<f32>>>, Error>;
}

/// A prompt as the generator gets it. [`Prompt`](precedent_prompt::Prompt) documents each field.
#[derive(Debug, Clone)]
pub struct ModelPrompt {
    pub instructions: Redacted,
    pub input: Redacted,
    pub json_schema: String,
    pub max_tokens: u32,
}

#[derive(Debug, Clone, Default)]
pub struct TokenCounts {
    /// The generator's context window, in tokens.
    pub window: u32,
    /// The whole window, unless `window` is only assumed.
    pub known_window: Option<u32>,
    /// The size of each prompt, in tokens.
    pub sizes: Vec<u32>,
    /// The same as [`Generation::caveat`], for a review that is answered wholly from the cache.
    pub caveat: String,
}

#[derive(Debug, Clone, Default)]
pub struct Generation {
    pub text: String,
    /// What a reader of the review should know about the model, such as that it is only a demo. It may be empty.
    pub caveat: String,
}

/// What the refiner made of some code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Revision {
    Code(String),
    /// The refiner ran, but its answer is of no use for this reason.
    Unusable(String),
}
