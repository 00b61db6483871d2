//! The gateway's RPCs: admission, transport, and the rule that a failure never looks like success.

use std::sync::Arc;
use std::time::SystemTime;

use precedent_forge::Repo;
use precedent_proto::v1::gateway_service_server::GatewayService;
use precedent_proto::v1::{self, stream_review_response};
use precedent_proto::{REVIEW_ID_KEY, check_range};
use precedent_review::Stage;
use precedent_wire::encode;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Request, Response, Status};
use tracing::Instrument;

use crate::access::Caller;
use crate::calls::Calls;
use crate::deadline::Deadline;
use crate::fairness::{Admitted, Tenant};
use crate::history::rpc::Call;
use crate::pipeline::Event;
use crate::pulls::PullRequest;
use crate::request::ValidRequest;
use crate::run::{self, Run};
use crate::{Gateway, fix, jobs, refine};

/// Events that a stream holds for a slow reader. Further ones are dropped, but the result always has room.
const STREAM_BUFFER: usize = 256;
const MAX_COMPARED_TEXTS: usize = 256;
/// No embedding model reads further than this.
const MAX_COMPARED_CHARS: usize = 8000;

pub(crate) struct Api(pub(crate) Arc<Gateway>);

/// A review that has been let in.
struct Asked {
    gateway: Arc<Gateway>,
    id: String,
    caller: Arc<Caller>,
    subject: Subject,
    deadline: Deadline,
    place: Admitted,
}

enum Subject {
    Diff(Box<ValidRequest>),
    PullRequest(PullRequest, Box<v1::ReviewRequest>),
}

impl Api {
    fn deadline<T>(&self, request: &Request<T>) -> Deadline {
        Deadline::of(request, self.0.settings.review.timeout.0, self.0.halt.clone())
    }

    fn history<T>(&self, request: &Request<T>) -> Result<Call<'_>, Status> {
        Ok(Call { gateway: &self.0, caller: Caller::of(request)?, deadline: self.deadline(request) })
    }

    /// Lets in a call that gives the models work, for the repository of this name or for none.
    fn place(&self, caller: &Caller, repo: &str) -> Result<(Option<Repo>, Admitted), Status> {
        let repo = (!repo.is_empty()).then(|| caller.repo(repo)).transpose()?;
        let place = self.0.admission.admit(Tenant::new(repo.as_ref(), &caller.name))?;
        Ok((repo, place))
    }

    async fn admit(&self, request: Request<v1::ReviewRequest>) -> Result<Asked, Status> {
        let (deadline, caller, request) = (self.deadline(&request), Caller::of(&request)?, request.into_inner());
        let pull = PullRequest::asked_for(&self.0, &request, &deadline)?;
        let (repo, place) = self.place(&caller, pull.as_ref().map_or(&request.repo, |it| it.project.repo.as_str()))?;
        caller.start_review()?;
        let (subject, place) = match pull {
            Some(pull) => (Subject::PullRequest(pull, Box::new(request)), place),
            None => run::analyse(&self.0, request, repo, place)
                .await
                .map(|(it, place)| (Subject::Diff(Box::new(it)), place))?,
        };
        Ok(Asked { gateway: self.0.clone(), id: uuid::Uuid::now_v7().to_string(), caller, subject, deadline, place })
    }
}

