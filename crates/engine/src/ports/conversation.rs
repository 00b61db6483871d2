//! A conversation in which the generator may call tools.

use precedent_analysis::Redacted;
pub use precedent_prompt::ToolDefinition as Tool;
use serde::{Deserialize, Serialize};

/// The messages so far, and what the generator may answer. `ChatRequest` in `generation.proto` documents each field.
#[derive(Debug, Clone, Default)]
pub struct Conversation {
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    pub requires_tool_call: bool,
    pub json_schema: String,
    pub max_tokens: u32,
    /// The replica that took the last turn, and so has the conversation in its cache. Only the port sets and reads it.
    pub replica: Option<String>,
}

#[derive(Debug, Clone)]
pub enum Message {
    System(Redacted),
    User(Redacted),
    Assistant(Turn),
    ToolResult { call_id: String, content: Redacted },
}

/// What the generator said in one turn. The answer cache keeps it as JSON, under these names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The arguments as JSON, which may be malformed.
    pub arguments: String,
}
