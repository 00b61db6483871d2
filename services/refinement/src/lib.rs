//! The refinement service: code and comments in, revised code out.

use std::sync::Arc;

use precedent_models::{Code, Model, Refiner, Usage};
use precedent_platform::grpc::Service;
use precedent_proto::check_range;
use precedent_proto::v1::refinement_service_server::{RefinementService, RefinementServiceServer, SERVICE_NAME};
use precedent_proto::v1::revision::Outcome;
use precedent_proto::v1::{ReviseRequest, ReviseResponse, Revision, Work};
use tonic::service::Routes;
use tonic::{Request, Response, Status};

const MAX_COMMENTS: usize = 32;
const MAX_TEXT_BYTES: usize = 64 << 10;

pub fn service(refiner: Refiner) -> Service {
    let routes = Routes::new(RefinementServiceServer::new(Api(refiner.clone())));
    Service::new(
        SERVICE_NAME,
        routes,
        Arc::new(refiner),
        |it| async move { it.load().await },
        |it| async move { it.check().await },
    )
}

struct Api(Refiner);

#[tonic::async_trait]
impl RefinementService for Api {
    async fn revise(&self, request: Request<ReviseRequest>) -> Result<Response<ReviseResponse>, Status> {
        let ReviseRequest { path, code, comments, cache_scope } = request.into_inner();
        check_range("the number of comments", comments.len(), 0..=MAX_COMMENTS)?;
        check_range("the size of code", code.len(), comments.len().min(1)..=MAX_TEXT_BYTES)?;
        comments
            .iter()
            .try_for_each(|comment| check_range("the size of a comment", comment.len(), 1..=MAX_TEXT_BYTES))?;

        let code = Code { path: &path, text: &code, cache_scope: &cache_scope };
        let results = futures::future::join_all(comments.iter().map(|it| self.0.revise(code, it))).await;
        if let Some(Err(error)) = results.first()
            && results.iter().all(|result| result.as_ref().is_err_and(|error| error.is_outage()))
        {
            return Err(error.clone().into());
        }
        let mut total = Usage::default();
        let revisions = results.into_iter().map(|result| {
            let outcome = match result {
                Ok((code, usage)) => {
                    total += usage;
                    Outcome::Code(code)
                }
                Err(error) => Outcome::Error(error.to_string()),
            };
            Revision { outcome: Some(outcome) }
        });
        let revisions = revisions.collect();
        let work = Work::new(self.0.name(), total.input_tokens, total.output_tokens, total.compute);
        Ok(Response::new(ReviseResponse { revisions, work: Some(Work { model_key: self.0.key().await?, ..work }) }))
    }
}
