//! Checks requests, and turns them into what a model takes.

use std::collections::HashSet;

use precedent_models::{Answer, Conversation, Message, Prompt, ResponseFormat, Tool, ToolCall};
use precedent_proto::check_range;
use precedent_proto::v1::chat_message::Kind;
use precedent_proto::v1::{self, ChatRequest, GenerateRequest};
use prost::Message as _;
use serde_json::{Value, json};
use tonic::Status;

/// The most bytes in a prompt's instructions and input together.
const MAX_PROMPT_BYTES: usize = 1 << 20;
const MAX_CONVERSATION_BYTES: usize = 2 << 20;
const MAX_MESSAGES: usize = 1024;
const MAX_TOOLS: usize = 64;
/// The longest name that OpenAI allows a tool.
const MAX_TOOL_NAME_BYTES: usize = 64;
const MAX_ANSWER_TOKENS: usize = 1 << 15;

pub(crate) fn prompt(request: GenerateRequest) -> Result<Prompt, Status> {
    let GenerateRequest { instructions, input, json_schema, max_tokens, cache_scope } = request;
    check_range("the size of instructions and input", instructions.len() + input.len(), 1..=MAX_PROMPT_BYTES)?;
    check_range("max_tokens", max_tokens as usize, 1..=MAX_ANSWER_TOKENS)?;
    Ok(Prompt { instructions, input, shape: response_format(&json_schema)?, max_tokens, cache_scope })
}

pub(crate) fn conversation(request: ChatRequest) -> Result<Conversation, Status> {
    check_range("the size of the conversation", request.encoded_len(), 0..=MAX_CONVERSATION_BYTES)?;
    let ChatRequest { messages, tools, requires_tool_call, json_schema, max_tokens, cache_scope } = request;
    check_range("the number of messages", messages.len(), 1..=MAX_MESSAGES)?;
    check_range("the number of tools", tools.len(), 0..=MAX_TOOLS)?;
    check_range("max_tokens", max_tokens as usize, 1..=MAX_ANSWER_TOKENS)?;
    if requires_tool_call && (tools.is_empty() || !json_schema.is_empty()) {
        return Err(Status::invalid_argument("requires_tool_call needs tools, and no json_schema"));
    }

    let tools: Vec<_> = tools.into_iter().map(tool).collect::<Result<_, _>>()?;
    let names: HashSet<_> = tools.iter().map(|tool| &tool.name).collect();
    if names.len() < tools.len() {
        return Err(Status::invalid_argument("two tools have the same name"));
    }
    let messages: Vec<_> = messages.into_iter().map(message).collect::<Result<_, _>>()?;
    check_order(&messages).map_err(Status::invalid_argument)?;
    let format = response_format(&json_schema)?;
    Ok(Conversation { messages, tools, requires_tool_call, format, max_tokens, cache_scope })
}

fn response_format(json_schema: &str) -> Result<ResponseFormat, Status> {
    if json_schema.is_empty() {
        return Ok(ResponseFormat::Text);
    }
    let not_json = |error| Status::invalid_argument(format!("json_schema is not JSON: {error}"));
    serde_json::from_str(json_schema).map(ResponseFormat::Json).map_err(not_json)
}

fn tool(v1::Tool { name, description, parameters_schema }: v1::Tool) -> Result<Tool, Status> {
    check_range("the size of a tool's name", name.len(), 1..=MAX_TOOL_NAME_BYTES)?;
    if !name.chars().all(|char| char.is_ascii_alphanumeric() || char == '_' || char == '-') {
        return Err(Status::invalid_argument("a tool's name may have only letters, digits, underscores and hyphens"));
    }
    let parameters = match parameters_schema.as_str() {
        "" => json!({"type": "object", "properties": {}}),
        schema => serde_json::from_str::<Value>(schema).unwrap_or_default(),
    };
    if parameters["type"] != "object" {
        let message = format!("the parameters_schema of {name} must be a JSON Schema whose type is object");
        return Err(Status::invalid_argument(message));
    }
    Ok(Tool { name, description, parameters })
}

