//! The engine's conversations as the generation service takes them.

use precedent_engine::{CallScope, Conversation, Message, ToolCall, Turn};
use precedent_proto::v1;
use precedent_proto::v1::chat_message::Kind;

pub(super) fn chat_request(conversation: &Conversation, scope: &CallScope) -> v1::ChatRequest {
    let tools = conversation.tools.iter().map(|tool| v1::Tool {
        name: tool.name.to_owned(),
        description: tool.description.to_owned(),
        parameters_schema: tool.parameters_schema.clone(),
    });
    v1::ChatRequest {
        messages: conversation.messages.iter().cloned().map(chat_message).collect(),
        tools: tools.collect(),
        requires_tool_call: conversation.requires_tool_call,
        json_schema: conversation.json_schema.clone(),
        max_tokens: conversation.max_tokens,
        cache_scope: scope.cache_scope.clone(),
    }
}

pub(super) fn turn(v1::AssistantMessage { text, tool_calls }: v1::AssistantMessage) -> Turn {
    let calls = tool_calls.into_iter().map(|v1::ToolCall { id, name, arguments }| ToolCall { id, name, arguments });
    Turn { text, tool_calls: calls.collect() }
}

fn chat_message(message: Message) -> v1::ChatMessage {
    let kind = match message {
        Message::System(text) => Kind::System(text.into()),
        Message::User(text) => Kind::User(text.into()),
        Message::ToolResult { call_id, content } => {
            Kind::ToolResult(v1::ToolResult { call_id, content: content.into() })
        }
        Message::Assistant(Turn { text, tool_calls }) => {
            let calls =
                tool_calls.into_iter().map(|ToolCall { id, name, arguments }| v1::ToolCall { id, name, arguments });
            Kind::Assistant(v1::AssistantMessage { text, tool_calls: calls.collect() })
        }
    };
    v1::ChatMessage { kind: Some(kind) }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use precedent_analysis::Redacted;
    use precedent_engine::{Deadline, Model};
    use precedent_proto::v1::generation_service_server::{GenerationService, GenerationServiceServer};
    use precedent_settings::Settings;
    use tonic::transport::Server;
    use tonic::transport::server::TcpIncoming;
    use tonic::{Request, Response, Status};

    use super::*;
    use crate::clients::ServiceClients;
    use crate::peers::Peers;

    /// A replica that answers with its own address, and with the number of messages as the cached tokens.
    struct Replica(String);

    #[tonic::async_trait]
    impl GenerationService for Replica {
        async fn chat(&self, request: Request<v1::ChatRequest>) -> Result<Response<v1::ChatResponse>, Status> {
            let message = v1::AssistantMessage { text: self.0.clone(), tool_calls: Vec::new() };
            let work = v1::Work { cached_tokens: request.get_ref().messages.len() as u32, ..v1::Work::default() };
            Ok(Response::new(v1::ChatResponse { message: Some(message), work: Some(work), caveat: String::new() }))
        }
    }

    fn start_replica() -> String {
        let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
        let address = incoming.local_addr().unwrap().to_string();
        let service = GenerationServiceServer::new(Replica(address.clone()));
        tokio::spawn(Server::builder().serve_with_incoming(service, incoming));
        address
    }

    #[tokio::test]
    async fn conversations_are_spread_over_the_replicas_and_each_stays_on_its_own() {
        let mut settings = Settings::default();
        settings.services.generation = [start_replica(), start_replica()].join(",").parse().unwrap();
        let clients = ServiceClients::new(Peers::from_settings(&settings));
        let scope = CallScope { deadline: Deadline::from_now(Duration::from_mins(1)), cache_scope: String::new() };

        let mut replicas = Vec::new();
        for _ in 0..2 {
            let mut conversation = Conversation::default();
            for messages in [1, 3, 5] {
                conversation
                    .messages
                    .extend(Redacted::from_texts(vec!["Go on.".into()]).into_iter().map(Message::User));
                let reply = clients.chat(&scope, &mut conversation).await.unwrap();
                assert_eq!(reply.usage.cached_tokens, messages);
                replicas.push(reply.value.text);
            }
        }
        replicas.dedup();
        assert_eq!(replicas.len(), 2, "{replicas:?}");
    }
}
