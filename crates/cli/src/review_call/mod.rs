//! Starts a review or a question, and answers the gateway's queries about the checkout on the way.

mod follow;
mod local;
mod progress;
mod question;

use std::sync::Arc;

pub(crate) use follow::{Update, follow};
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt, TryStreamExt, future, stream};
pub(crate) use local::{add_semantic_context, request_for_checkout};
use precedent_proto::v1::{
    self, Effort, ReviewCheckoutRequest, ReviewRequest, StreamReviewRequest, StreamReviewResponse,
    review_checkout_request, review_checkout_response,
};
use precedent_settings::Settings;
use precedent_snapshot::SnapshotReader;
use precedent_wire::snapshot::{decode_query, encode_answer};
pub(crate) use progress::ReviewProgress;
pub(crate) use question::{ask, question_change};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Code, Status};

use crate::args;
use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;

/// The number of queries that are worked on at once. Each may run git.
const CONCURRENT_QUERIES: usize = 8;

pub(crate) const NO_RESULT: &str = "the gateway ended the review without a result";

pub(crate) type Events = BoxStream<'static, Result<StreamReviewResponse, Status>>;

/// Returns the effort for a request: the one that the user has `named`, or else the client's own setting.
///
/// Without either, the repository's setting holds, or else the gateway's.
pub(crate) fn effort(named: Option<args::Effort>, settings: &Settings) -> Effort {
    match (named, settings.review.effort) {
        (Some(args::Effort::Auto), _) => Effort::Auto,
        (Some(args::Effort::Quick), _) | (None, precedent_settings::Effort::Quick) => Effort::Quick,
        (Some(args::Effort::Standard), _) | (None, precedent_settings::Effort::Standard) => Effort::Standard,
        (Some(args::Effort::Deep), _) | (None, precedent_settings::Effort::Deep) => Effort::Deep,
        (None, precedent_settings::Effort::Auto) => Effort::Unspecified,
    }
}

/// Sends the request, and returns the review's events. A gateway that is too old for a snapshot reviews without it.
pub(crate) async fn start(
    gateway: &GatewayClient,
    request: ReviewRequest,
    snapshot: Option<SnapshotReader>,
) -> Result<Events, Failure> {
    if let Some(snapshot) = snapshot {
        match start_with_snapshot(gateway, request.clone(), snapshot).await {
            Err(status) if status.code() == Code::Unimplemented => {}
            outcome => return outcome.map_err(|status| gateway.to_failure(&status)),
        }
    }
    Ok(gateway.call(Rpc::stream_review, StreamReviewRequest { request: Some(request) }).await?.boxed())
}

async fn start_with_snapshot(
    gateway: &GatewayClient,
    request: ReviewRequest,
    snapshot: SnapshotReader,
) -> Result<Events, Status> {
    let (query_sender, answers) = answer_queries(snapshot);
    let first = review_checkout_request::Message::Request(request);
    let messages = stream::iter([first]).chain(answers.map(review_checkout_request::Message::Answer));
    let messages = messages.map(|message| ReviewCheckoutRequest { message: Some(message) }).boxed();

    // Unless the call is boxed, the compiler cannot show that its future may move between threads.
    let responses = gateway.checkout_service().review_checkout(gateway.request(messages)).boxed().await?.into_inner();
    let events = responses.try_filter_map(move |response| {
        future::ok(match response.message {
            Some(review_checkout_response::Message::Event(event)) => Some(event),
            Some(review_checkout_response::Message::Query(query)) => {
                // The send fails only if the call has ended, which the responses then report.
                let _ = query_sender.send(query);
                None
            }
            None => None,
        })
    });
    Ok(events.boxed())
}

/// Returns where to put a gateway's queries, and the stream of their answers.
fn answer_queries(
    snapshot: SnapshotReader,
) -> (mpsc::UnboundedSender<v1::SnapshotQuery>, BoxStream<'static, v1::SnapshotAnswer>) {
    let snapshot = Arc::new(snapshot);
    let (query_sender, queries) = mpsc::unbounded_channel();
    let answers = UnboundedReceiverStream::new(queries).map(move |query| answer(snapshot.clone(), query));
    (query_sender, answers.buffer_unordered(CONCURRENT_QUERIES).boxed())
}

async fn answer(snapshot: Arc<SnapshotReader>, query: v1::SnapshotQuery) -> v1::SnapshotAnswer {
    let id = query.id;
    let answer = match decode_query(query) {
        Some(query) => snapshot.answer(&query).await.map_err(|error| error.message),
        None => Err("the client is too old for this kind of question".to_owned()),
    };
    encode_answer(id, answer)
}
