//! The generation service, which answers prompts and conversations. It validates each request and passes it to a model.

mod validate;

use std::sync::Arc;

use precedent_models::{Answer, Generator, ToolCall, Usage, with_timeout};
use precedent_platform::grpc::{Service, request_timeout};
use precedent_proto::v1::generation_service_server::{GenerationService, GenerationServiceServer, SERVICE_NAME};
use precedent_proto::v1::{
    self, ChatRequest, ChatResponse, CountTokensRequest, CountTokensResponse, GenerateRequest, GenerateResponse, Work,
};
use precedent_proto::{MAX_MESSAGE_BYTES, check_range};
use tonic::service::Routes;
use tonic::{Request, Response, Status};

/// The most prompts in one `CountTokens` request.
const MAX_COUNTED_PROMPTS: usize = 256;

/// Builds the generation role, which is ready once `model` has loaded.
pub fn service(model: Arc<dyn Generator>) -> Service {
    let api = GenerationApi { model: model.clone() };
    let server = GenerationServiceServer::new(api).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let start = |model: Arc<dyn Generator>| async move { model.load().await };
    let check = |model: Arc<dyn Generator>| async move { model.check().await };
    Service::new(SERVICE_NAME, Routes::new(server), model, start, check)
}

struct GenerationApi {
    model: Arc<dyn Generator>,
}

impl GenerationApi {
    /// Reports what a call cost, with the key under which the model's answers may be cached.
    async fn usage_report(&self, usage: Usage) -> Result<Work, Status> {
        let work = Work::new(self.model.name(), usage.input_tokens, usage.output_tokens, usage.compute);
        Ok(Work { model_key: self.model.key().await?, cached_tokens: usage.cached_tokens, ..work })
    }

    /// Returns the warning that a review should carry about this model, which is empty for most.
    fn quality_caveat(&self) -> String {
        precedent_models::quality_caveat(self.model.name()).unwrap_or_default()
    }
}

#[tonic::async_trait]
impl GenerationService for GenerationApi {
    async fn generate(&self, request: Request<GenerateRequest>) -> Result<Response<GenerateResponse>, Status> {
        let timeout = request_timeout(&request);
        let prompt = validate::prompt(request.into_inner())?;
        let (text, usage) = with_timeout(timeout, self.model.generate(prompt)).await?;
        let work = self.usage_report(usage).await?;
        Ok(Response::new(GenerateResponse { text, work: Some(work), caveat: self.quality_caveat() }))
    }

    async fn chat(&self, request: Request<ChatRequest>) -> Result<Response<ChatResponse>, Status> {
        let timeout = request_timeout(&request);
        let conversation = validate::conversation(request.into_inner())?;
        let (Answer { text, tool_calls }, usage) = with_timeout(timeout, self.model.chat(conversation)).await?;
        let calls = tool_calls.into_iter().map(|ToolCall { id, name, arguments }| v1::ToolCall { id, name, arguments });
        let message = v1::AssistantMessage { text, tool_calls: calls.collect() };
        let work = self.usage_report(usage).await?;
        Ok(Response::new(ChatResponse { message: Some(message), work: Some(work), caveat: self.quality_caveat() }))
    }

    async fn count_tokens(
        &self,
        request: Request<CountTokensRequest>,
    ) -> Result<Response<CountTokensResponse>, Status> {
        let timeout = request_timeout(&request);
        let prompts = request.into_inner().prompts;
        check_range("the number of prompts", prompts.len(), 0..=MAX_COUNTED_PROMPTS)?;
        let prompts = prompts.into_iter().map(validate::prompt).collect::<Result<_, _>>()?;
        let (window, tokens) = with_timeout(timeout, self.model.count(prompts)).await?;
        let known_window = self.model.known_window().await?.unwrap_or(0);
        let work = self.usage_report(Usage::default()).await?;
        Ok(Response::new(CountTokensResponse {
            tokens,
            window,
            known_window,
            work: Some(work),
            caveat: self.quality_caveat(),
        }))
    }
}
