//! A request to the generator, whatever it asks.

use serde_json::Value;

/// A request to the generator.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prompt {
    /// The system message.
    pub instructions: String,
    /// The user message.
    pub input: String,
    /// A JSON Schema for the answer, or an empty string for free text.
    pub json_schema: String,
    /// The most tokens that the answer may have.
    pub max_tokens: u32,
    /// The prompt's part of the cache key. It is equal for prompts that one answer serves.
    pub identity: String,
}

impl Prompt {
    /// Makes a prompt whose identity covers all of its text and its schema.
    pub fn from_parts(instructions: String, input: String, schema: &Value, max_tokens: usize) -> Self {
        let identity = format!("{instructions}\0{input}\0{schema}");
        Self { instructions, input, json_schema: schema.to_string(), max_tokens: max_tokens as u32, identity }
    }

    /// Returns the prompt for a second try. Decoding is greedy, so the same prompt would bring the same answer.
    pub fn for_retry(mut self) -> Self {
        self.input.push_str("\n\nUse only the numbers or names shown. Answer with the JSON object and nothing else.");
        self
    }
}
