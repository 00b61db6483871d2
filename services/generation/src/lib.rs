//! The generation service, which answers prompts. It validates each request and passes it to a model.

use std::sync::Arc;

use precedent_models::{Generator, Prompt, ResponseFormat, Usage};
use precedent_platform::grpc::Service;
use precedent_proto::v1::generation_service_server::{GenerationService, GenerationServiceServer, SERVICE_NAME};
use precedent_proto::v1::{CountTokensRequest, CountTokensResponse, GenerateRequest, GenerateResponse, Work};
use precedent_proto::{MAX_MESSAGE_BYTES, check_range};
use tonic::service::Routes;
use tonic::{Request, Response, Status};

/// The most bytes in a prompt's instructions and input together.
const MAX_PROMPT_BYTES: usize = 1 << 20;
/// The most prompts in one `CountTokens` request.
const MAX_COUNTED_PROMPTS: usize = 256;
const MAX_ANSWER_TOKENS: usize = 1 << 15;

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
        Ok(Work { model_key: self.model.key().await?, ..work })
    }

    /// Returns the warning that a review should carry about this model, which is empty for most.
    fn quality_caveat(&self) -> String {
        precedent_models::quality_caveat(self.model.name()).unwrap_or_default()
    }
}

#[tonic::async_trait]
impl GenerationService for GenerationApi {
    async fn generate(&self, request: Request<GenerateRequest>) -> Result<Response<GenerateResponse>, Status> {
        let prompt = valid_prompt(request.into_inner())?;
        let (text, usage) = self.model.generate(prompt).await?;
        let work = self.usage_report(usage).await?;
        Ok(Response::new(GenerateResponse { text, work: Some(work), caveat: self.quality_caveat() }))
    }

    async fn count_tokens(
        &self,
        request: Request<CountTokensRequest>,
    ) -> Result<Response<CountTokensResponse>, Status> {
        let prompts = request.into_inner().prompts;
        check_range("the number of prompts", prompts.len(), 0..=MAX_COUNTED_PROMPTS)?;
        let prompts = prompts.into_iter().map(valid_prompt).collect::<Result<_, _>>()?;
        let (window, tokens) = self.model.count(prompts).await?;
        let work = self.usage_report(Usage::default()).await?;
        Ok(Response::new(CountTokensResponse { tokens, window, work: Some(work), caveat: self.quality_caveat() }))
    }
}

fn valid_prompt(request: GenerateRequest) -> Result<Prompt, Status> {
    let GenerateRequest { instructions, input, json_schema, max_tokens, cache_scope } = request;
    check_range("the size of instructions and input", instructions.len() + input.len(), 1..=MAX_PROMPT_BYTES)?;
    check_range("max_tokens", max_tokens as usize, 1..=MAX_ANSWER_TOKENS)?;
    let not_json = |error| Status::invalid_argument(format!("json_schema is not JSON: {error}"));
    let format = match json_schema.as_str() {
        "" => ResponseFormat::Text,
        schema => ResponseFormat::Json(serde_json::from_str(schema).map_err(not_json)?),
    };
    Ok(Prompt { instructions, input, shape: format, max_tokens, cache_scope })
}