impl Asked {
    async fn run(self, tell: impl Fn(Event<'_>) + Sync) -> Result<v1::Review, Status> {
        let Self { gateway, id, caller, subject, deadline, place } = self;
        let run = Run { gateway: &gateway, id: &id, owner: &caller.name, tenant: &place.tenant, deadline: &deadline };
        match subject {
            Subject::Diff(request) => Ok(run.keep(run.review(*request, tell).await).await),
            Subject::PullRequest(pull, request) => Ok(pull.answer_call(&gateway, run, *request, tell).await?),
        }
    }
}

/// Texts as the embedding service takes them.
fn shown(texts: Vec<String>) -> Result<Vec<String>, Status> {
    check_range("the number of texts", texts.len(), 0..=MAX_COMPARED_TEXTS)?;
    Ok(texts.iter().map(|text| precedent_text::abbreviate(text, MAX_COMPARED_CHARS)).collect())
}

/// The unary call's answer to a review that is not complete.
fn refusal(review: &v1::Review) -> Status {
    let timed_out = review.problems.iter().any(|problem| problem.stage == Stage::Gateway.name());
    let cause = review.problems.first().map(|it| format!(" {}: {}.", it.stage, it.message)).unwrap_or_default();
    let message = format!("{}{cause} Fetch review {} with GetReview, or set allow_partial.", review.teaser, review.id);
    let mut status = Status::new(if timed_out { Code::DeadlineExceeded } else { Code::Aborted }, message);
    if let Ok(id) = review.id.parse() {
        status.metadata_mut().insert(REVIEW_ID_KEY, id);
    }
    status
}

#[tonic::async_trait]
impl GatewayService for Api {
    async fn review(&self, request: Request<v1::ReviewRequest>) -> Result<Response<v1::ReviewResponse>, Status> {
        let allow_partial = request.get_ref().allow_partial;
        let review = self.admit(request).await?.run(|_| {}).await?;
        if review.status() != v1::ReviewStatus::Complete && !allow_partial {
            return Err(refusal(&review));
        }
        Ok(Response::new(v1::ReviewResponse { review: Some(review) }))
    }

    type StreamReviewStream = ReceiverStream<Result<v1::StreamReviewResponse, Status>>;

    async fn stream_review(
        &self,
        request: Request<v1::StreamReviewRequest>,
    ) -> Result<Response<Self::StreamReviewStream>, Status> {
        use stream_review_response::Event as Wire;

        let asked = self.admit(request.map(|outer| outer.request.unwrap_or_default())).await?;
        let (events, stream) = mpsc::channel(STREAM_BUFFER);
        let last = events.clone().reserve_owned().await.map_err(|_| Status::internal("the stream is closed"))?;
        let message = |event| Ok(v1::StreamReviewResponse { event: Some(event) });
        let reviewing = async move {
            let id = asked.id.clone();
            let tell = |event: Event<'_>| {
                let event = match event {
                    Event::Finding(finding) => Wire::Finding(encode::finding(finding.clone())),
                    Event::Read(..) | Event::Outage(_) => return,
                    Event::Progress { done, total } => Wire::Progress(v1::Progress {
                        review_id: id.clone(),
                        hunks_done: done as u32,
                        hunks_total: total as u32,
                    }),
                };
                // Provisional events are not worth holding up the review for.
                let _ = events.try_send(message(event));
            };
            tokio::select! {
                review = asked.run(tell) => drop(last.send(review.map(Wire::Review).and_then(message))),
                () = events.closed() => tracing::info!(review_id = id, "the caller has gone; stopped the review"),
            }
        };
        tokio::spawn(reviewing.in_current_span());
        Ok(Response::new(ReceiverStream::new(stream)))
    }

    async fn get_review(
        &self,
        request: Request<v1::GetReviewRequest>,
    ) -> Result<Response<v1::GetReviewResponse>, Status> {
        let stored =
            self.deadline(&request).bound(self.0.store.review(&request.get_ref().id, SystemTime::now())).await?;
        let (caller, stored) = (Caller::of(&request)?, stored.map_err(|error| Status::unavailable(error.to_string()))?);
        // Someone else's review is answered like one that does not exist.
        let review = stored.filter(|(review, owner)| caller.may_read(&review.repo, owner)).map(|(review, _)| review);
        let unknown = || Status::not_found("no review has this id; results expire after `gateway.keep_results`");
        Ok(Response::new(v1::GetReviewResponse { review: Some(review.ok_or_else(unknown)?) }))
    }

    async fn refine(&self, request: Request<v1::RefineRequest>) -> Result<Response<v1::RefineResponse>, Status> {
        let (deadline, caller) = (self.deadline(&request), Caller::of(&request)?);
        let (repo, place) = self.place(&caller, &request.get_ref().repo)?;
        caller.start_review()?;
        Ok(Response::new(refine::refine(&self.0, &place.tenant, repo.as_ref(), request.into_inner(), &deadline).await?))
    }

    async fn fix(&self, request: Request<v1::FixRequest>) -> Result<Response<v1::FixResponse>, Status> {
        let (deadline, caller) = (self.deadline(&request), Caller::of(&request)?);
        let (repo, place) = self.place(&caller, &request.get_ref().repo)?;
        caller.start_review()?;
        Ok(Response::new(fix::fix(&self.0, &place.tenant, repo.as_ref(), request.into_inner(), &deadline).await?))
    }

