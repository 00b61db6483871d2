//! The table of RPCs: the permission that each needs, the limits that it is under, and the handler that serves it.

use std::sync::Arc;

use precedent_proto::v1;
use precedent_proto::v1::gateway_service_server::GatewayService;
use precedent_wire::encode;
use tonic::{Request, Response, Status};

use super::stack::{Limits, Stack};
use super::{edits, history, jobs, reviews, texts};
use crate::access::Permission;
use crate::status;

type Answer<T> = Result<Response<T>, Status>;

/// The gateway's gRPC service. It holds nothing but the stack, so each RPC has to go through that.
pub(crate) struct Api {
    stack: Arc<Stack>,
}

impl Api {
    pub(crate) fn new(stack: Arc<Stack>) -> Self {
        Self { stack }
    }
}

#[tonic::async_trait]
impl GatewayService for Api {
    type StreamReviewStream = reviews::EventStream;

    async fn review(&self, request: Request<v1::ReviewRequest>) -> Answer<v1::ReviewResponse> {
        let allow_partial = request.get_ref().allow_partial;
        let permission = review_permission(request.get_ref());
        let review =
            self.stack.serve(request, permission, Limits::AdmissionAndRate, reviews::review).await?.into_inner();
        // A failure must never look like a clean review.
        if review.status != precedent_domain::Status::Complete && !allow_partial {
            return Err(status::from_incomplete_review(&review));
        }
        Ok(Response::new(v1::ReviewResponse { review: Some(encode::review(review)) }))
    }

    async fn stream_review(&self, request: Request<v1::StreamReviewRequest>) -> Answer<reviews::EventStream> {
        let request = request.map(|wrapper| wrapper.request.unwrap_or_default());
        let permission = review_permission(request.get_ref());
        self.stack.serve(request, permission, Limits::AdmissionAndRate, reviews::stream_review).await
    }

    async fn get_review(&self, request: Request<v1::GetReviewRequest>) -> Answer<v1::GetReviewResponse> {
        self.stack.serve(request, Permission::Review, Limits::Turn, reviews::get_review).await
    }

    async fn refine(&self, request: Request<v1::RefineRequest>) -> Answer<v1::RefineResponse> {
        self.stack.serve(request, Permission::Review, Limits::AdmissionAndRate, edits::refine).await
    }

    async fn fix(&self, request: Request<v1::FixRequest>) -> Answer<v1::FixResponse> {
        self.stack.serve(request, Permission::Review, Limits::AdmissionAndRate, edits::fix).await
    }

    async fn compare_texts(&self, request: Request<v1::CompareTextsRequest>) -> Answer<v1::CompareTextsResponse> {
        self.stack.serve(request, Permission::Evaluate, Limits::Admission, texts::compare).await
    }

    async fn embed_texts(&self, request: Request<v1::EmbedTextsRequest>) -> Answer<v1::EmbedTextsResponse> {
        self.stack.serve(request, Permission::Evaluate, Limits::Admission, texts::embed).await
    }

    async fn import_history(&self, request: Request<v1::ImportHistoryRequest>) -> Answer<v1::ImportHistoryResponse> {
        self.stack.serve(request, Permission::WriteHistory, Limits::Turn, history::import).await
    }

    async fn get_sync_state(&self, request: Request<v1::GetSyncStateRequest>) -> Answer<v1::GetSyncStateResponse> {
        self.stack.serve(request, Permission::WriteHistory, Limits::Turn, history::sync_state).await
    }

    async fn mark_synced(&self, request: Request<v1::MarkSyncedRequest>) -> Answer<v1::MarkSyncedResponse> {
        self.stack.serve(request, Permission::WriteHistory, Limits::Turn, history::mark_synced).await
    }

    async fn search_history(&self, request: Request<v1::SearchHistoryRequest>) -> Answer<v1::SearchHistoryResponse> {
        self.stack.serve(request, Permission::ReadHistory, Limits::Turn, history::search).await
    }

    async fn get_history_stats(
        &self,
        request: Request<v1::GetHistoryStatsRequest>,
    ) -> Answer<v1::GetHistoryStatsResponse> {
        self.stack.serve(request, Permission::ReadHistory, Limits::Turn, history::stats).await
    }

    async fn export_history(&self, request: Request<v1::ExportHistoryRequest>) -> Answer<v1::ExportHistoryResponse> {
        self.stack.serve(request, Permission::ReadHistory, Limits::Turn, history::export).await
    }

    async fn forget_history(&self, request: Request<v1::ForgetHistoryRequest>) -> Answer<v1::ForgetHistoryResponse> {
        self.stack.serve(request, Permission::Forget, Limits::Turn, history::forget).await
    }

    async fn reindex_history(&self, request: Request<v1::ReindexHistoryRequest>) -> Answer<v1::ReindexHistoryResponse> {
        self.stack.serve(request, Permission::WriteHistory, Limits::Turn, history::reindex).await
    }

    async fn record_feedback(&self, request: Request<v1::RecordFeedbackRequest>) -> Answer<v1::RecordFeedbackResponse> {
        self.stack.serve(request, Permission::Feedback, Limits::Turn, history::record_feedback).await
    }

    async fn list_jobs(&self, request: Request<v1::ListJobsRequest>) -> Answer<v1::ListJobsResponse> {
        self.stack.serve(request, Permission::Jobs, Limits::Turn, jobs::list).await
    }

    async fn retry_job(&self, request: Request<v1::RetryJobRequest>) -> Answer<v1::RetryJobResponse> {
        self.stack.serve(request, Permission::Jobs, Limits::Rate, jobs::retry).await
    }
}

fn review_permission(request: &v1::ReviewRequest) -> Permission {
    if request.post { Permission::Post } else { Permission::Review }
}