fn message(message: v1::ChatMessage) -> Result<Message, Status> {
    Ok(match message.kind.ok_or_else(|| Status::invalid_argument("a message is empty"))? {
        Kind::System(text) => Message::System(text),
        Kind::User(text) => Message::User(text),
        Kind::ToolResult(v1::ToolResult { call_id, content }) => Message::Tool { call_id, content },
        Kind::Assistant(v1::AssistantMessage { text, tool_calls }) => {
            let calls =
                tool_calls.into_iter().map(|v1::ToolCall { id, name, arguments }| ToolCall { id, name, arguments });
            Message::Assistant(Answer { text, tool_calls: calls.collect() })
        }
    })
}

/// Refuses the orders of messages that servers and chat templates do, each in words of its own.
fn check_order(messages: &[Message]) -> Result<(), &'static str> {
    const UNANSWERED: &str = "each call of a tool must be followed by its result";
    let mut open_calls = HashSet::new();
    for (index, message) in messages.iter().enumerate() {
        match message {
            Message::Tool { call_id, .. } => {
                if !open_calls.remove(call_id) {
                    return Err("a tool's result answers no call of the model's last turn");
                }
            }
            _ if !open_calls.is_empty() => return Err(UNANSWERED),
            Message::System(_) if index > 0 => return Err("only the first message may be a system message"),
            Message::Assistant(answer) => open_calls.extend(answer.tool_calls.iter().map(|call| &call.id)),
            Message::System(_) | Message::User(_) => {}
        }
    }
    match messages.last() {
        _ if !open_calls.is_empty() => Err(UNANSWERED),
        Some(Message::User(_) | Message::Tool { .. }) => Ok(()),
        _ => Err("the last message must be a user's, or a tool's result"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Makes a request from one letter for each message: system, user, a call, or its result.
    fn request(letters: &str) -> ChatRequest {
        let call = v1::ToolCall { id: "1".into(), name: "read".into(), arguments: "{}".into() };
        let kind = |letter| match letter {
            's' => Kind::System("Review.".into()),
            'u' => Kind::User("Go.".into()),
            'c' => Kind::Assistant(v1::AssistantMessage { text: String::new(), tool_calls: vec![call.clone()] }),
            _ => Kind::ToolResult(v1::ToolResult { call_id: "1".into(), content: "x".into() }),
        };
        let messages = letters.chars().map(|letter| v1::ChatMessage { kind: Some(kind(letter)) }).collect();
        let tools = vec![v1::Tool { name: "read".into(), ..v1::Tool::default() }];
        ChatRequest { messages, tools, max_tokens: 9, ..ChatRequest::default() }
    }

    fn refusal(request: ChatRequest) -> String {
        conversation(request).unwrap_err().message().to_owned()
    }

    #[test]
    fn messages_must_be_in_an_order_that_every_server_takes() {
        for letters in ["u", "su", "sucr", "sucrcru"] {
            assert_eq!(conversation(request(letters)).unwrap().messages.len(), letters.len());
        }
        for (letters, cause) in [
            ("", "number of messages"),
            ("s", "last message"),
            ("us", "only the first"),
            ("uc", "followed by its result"),
            ("ucur", "followed by its result"),
            ("ur", "answers no call"),
            ("ucrr", "answers no call"),
        ] {
            assert!(refusal(request(letters)).contains(cause), "{letters}");
        }
    }

    #[test]
    fn a_tool_that_no_server_would_take_is_refused() {
        let tool = |name: &str, schema: &str| v1::Tool {
            name: name.into(),
            parameters_schema: schema.into(),
            ..v1::Tool::default()
        };
        for (tools, cause) in [
            (vec![tool("read file", "")], "only letters"),
            (vec![tool("read", "{")], "whose type is object"),
            (vec![tool("read", ""); 2], "same name"),
            (Vec::new(), "needs tools"),
        ] {
            assert!(
                refusal(ChatRequest { tools, requires_tool_call: true, ..request("u") }).contains(cause),
                "{cause}"
            );
        }
    }
}