    async fn compare_texts(
        &self,
        request: Request<v1::CompareTextsRequest>,
    ) -> Result<Response<v1::CompareTextsResponse>, Status> {
        let (deadline, caller) = (self.deadline(&request), Caller::of(&request)?);
        let (_place, v1::CompareTextsRequest { reference, texts }) = (self.place(&caller, "")?, request.into_inner());
        let (model, scores) = Calls::new(&self.0.peers, &deadline, None)
            .match_tokens(shown(vec![reference])?.remove(0), shown(texts)?)
            .await?;
        Ok(Response::new(v1::CompareTextsResponse { scores, model }))
    }

    async fn embed_texts(
        &self,
        request: Request<v1::EmbedTextsRequest>,
    ) -> Result<Response<v1::EmbedTextsResponse>, Status> {
        let (deadline, caller) = (self.deadline(&request), Caller::of(&request)?);
        let (_place, texts) = (self.place(&caller, "")?, shown(request.into_inner().texts)?);
        let (model, vectors) = Calls::new(&self.0.peers, &deadline, None).embed(texts).await?;
        Ok(Response::new(v1::EmbedTextsResponse { vectors, model }))
    }

    async fn import_history(
        &self,
        request: Request<v1::ImportHistoryRequest>,
    ) -> Result<Response<v1::ImportHistoryResponse>, Status> {
        self.history(&request)?.import(request.into_inner()).await.map(Response::new)
    }

    async fn get_sync_state(
        &self,
        request: Request<v1::GetSyncStateRequest>,
    ) -> Result<Response<v1::GetSyncStateResponse>, Status> {
        self.history(&request)?.sync_state(request.into_inner()).await.map(Response::new)
    }

    async fn mark_synced(
        &self,
        request: Request<v1::MarkSyncedRequest>,
    ) -> Result<Response<v1::MarkSyncedResponse>, Status> {
        self.history(&request)?.mark_synced(request.into_inner()).await.map(Response::new)
    }

    async fn search_history(
        &self,
        request: Request<v1::SearchHistoryRequest>,
    ) -> Result<Response<v1::SearchHistoryResponse>, Status> {
        self.history(&request)?.search(request.into_inner()).await.map(Response::new)
    }

    async fn get_history_stats(
        &self,
        request: Request<v1::GetHistoryStatsRequest>,
    ) -> Result<Response<v1::GetHistoryStatsResponse>, Status> {
        self.history(&request)?.stats(request.into_inner()).await.map(Response::new)
    }

    async fn export_history(
        &self,
        request: Request<v1::ExportHistoryRequest>,
    ) -> Result<Response<v1::ExportHistoryResponse>, Status> {
        self.history(&request)?.export(request.into_inner()).await.map(Response::new)
    }

    async fn forget_history(
        &self,
        request: Request<v1::ForgetHistoryRequest>,
    ) -> Result<Response<v1::ForgetHistoryResponse>, Status> {
        self.history(&request)?.forget(request.into_inner()).await.map(Response::new)
    }

    async fn reindex_history(
        &self,
        request: Request<v1::ReindexHistoryRequest>,
    ) -> Result<Response<v1::ReindexHistoryResponse>, Status> {
        self.history(&request)?.reindex(request.into_inner()).await.map(Response::new)
    }

    async fn record_feedback(
        &self,
        request: Request<v1::RecordFeedbackRequest>,
    ) -> Result<Response<v1::RecordFeedbackResponse>, Status> {
        self.history(&request)?.feedback(request.into_inner()).await.map(Response::new)
    }

    async fn list_jobs(&self, request: Request<v1::ListJobsRequest>) -> Result<Response<v1::ListJobsResponse>, Status> {
        let (deadline, caller) = (self.deadline(&request), Caller::of(&request)?);
        deadline.bound(jobs::rpc::list(&self.0, &caller, request.into_inner())).await?.map(Response::new)
    }

    async fn retry_job(&self, request: Request<v1::RetryJobRequest>) -> Result<Response<v1::RetryJobResponse>, Status> {
        let (deadline, caller) = (self.deadline(&request), Caller::of(&request)?);
        deadline.bound(jobs::rpc::retry(&self.0, &caller, request.into_inner())).await?.map(Response::new)
    }
}
