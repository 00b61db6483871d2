//! A request to a generator.

/// A conversation of two messages, and the limits on its answer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Prompt {
    /// The system message.
    pub instructions: String,
    /// The user message.
    pub input: String,
    /// The format that the answer should have.
    pub shape: ResponseFormat,
    /// The most tokens that the answer may have.
    pub max_tokens: u32,
    /// The partition of a built-in model's caches that the request may use, such as a repository's name. Work is
    /// reused only within one scope, so that a request's speed tells nothing of another scope's texts.
    pub cache_scope: String,
}

/// The format that an answer should have. The built-in decoder enforces it; a server may not.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum ResponseFormat {
    /// Any text.
    #[default]
    Text,
    /// JSON that fits this schema.
    Json(serde_json::Value),
    /// One code block between two copies of this fence.
    Fenced(String),
}

impl ResponseFormat {
    /// Returns the start of the answer, which the built-in decoder writes for the model. An answer that starts inside
    /// its code block cannot be prose.
    pub(crate) fn answer_prefix(&self) -> &str {
        if let Self::Fenced(fence) = self { fence } else { "" }
    }
}
