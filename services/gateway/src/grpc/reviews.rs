//! The handlers of `Review`, `StreamReview` and `GetReview`.

use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use precedent_automation::{PullRequestReview, Reviewer};
use precedent_domain::{Error, ErrorKind, MAX_LINE_CHARS, Review, short_line};
use precedent_engine::{AnalysedChange, Event, OnEvent, Snapshot, catch_panic};
use precedent_proto::v1::{self, stream_review_response};
use precedent_wire::encode;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;
use tracing::Instrument;

use super::decode;
use super::stack::Call;
use crate::status;

/// The number of events that a stream holds for a slow reader. Further ones are dropped, but the result always has room.
const STREAM_BUFFER: usize = 256;

pub(super) type EventStream = ReceiverStream<Result<v1::StreamReviewResponse, Status>>;

/// A review whose request has been accepted.
pub(super) struct AcceptedReview {
    id: String,
    call: Call,
    input: ReviewInput,
}

enum ReviewInput {
    Diff(Box<AnalysedChange>),
    PullRequest(PullRequestReview),
}

pub(super) async fn review(call: Call, request: v1::ReviewRequest) -> Result<Review, Error> {
    AcceptedReview::new(call, request).await?.run(&|_| {}).await
}

/// Refuses a bad diff at once, and otherwise starts the review.
pub(super) async fn stream_review(call: Call, request: v1::ReviewRequest) -> Result<EventStream, Error> {
    AcceptedReview::new(call, request).await?.into_stream().await
}

pub(super) async fn get_review(call: Call, request: v1::GetReviewRequest) -> Result<v1::GetReviewResponse, Error> {
    let stored = call.deadline().run(call.components.store.review(&request.id, SystemTime::now())).await??;
    // Someone else's review is answered like one that does not exist.
    match stored.filter(|stored| call.caller.may_read_review(&stored.review.repo, &stored.owner)) {
        Some(stored) => Ok(v1::GetReviewResponse { review: Some(encode::review(stored.review)) }),
        None => {
            Err(Error::new(ErrorKind::NotFound, "no review has this id; results expire after `gateway.keep_results`"))
        }
    }
}

impl AcceptedReview {
    pub(super) async fn new(call: Call, mut request: v1::ReviewRequest) -> Result<Self, Error> {
        let options = decode::take_review_options(&mut request);
        let input = if request.pull_request.is_empty() {
            let analysing =
                call.components.reviews.analyse_holding(call.holds(), decode::change(&call, request)?, options);
            // The rules' findings are worth sending even if no time is left for the models.
            let in_time = tokio::time::timeout_at(call.deadline().answer_due(), analysing).await;
            let change = in_time.map_err(|_| call.deadline().error())??;
            ReviewInput::Diff(Box::new(change))
        } else {
            ReviewInput::PullRequest(PullRequestReview { url: request.pull_request, options, post: request.post })
        };
        Ok(Self { id: uuid::Uuid::now_v7().to_string(), call, input })
    }

    /// Lets the review of a diff read its repository.
    pub(super) fn set_snapshot(&mut self, snapshot: Arc<dyn Snapshot>) {
        if let ReviewInput::Diff(change) = &mut self.input {
            change.set_snapshot(Ok(snapshot));
        }
    }

    /// Runs the review in a task that ends when the caller hangs up, and returns its events.
    pub(super) async fn into_stream(self) -> Result<EventStream, Error> {
        let (sender, receiver) = mpsc::channel(STREAM_BUFFER);
        let room_for_result = sender.clone().reserve_owned().await;
        let room_for_result = room_for_result.map_err(|_| Error::new(ErrorKind::Internal, "the stream is closed"))?;

        let streaming = async move {
            let id = self.id.clone();
            let progress = Mutex::new(v1::Progress { review_id: id.clone(), ..v1::Progress::default() });
            let send_event = |event: Event<'_>| {
                // A provisional event is not worth holding up the review for.
                if let Some(event) = encode_event(&mut progress.lock(), event) {
                    let _ = sender.try_send(Ok(message(event)));
                }
            };
            tokio::select! {
                // A task that panicked would drop the sender, and so end the stream with OK and no result.
                outcome = catch_panic(self.run(&send_event)) => {
                    let event = outcome.map(|review| stream_review_response::Event::Review(encode::review(review)));
                    room_for_result.send(event.map(message).map_err(status::from_error));
                }
                () = sender.closed() => tracing::info!(review_id = id, "the caller has gone; stopped the review"),
            }
        };
        tokio::spawn(streaming.in_current_span());
        Ok(ReceiverStream::new(receiver))
    }

    async fn run(self, on_event: OnEvent<'_>) -> Result<Review, Error> {
        let Self { id, call, input } = self;
        match input {
            ReviewInput::Diff(change) => {
                let reviews = &call.components.reviews;
                let review = reviews.review(&id, &call.context, *change, on_event).await;
                Ok(reviews.save(&call.context, review).await)
            }
            ReviewInput::PullRequest(request) => {
                call.components.automation.review_pull_request(&id, &call.context, request, on_event).await
            }
        }
    }
}

/// Brings `progress` up to date. Returns `None` for an event that is the gateway's own business.
fn encode_event(progress: &mut v1::Progress, event: Event<'_>) -> Option<stream_review_response::Event> {
    let reading = match event {
        Event::Finding(finding) => {
            return Some(stream_review_response::Event::Finding(encode::finding(finding.clone())));
        }
        Event::Progress { done, total } => {
            progress.hunks_done = done as u32;
            progress.hunks_total = total as u32;
            ""
        }
        Event::Reading(phrase) => phrase,
        Event::TokensUsed(_) | Event::HunkReviewed(_) | Event::Outage(_) | Event::Finished(_) => return None,
    };
    let reading = short_line(reading, MAX_LINE_CHARS);
    Some(stream_review_response::Event::Progress(v1::Progress { reading, ..progress.clone() }))
}

fn message(event: stream_review_response::Event) -> v1::StreamReviewResponse {
    v1::StreamReviewResponse { event: Some(event) }
}
