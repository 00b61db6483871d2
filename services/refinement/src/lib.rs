//! The refinement service, which rewrites code to address review comments.
//!
//! Each comment gets a revision of its own, and one that fails does not spoil the others. The call as a whole fails
//! only if all of them fail for a cause that lies neither in the comment nor in its answer.

use std::sync::Arc;

use futures::future::join_all;
use precedent_models::{CodeSnippet, Model, Refiner, Usage, with_timeout};
use precedent_platform::grpc::{Service, request_timeout};
use precedent_proto::check_range;
use precedent_proto::v1::refinement_service_server::{RefinementService, RefinementServiceServer, SERVICE_NAME};
use precedent_proto::v1::revision::Outcome;
use precedent_proto::v1::{ReviseRequest, ReviseResponse, Revision, Work};
use tonic::service::Routes;
use tonic::{Request, Response, Status};

/// The most comments in one request.
const MAX_COMMENTS: usize = 32;
/// The most bytes in the code, and in each comment.
const MAX_TEXT_BYTES: usize = 64 << 10;

/// Builds the refinement role, which is ready once `refiner` has loaded its model.
pub fn service(refiner: Refiner) -> Service {
    let server = RefinementServiceServer::new(RefinementApi { refiner: refiner.clone() });
    let start = |refiner: Arc<Refiner>| async move { refiner.load().await };
    let check = |refiner: Arc<Refiner>| async move { refiner.check().await };
    Service::new(SERVICE_NAME, Routes::new(server), Arc::new(refiner), start, check)
}

struct RefinementApi {
    refiner: Refiner,
}

impl RefinementApi {
    /// Reports what a call cost, with the key under which the model's answers may be cached.
    async fn usage_report(&self, usage: Usage) -> Result<Work, Status> {
        let work = Work::new(self.refiner.name(), usage.input_tokens, usage.output_tokens, usage.compute);
        Ok(Work { model_key: self.refiner.key().await?, cached_tokens: usage.cached_tokens, ..work })
    }
}

#[tonic::async_trait]
impl RefinementService for RefinementApi {
    async fn revise(&self, request: Request<ReviseRequest>) -> Result<Response<ReviseResponse>, Status> {
        let timeout = request_timeout(&request);
        let request = request.into_inner();
        validate(&request)?;

        let code = CodeSnippet { path: &request.path, text: &request.code, cache_scope: &request.cache_scope };
        let revising = join_all(request.comments.iter().map(|comment| self.refiner.revise(code, comment)));
        let results = with_timeout(timeout, revising).await;
        if let Some(Err(first_error)) = results.first()
            && results.iter().all(|result| result.as_ref().is_err_and(|error| !error.concerns_one_answer()))
        {
            return Err(first_error.clone().into());
        }

        let mut total_usage = Usage::default();
        let mut revisions = Vec::new();
        for result in results {
            let outcome = match result {
                Ok((revised_code, usage)) => {
                    total_usage += usage;
                    Outcome::Code(revised_code)
                }
                Err(error) => Outcome::Error(error.to_string()),
            };
            revisions.push(Revision { outcome: Some(outcome) });
        }
        Ok(Response::new(ReviseResponse { revisions, work: Some(self.usage_report(total_usage).await?) }))
    }
}

fn validate(ReviseRequest { code, comments, .. }: &ReviseRequest) -> Result<(), Status> {
    check_range("the number of comments", comments.len(), 0..=MAX_COMMENTS)?;
    // A request without comments only asks which model this is, and needs no code.
    let min_code_bytes = if comments.is_empty() { 0 } else { 1 };
    check_range("the size of code", code.len(), min_code_bytes..=MAX_TEXT_BYTES)?;
    for comment in comments {
        check_range("the size of a comment", comment.len(), 1..=MAX_TEXT_BYTES)?;
    }
    Ok(())
}
