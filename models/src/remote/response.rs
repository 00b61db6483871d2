//! Reads a chat completion, in the forms that servers give it.

use std::collections::HashSet;
use std::time::Instant;

use serde_json::Value;

use crate::conversation::{Answer, Conversation, ToolCall};
use crate::prompt::ResponseFormat;
use crate::reasoning::{WithoutReasoning, strip_reasoning};
use crate::usage::Usage;

/// No model has a window this large, so a larger count of tokens is a server's mistake.
const MAX_PLAUSIBLE_TOKENS: u64 = 1 << 24;

pub(super) struct Completion {
    pub(super) answer: Answer,
    pub(super) has_reasoned: bool,
    pub(super) ending: Ending,
    pub(super) usage: Usage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Finished,
    /// The answer reached the limit on its tokens.
    CutOff,
    Filtered,
    Failed,
}

impl Completion {
    /// Returns `None` if `response` is no completion.
    pub(super) fn read(response: &Value, conversation: &Conversation, started: Instant) -> Option<Self> {
        let choice = response["choices"].get(0)?;
        let message = &choice["message"];
        let parts = message["content"].as_array().map_or(&[][..], Vec::as_slice);
        let is_text = |part: &&Value| matches!(part["type"].as_str(), Some("text" | "output_text") | None);
        let text = match message["content"].as_str() {
            Some(text) => text.to_owned(),
            None => parts.iter().filter(is_text).filter_map(|part| part["text"].as_str().or(part.as_str())).collect(),
        };
        // LiteLLM gets a schema enforced by way of a tool, and does not always turn the call back into text.
        let wants_json = matches!(conversation.format, ResponseFormat::Json(_));
        let as_call =
            message["tool_calls"][0]["function"]["arguments"].as_str().filter(|_| wants_json && text.trim().is_empty());
        let text = as_call.map_or(text, str::to_owned);
        let WithoutReasoning { answer: text, had_reasoning } = strip_reasoning(&text, &conversation.text());

        let has_thoughts = |field: &str| message[field].as_str().is_some_and(|thoughts| !thoughts.trim().is_empty());
        let has_reasoned = had_reasoning
            || has_thoughts("reasoning")
            || has_thoughts("reasoning_content")
            || parts.iter().any(|part| !is_text(&part))
            || count(&response["usage"]["completion_tokens_details"]["reasoning_tokens"]) > 0;
        let ending = match choice["finish_reason"].as_str().unwrap_or_default().to_lowercase().as_str() {
            // A model may fill the rest of its tokens with blanks.
            "length" if wants_json && serde_json::from_str::<Value>(&text).is_ok_and(|json| json.is_object()) => {
                Ending::Finished
            }
            "length" | "max_tokens" | "model_length" => Ending::CutOff,
            "content_filter" => Ending::Filtered,
            "error" => Ending::Failed,
            _ => Ending::Finished,
        };
        let answer = Answer { text, tool_calls: tool_calls(message, conversation) };
        Some(Self { answer, has_reasoned, ending, usage: usage(response, started) })
    }

    /// Stands for the answer of a model whose reasoning has used up its tokens, where the server sends an error for it.
    pub(super) fn out_of_tokens() -> Self {
        Self { answer: Answer::default(), has_reasoned: true, ending: Ending::CutOff, usage: Usage::default() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.answer.text.trim().is_empty() && self.answer.tool_calls.is_empty()
    }
}

fn tool_calls(message: &Value, conversation: &Conversation) -> Vec<ToolCall> {
    let calls = message["tool_calls"].as_array().filter(|_| !conversation.callable_tools().is_empty());
    let mut ids = HashSet::new();
    let read_call = |(index, call): (usize, &Value)| {
        let id = call["id"]
            .as_str()
            .filter(|id| !id.is_empty() && ids.insert(id.to_string()))
            .map_or_else(|| conversation.new_call_id(index), str::to_owned);
        let arguments = match &call["function"]["arguments"] {
            Value::String(json) if !json.trim().is_empty() => json.clone(),
            object @ Value::Object(_) => object.to_string(),
            _ => "{}".to_owned(),
        };
        Some(ToolCall { id, name: call["function"]["name"].as_str()?.to_owned(), arguments })
    };
    calls.into_iter().flatten().enumerate().filter_map(read_call).collect()
}

/// Reads the usage that a response reports. A count that is missing or absurd is zero.
pub(super) fn usage(response: &Value, started: Instant) -> Usage {
    let usage = &response["usage"];
    let input_tokens = count(&usage["prompt_tokens"]);
    Usage {
        input_tokens,
        cached_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]).min(input_tokens),
        output_tokens: count(&usage["completion_tokens"]),
        compute: started.elapsed(),
    }
}

fn count(value: &Value) -> u32 {
    value.as_u64().filter(|&count| count <= MAX_PLAUSIBLE_TOKENS).unwrap_or(0) as u32
}
