//! A conversation with a generator, which may offer it tools.

use serde_json::{Value, json};

use crate::prompt::{Prompt, ResponseFormat};

/// The messages so far, and what the model may answer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Conversation {
    pub messages: Vec<Message>,
    /// The conversation's tools. They should be the same in every turn, so that the model's cache serves the next.
    pub tools: Vec<Tool>,
    /// Whether the answer must be a call of a tool. A server may not enforce this.
    pub requires_tool_call: bool,
    /// The answer's format. Any other than text makes this the last turn, in which no tool can be called.
    pub format: ResponseFormat,
    /// The most tokens that the answer may have, without any reasoning.
    pub max_tokens: u32,
    /// See [`Prompt::cache_scope`].
    pub cache_scope: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Message {
    System(String),
    User(String),
    Assistant(Answer),
    /// The result of the tool call that has this id.
    Tool {
        call_id: String,
        content: String,
    },
}

/// What the model said in one turn, without its reasoning. It has some text, some calls, or both.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Answer {
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolCall {
    /// An id that is unique within the conversation.
    pub id: String,
    pub name: String,
    /// The arguments as JSON. A server may not hold them to the tool's schema, or even to JSON.
    pub arguments: String,
}

/// A function that the model may call.
#[derive(Debug, Clone, PartialEq)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// The JSON Schema of the object of arguments.
    pub parameters: Value,
}

impl Conversation {
    /// Returns the tools that the model may call in this turn. With a schema too, servers suppress one or the other.
    pub(crate) fn callable_tools(&self) -> &[Tool] {
        if self.format == ResponseFormat::Text { &self.tools } else { &[] }
    }

    /// Returns all the text that the model reads, without the template around it.
    pub(crate) fn text(&self) -> String {
        let mut parts: Vec<_> = self.callable_tools().iter().map(|tool| tool.definition().to_string()).collect();
        for message in &self.messages {
            match message {
                Message::System(text) | Message::User(text) | Message::Tool { content: text, .. } => {
                    parts.push(text.clone())
                }
                Message::Assistant(Answer { text, tool_calls }) => {
                    parts.push(text.clone());
                    parts.extend(tool_calls.iter().map(|call| format!("{} {}", call.name, call.arguments)));
                }
            }
        }
        parts.join("\n")
    }

    /// Makes the id of the call at `index` in the next answer. It has nine letters and digits, which Mistral's models need.
    pub(crate) fn new_call_id(&self, index: usize) -> String {
        format!("c{:05}{index:03}", self.messages.len())
    }
}

impl From<Prompt> for Conversation {
    fn from(Prompt { instructions, input, shape, max_tokens, cache_scope }: Prompt) -> Self {
        let messages = vec![Message::System(instructions), Message::User(input)];
        Self { messages, format: shape, max_tokens, cache_scope, ..Self::default() }
    }
}

impl Tool {
    /// Returns the tool in the form that both the OpenAI API and chat templates take.
    pub(crate) fn definition(&self) -> Value {
        let function = json!({"name": self.name, "description": self.description, "parameters": self.parameters});
        json!({"type": "function", "function": function})
    }
}

impl ToolCall {
    /// Returns the arguments if they are a JSON object, and else an empty one. A server refuses anything else in a history.
    pub(crate) fn valid_arguments(&self) -> &str {
        let is_object = serde_json::from_str::<Value>(&self.arguments).is_ok_and(|arguments| arguments.is_object());
        if is_object { &self.arguments } else { "{}" }
    }
}
