//! Tests conversations with tools, on a built-in model and on a server.

use precedent_models::{Conversation, Message, ResponseFormat, Tool};
use serde_json::{Value, json};

use crate::mock_server::{completion, refusal, reply, server};
use crate::models;

fn conversation() -> Conversation {
    let parameters =
        json!({"type": "object", "properties": {"path": {"enum": ["main.go", "go.mod"]}}, "required": ["path"]});
    Conversation {
        messages: vec![Message::System("You review code.".into()), Message::User("Is main.go empty?".into())],
        tools: vec![Tool { name: "read_file".into(), description: "Reads a file.".into(), parameters }],
        requires_tool_call: true,
        max_tokens: 60,
        ..Conversation::default()
    }
}

/// Makes the next turn the last, after the result of `call_id`.
fn ask_for_verdict(conversation: &mut Conversation, call_id: &str) {
    conversation.messages.push(Message::Tool { call_id: call_id.into(), content: "package main".into() });
    conversation.requires_tool_call = false;
    let properties = json!({"is_empty": {"type": "boolean"}});
    let schema =
        json!({"type": "object", "properties": properties, "required": ["is_empty"], "additionalProperties": false});
    conversation.format = ResponseFormat::Json(schema);
}

#[tokio::test]
async fn a_built_in_models_call_fits_its_tool_and_the_next_turn_reads_only_what_is_new() {
    let generator = models(&[]).generator().unwrap();
    let mut conversation = conversation();
    let (answer, first) = generator.chat(conversation.clone()).await.unwrap();
    let call = answer.tool_calls[0].clone();
    let arguments: Value = serde_json::from_str(&call.arguments).unwrap();
    assert_eq!(call.name, "read_file");
    assert!(arguments["path"] == "main.go" || arguments["path"] == "go.mod", "{arguments}");

    conversation.messages.push(Message::Assistant(answer));
    ask_for_verdict(&mut conversation, &call.id);
    let (verdict, second) = generator.chat(conversation).await.unwrap();
    assert!(serde_json::from_str::<Value>(&verdict.text).unwrap()["is_empty"].is_boolean());
    // The schema forces the call's last five tokens, so the first turn had no need to read them.
    assert!(second.cached_tokens + 5 >= first.input_tokens + first.output_tokens, "{first:?} {second:?}");
}

#[tokio::test]
async fn a_server_gets_tools_or_a_schema_but_never_both() {
    let (mut models, requests) = server(|_, earlier| match earlier {
        0 => reply(
            &json!({"tool_calls": [{"function": {"name": "read_file", "arguments": {"path": "main.go"}}}]}),
            "tool_calls",
            7,
        ),
        _ => completion("{}"),
    })
    .await;
    let generator = models.generator().unwrap();
    let mut conversation = conversation();
    let (answer, usage) = generator.chat(conversation.clone()).await.unwrap();
    assert_eq!((answer.tool_calls[0].arguments.as_str(), usage.cached_tokens), (r#"{"path":"main.go"}"#, 5));

    let call_id = answer.tool_calls[0].id.clone();
    conversation.messages.push(Message::Assistant(answer));
    ask_for_verdict(&mut conversation, &call_id);
    generator.chat(conversation).await.unwrap();
    let requests = requests.lock();
    let sent = |field| Vec::from_iter(requests.iter().map(|request| request.get(field).is_some()));
    assert_eq!((sent("tools"), sent("response_format")), (vec![true, false], vec![false, true]));
    assert_eq!(requests[1]["messages"][2]["tool_calls"][0]["id"], requests[1]["messages"][3]["tool_call_id"]);
}

#[tokio::test]
async fn tools_are_never_dropped_to_please_a_server() {
    let (mut models, requests) =
        server(|body, _| if body.get("tools").is_some() { refusal("No.", None) } else { completion("a") }).await;
    models.generator().unwrap().chat(conversation()).await.unwrap_err();
    assert!(requests.lock().iter().all(|request| request.get("tools").is_some()));
}
