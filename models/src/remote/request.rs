//! The body of a request for a chat completion.

use precedent_settings::{JsonObject, Reasoning};
use serde_json::{Map, Value, json};

use super::dialect::{Concession, Dialect};
use super::discovery::ServerKind;
use crate::cache_key::scope_digest;
use crate::conversation::{Answer, Conversation, Message};
use crate::prompt::ResponseFormat;

/// The keywords that are taken out of a schema. With a bound on its length, xgrammar lets no string hold a quotation
/// mark or a backslash. Neither it nor OpenAI takes `uniqueItems`. The readers of answers enforce all three.
const UNSENT_KEYWORDS: [&str; 3] = ["minLength", "maxLength", "uniqueItems"];

/// All that decides a request's body, besides the dialect.
#[derive(Clone, Copy)]
pub(super) struct ChatRequest<'a> {
    pub(super) model: &'a str,
    pub(super) conversation: &'a Conversation,
    /// The most tokens of the reasoning and the answer together.
    pub(super) max_tokens: u32,
    pub(super) reasoning: Reasoning,
    pub(super) server: ServerKind,
    pub(super) extra_body: Option<&'a JsonObject>,
}

impl ChatRequest<'_> {
    pub(super) fn body(&self, dialect: &Dialect) -> Value {
        let Conversation { format, cache_scope, requires_tool_call, .. } = self.conversation;
        let mut body = json!({"model": self.model, "messages": self.messages(dialect)});
        let limit_field =
            if dialect.has(Concession::MaxCompletionTokens) { "max_completion_tokens" } else { "max_tokens" };
        body[limit_field] = self.max_tokens.into();
        // Greedy decoding makes a model that reasons go round in circles.
        if !dialect.has(Concession::NoTemperature) && matches!(self.reasoning, Reasoning::Off) {
            body["temperature"] = 0.into();
        }

        let tools = self.conversation.callable_tools();
        if !tools.is_empty() {
            body["tools"] = tools.iter().map(|tool| self.as_sent(tool.definition())).collect();
            if *requires_tool_call && !dialect.has(Concession::NoToolChoice) {
                body["tool_choice"] = "required".into();
            }
        }
        if let ResponseFormat::Json(schema) = format
            && !dialect.has(Concession::NoResponseFormat)
        {
            body["response_format"] = response_format(&self.as_sent(schema.clone()), dialect);
        }
        if self.server == ServerKind::Vllm && !cache_scope.is_empty() && !dialect.has(Concession::NoCacheSalt) {
            body["cache_salt"] = scope_digest(cache_scope).into();
        }
        self.add_reasoning_hints(&mut body, dialect);
        if let (Some(extra), Some(fields)) = (self.extra_body, body.as_object_mut()) {
            merge(fields, &extra.0);
        }
        body
    }

    /// The grammars of llama.cpp and Ollama bound a string properly, which keeps a small model from running on.
    fn as_sent(&self, schema: Value) -> Value {
        if matches!(self.server, ServerKind::LlamaCpp | ServerKind::Ollama) {
            schema
        } else {
            without_unsent_keywords(schema)
        }
    }

    /// No one field sets the reasoning on every server, so both are sent.
    fn add_reasoning_hints(&self, body: &mut Value, dialect: &Dialect) {
        let effort = match self.reasoning {
            Reasoning::Default => return,
            Reasoning::Off if dialect.has(Concession::LowEffort) => "low".to_owned(),
            Reasoning::Off => "none".to_owned(),
            level => level.to_string(),
        };
        if !dialect.has(Concession::NoTemplateKwargs) {
            body["chat_template_kwargs"] = json!({"enable_thinking": self.reasoning != Reasoning::Off});
        }
        if !dialect.has(Concession::NoEffort) {
            body["reasoning_effort"] = effort.into();
        }
    }

    fn messages(&self, dialect: &Dialect) -> Vec<Value> {
        match &self.conversation.messages[..] {
            [Message::System(instructions), Message::User(input), rest @ ..]
                if dialect.has(Concession::NoSystemRole) =>
            {
                [&Message::User(format!("{instructions}\n\n{input}"))].into_iter().chain(rest).map(message).collect()
            }
            messages => messages.iter().map(message).collect(),
        }
    }
}

fn message(message: &Message) -> Value {
    match message {
        Message::System(text) => json!({"role": "system", "content": text}),
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Tool { call_id, content } => json!({"role": "tool", "tool_call_id": call_id, "content": content}),
        Message::Assistant(Answer { text, tool_calls }) => {
            let mut message = json!({"role": "assistant", "content": text});
            if !tool_calls.is_empty() {
                let calls = tool_calls.iter().map(|call| {
                    let function = json!({"name": call.name, "arguments": call.valid_arguments()});
                    json!({"id": call.id, "type": "function", "function": function})
                });
                message["tool_calls"] = calls.collect();
            }
            message
        }
    }
}

fn response_format(schema: &Value, dialect: &Dialect) -> Value {
    if dialect.has(Concession::JsonObject) {
        return json!({"type": "json_object"});
    }
    let mut json_schema = json!({"name": "answer", "schema": schema});
    if !dialect.has(Concession::NoStrictSchema) {
        json_schema["strict"] = true.into();
    }
    json!({"type": "json_schema", "json_schema": json_schema})
}

/// Takes the [`UNSENT_KEYWORDS`] out of a schema. A property that has such a name stays, since its value is a schema.
fn without_unsent_keywords(schema: Value) -> Value {
    match schema {
        Value::Object(fields) => {
            let sent =
                fields.into_iter().filter(|(key, value)| value.is_object() || !UNSENT_KEYWORDS.contains(&key.as_str()));
            Value::Object(sent.map(|(key, value)| (key, without_unsent_keywords(value))).collect())
        }
        Value::Array(items) => items.into_iter().map(without_unsent_keywords).collect(),
        other => other,
    }
}

/// Merges `patch` into `target` as RFC 7386 says: objects are merged, and null removes a field.
fn merge(target: &mut Map<String, Value>, patch: &Map<String, Value>) {
    for (key, value) in patch {
        match (target.get_mut(key), value) {
            (_, Value::Null) => drop(target.shift_remove(key)),
            (Some(Value::Object(inner)), Value::Object(inner_patch)) => merge(inner, inner_patch),
            _ => drop(target.insert(key.clone(), value.clone())),
        }
    }
}
