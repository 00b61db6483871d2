//! The embedding service, which turns texts into vectors. It validates each request and passes it to a model.

use std::sync::Arc;

use precedent_models::{Embedder, Usage, with_timeout};
use precedent_platform::grpc::{Service, request_timeout};
use precedent_proto::v1::embedding_service_server::{EmbeddingService, EmbeddingServiceServer, SERVICE_NAME};
use precedent_proto::v1::{EmbedRequest, EmbedResponse, MatchTokensRequest, MatchTokensResponse, Vector, Work};
use precedent_proto::{MAX_MESSAGE_BYTES, check_range};
use tonic::service::Routes;
use tonic::{Request, Response, Status};

/// The most texts in one request.
const MAX_TEXTS: usize = 256;

/// Builds the embedding role, which is ready once `model` has loaded.
pub fn service(model: Arc<dyn Embedder>) -> Service {
    let api = EmbeddingApi { model: model.clone() };
    let server = EmbeddingServiceServer::new(api).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let start = |model: Arc<dyn Embedder>| async move { model.load().await };
    let check = |model: Arc<dyn Embedder>| async move { model.check().await };
    Service::new(SERVICE_NAME, Routes::new(server), model, start, check)
}

struct EmbeddingApi {
    model: Arc<dyn Embedder>,
}

impl EmbeddingApi {
    /// Reports what a call cost. An embedder writes no tokens.
    fn usage_report(&self, usage: Usage) -> Work {
        Work::new(self.model.name(), usage.input_tokens, 0, usage.compute)
    }
}

#[tonic::async_trait]
impl EmbeddingService for EmbeddingApi {
    async fn embed(&self, request: Request<EmbedRequest>) -> Result<Response<EmbedResponse>, Status> {
        let timeout = request_timeout(&request);
        let EmbedRequest { texts, cache_scope } = request.into_inner();
        check_range("the number of texts", texts.len(), 0..=MAX_TEXTS)?;
        // An empty request learns the model's name without waiting for the model.
        if texts.is_empty() {
            return Ok(Response::new(EmbedResponse {
                vectors: Vec::new(),
                work: Some(self.usage_report(Usage::default())),
            }));
        }
        let (vectors, usage) = with_timeout(timeout, self.model.embed(&cache_scope, texts)).await?;
        let vectors = vectors.into_iter().map(|values| Vector { values }).collect();
        Ok(Response::new(EmbedResponse { vectors, work: Some(self.usage_report(usage)) }))
    }

    async fn match_tokens(
        &self,
        request: Request<MatchTokensRequest>,
    ) -> Result<Response<MatchTokensResponse>, Status> {
        let MatchTokensRequest { reference, texts } = request.into_inner();
        check_range("the number of texts", texts.len(), 0..=MAX_TEXTS)?;
        let (scores, usage) = self.model.match_tokens(reference, texts).await?;
        Ok(Response::new(MatchTokensResponse { scores, work: Some(self.usage_report(usage)) }))
    }
}
