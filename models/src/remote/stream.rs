//! Joins a streamed completion into a whole one. Some gateways stream whether or not they are asked to.

use serde_json::{Value, json};

/// The most calls that are read from one turn.
const MAX_TOOL_CALLS: usize = 64;

/// Returns `None` if `text` has no server-sent events. A stream without an end counts as aborted.
pub(super) fn join_events(text: &str) -> Option<Value> {
    let events: Vec<_> = text.lines().filter_map(|line| Some(line.strip_prefix("data:")?.trim())).collect();
    let mut finish_reason = Value::from(if *events.last()? == "[DONE]" { "stop" } else { "abort" });
    let mut message = json!({});
    let mut calls = Vec::new();
    let mut usage = Value::Null;
    for chunk in events.iter().filter_map(|event| serde_json::from_str::<Value>(event).ok()) {
        if !chunk["error"].is_null() {
            return Some(chunk);
        }
        let choice = &chunk["choices"][0];
        for field in ["content", "reasoning", "reasoning_content"] {
            append(&mut message[field], &choice["delta"][field]);
        }
        for part in choice["delta"]["tool_calls"].as_array().into_iter().flatten() {
            let index = (part["index"].as_u64().unwrap_or(0) as usize).min(MAX_TOOL_CALLS - 1);
            calls.resize(calls.len().max(index + 1), json!({"function": {}}));
            append(&mut calls[index]["id"], &part["id"]);
            for field in ["name", "arguments"] {
                append(&mut calls[index]["function"][field], &part["function"][field]);
            }
        }
        if choice["finish_reason"].is_string() {
            finish_reason = choice["finish_reason"].clone();
        }
        if chunk["usage"].is_object() {
            usage = chunk["usage"].clone();
        }
    }
    message["tool_calls"] = calls.into();
    Some(json!({"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}))
}

fn append(text: &mut Value, more: &Value) {
    match (text, more) {
        (Value::String(text), Value::String(more)) => text.push_str(more),
        (text, Value::String(_)) => text.clone_from(more),
        _ => {}
    }
}
