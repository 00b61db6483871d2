//! The embedding service: texts in, vectors out.

use std::sync::Arc;

use precedent_models::{Embedder, Usage};
use precedent_platform::grpc::Service;
use precedent_proto::v1::embedding_service_server::{EmbeddingService, EmbeddingServiceServer, SERVICE_NAME};
use precedent_proto::v1::{EmbedRequest, EmbedResponse, MatchTokensRequest, MatchTokensResponse, Vector, Work};
use precedent_proto::{MAX_MESSAGE_BYTES, check_range};
use tonic::service::Routes;
use tonic::{Request, Response, Status};

const MAX_TEXTS: usize = 256;

pub fn service(model: Arc<dyn Embedder>) -> Service {
    let server = EmbeddingServiceServer::new(Api(model.clone())).max_decoding_message_size(MAX_MESSAGE_BYTES);
    Service::new(
        SERVICE_NAME,
        Routes::new(server),
        model,
        |it| async move { it.load().await },
        |it| async move { it.check().await },
    )
}

struct Api(Arc<dyn Embedder>);

#[tonic::async_trait]
impl EmbeddingService for Api {
    async fn match_tokens(
        &self,
        request: Request<MatchTokensRequest>,
    ) -> Result<Response<MatchTokensResponse>, Status> {
        let MatchTokensRequest { reference, texts } = request.into_inner();
        check_range("the number of texts", texts.len(), 0..=MAX_TEXTS)?;
        let (scores, usage) = self.0.match_tokens(reference, texts).await?;
        let work = Work::new(self.0.name(), usage.input_tokens, 0, usage.compute);
        Ok(Response::new(MatchTokensResponse { scores, work: Some(work) }))
    }

    async fn embed(&self, request: Request<EmbedRequest>) -> Result<Response<EmbedResponse>, Status> {
        let EmbedRequest { texts, cache_scope } = request.into_inner();
        check_range("the number of texts", texts.len(), 0..=MAX_TEXTS)?;
        let (vectors, usage) =
            if texts.is_empty() { (Vec::new(), Usage::default()) } else { self.0.embed(&cache_scope, texts).await? };
        Ok(Response::new(EmbedResponse {
            vectors: vectors.into_iter().map(|values| Vector { values }).collect(),
            work: Some(Work::new(self.0.name(), usage.input_tokens, 0, usage.compute)),
        }))
    }
}
