//! The generation service: a prompt in, an answer out.

use std::sync::Arc;

use precedent_models::{Generator, Prompt, Shape, Usage};
use precedent_platform::grpc::Service;
use precedent_proto::v1::generation_service_server::{GenerationService, GenerationServiceServer, SERVICE_NAME};
use precedent_proto::v1::{CountTokensRequest, CountTokensResponse, GenerateRequest, GenerateResponse, Work};
use precedent_proto::{MAX_MESSAGE_BYTES, check_range};
use tonic::service::Routes;
use tonic::{Request, Response, Status};

const MAX_PROMPT_BYTES: usize = 1 << 20;
const MAX_COUNTED_PROMPTS: usize = 256;
const MAX_ANSWER_TOKENS: usize = 1 << 15;

pub fn service(model: Arc<dyn Generator>) -> Service {
    let routes =
        Routes::new(GenerationServiceServer::new(Api(model.clone())).max_decoding_message_size(MAX_MESSAGE_BYTES));
    Service::new(SERVICE_NAME, routes, model, |it| async move { it.load().await }, |it| async move { it.check().await })
}

struct Api(Arc<dyn Generator>);

impl Api {
    async fn work(&self, usage: Usage) -> Result<Work, Status> {
        let work = Work::new(self.0.name(), usage.input_tokens, usage.output_tokens, usage.compute);
        Ok(Work { model_key: self.0.key().await?, ..work })
    }

    fn caveat(&self) -> String {
        precedent_models::caveat(self.0.name()).unwrap_or_default()
    }
}

#[tonic::async_trait]
impl GenerationService for Api {
    async fn generate(&self, request: Request<GenerateRequest>) -> Result<Response<GenerateResponse>, Status> {
        let (text, usage) = self.0.generate(prompt(request.into_inner())?).await?;
        Ok(Response::new(GenerateResponse { text, work: Some(self.work(usage).await?), caveat: self.caveat() }))
    }

    async fn count_tokens(
        &self,
        request: Request<CountTokensRequest>,
    ) -> Result<Response<CountTokensResponse>, Status> {
        let prompts = request.into_inner().prompts;
        check_range("the number of prompts", prompts.len(), 0..=MAX_COUNTED_PROMPTS)?;
        let (window, tokens) = self.0.count(prompts.into_iter().map(prompt).collect::<Result<_, _>>()?).await?;
        Ok(Response::new(CountTokensResponse {
            tokens,
            window,
            work: Some(self.work(Usage::default()).await?),
            caveat: self.caveat(),
        }))
    }
}

fn prompt(request: GenerateRequest) -> Result<Prompt, Status> {
    let GenerateRequest { instructions, input, json_schema, max_tokens, cache_scope } = request;
    check_range("the size of instructions and input", instructions.len() + input.len(), 1..=MAX_PROMPT_BYTES)?;
    check_range("max_tokens", max_tokens as usize, 1..=MAX_ANSWER_TOKENS)?;
    let not_json = |error| Status::invalid_argument(format!("json_schema is not JSON: {error}"));
    let shape = match json_schema.as_str() {
        "" => Shape::Text,
        schema => Shape::Json(serde_json::from_str(schema).map_err(not_json)?),
    };
    Ok(Prompt { instructions, input, shape, max_tokens, cache_scope })
}
