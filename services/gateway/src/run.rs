//! One review under its id: analysed, traced, logged and stored, whoever asked for it.

use std::time::SystemTime;

use precedent_forge::Repo;
use precedent_platform::telemetry::traces;
use precedent_proto::v1;
use precedent_review::{Review, Stage};
use precedent_wire::encode;
use tonic::Status;
use tracing::Instrument;

use crate::Gateway;
use crate::deadline::Deadline;
use crate::fairness::Tenant;
use crate::method::Method;
use crate::metrics::{self, ANALYSIS};
use crate::pipeline::{self, Event};
use crate::request::ValidRequest;

#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub(crate) gateway: &'a Gateway,
    pub(crate) id: &'a str,
    /// The name of the caller's token.
    pub(crate) owner: &'a str,
    pub(crate) tenant: &'a Tenant,
    pub(crate) deadline: &'a Deadline,
}

/// `held` lives until the work has ended, even if the caller has gone by then.
pub(crate) async fn analyse<T: Send + 'static>(
    gateway: &Gateway,
    request: v1::ReviewRequest,
    repo: Option<Repo>,
    held: T,
) -> Result<(ValidRequest, T), Status> {
    let method = Method::new(&gateway.settings, &request);
    let parsing = tokio::task::spawn_blocking(move || ValidRequest::new(request, repo, method).map(|it| (it, held)));
    metrics::step(ANALYSIS, parsing).await.map_err(|_| Status::internal("reading the diff failed"))?
}

impl Run<'_> {
    pub(crate) async fn review(self, request: ValidRequest, tell: impl Fn(Event<'_>)) -> Review {
        let (id, hunks) = (self.id, request.excerpts.len() as i64);
        let repo = request.about.repo.as_ref().map(ToString::to_string);
        let span = tracing::info_span!("review", review.id = id, review.repo = repo, review.hunks = hunks);
        let review =
            pipeline::review(self.gateway, self.tenant, request, self.deadline, tell).instrument(span.clone()).await;
        let (status, findings, total_ms) =
            (review.status.name(), review.findings.len(), review.timings.get("total_ms"));
        if review.status != precedent_review::Status::Complete {
            traces::fail(&span, status);
        }
        drop(span);
        tracing::info!(review_id = id, caller = self.owner, repo, status, hunks, findings, total_ms, "reviewed");
        Review { id: id.to_owned(), ..review }
    }

    /// A result stands even if it cannot be stored, and then says so.
    pub(crate) async fn keep(self, review: Review) -> v1::Review {
        let mut review = encode::review(review);
        // It holds whole prompts, which are too large to keep.
        let explanation = std::mem::take(&mut review.explanation);
        let saving = self.gateway.store.save_review(&review, self.owner, SystemTime::now());
        let cause =
            match metrics::step(Stage::Store.name(), tokio::time::timeout_at(self.deadline.answer_due, saving)).await {
                Ok(Ok(())) => return v1::Review { explanation, ..review },
                Ok(Err(error)) => error.to_string(),
                Err(_) => "time ran out".to_owned(),
            };
        tracing::warn!(review_id = review.id, cause, "the result was not stored");
        review.notes.push(format!("This result was not stored: {cause}."));
        v1::Review { explanation, ..review }
    }
}
