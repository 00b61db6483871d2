//! `CheckoutService`: a review whose stream also carries questions about the caller's checkout, and the answers.
//!
//! The service also has the two calls by which a caller reproduces a finding in that checkout.

use std::sync::Arc;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use precedent_domain::Error;
use precedent_proto::v1::checkout_service_server::CheckoutService;
use precedent_proto::v1::{self, review_checkout_request, review_checkout_response};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use super::client_snapshot::ClientSnapshot;
use super::proofs;
use super::reviews::AcceptedReview;
use super::stack::{Call, Limits, Stack};
use crate::access::Permission;

/// The number of queries that wait for a slow caller to read them. Further ones hold up their conversations.
const QUERY_BUFFER: usize = 16;

type Responses = BoxStream<'static, Result<v1::ReviewCheckoutResponse, Status>>;

pub(crate) struct CheckoutApi {
    stack: Arc<Stack>,
}

impl CheckoutApi {
    pub(crate) fn new(stack: Arc<Stack>) -> Self {
        Self { stack }
    }
}

#[tonic::async_trait]
impl CheckoutService for CheckoutApi {
    type ReviewCheckoutStream = Responses;

    async fn review_checkout(
        &self,
        request: Request<Streaming<v1::ReviewCheckoutRequest>>,
    ) -> Result<Response<Responses>, Status> {
        let (metadata, extensions, mut messages) = request.into_parts();
        let first = messages.message().await?.and_then(|first| first.message);
        let Some(review_checkout_request::Message::Request(change)) = first else {
            return Err(Status::invalid_argument("the first message must be the request"));
        };
        if !change.pull_request.is_empty() {
            return Err(Status::invalid_argument("pull_request must be empty; review one with StreamReview"));
        }
        let request = Request::from_parts(metadata, extensions, change);
        let handler = |call, change| review(call, change, messages);
        self.stack.serve(request, Permission::Review, Limits::AdmissionAndRate, handler).await
    }

    async fn write_test(
        &self,
        request: Request<v1::WriteTestRequest>,
    ) -> Result<Response<v1::WriteTestResponse>, Status> {
        self.stack.serve(request, Permission::Review, Limits::AdmissionAndRate, proofs::write_test).await
    }

    async fn check_failure(
        &self,
        request: Request<v1::CheckFailureRequest>,
    ) -> Result<Response<v1::CheckFailureResponse>, Status> {
        self.stack.serve(request, Permission::Review, Limits::AdmissionAndRate, proofs::check_failure).await
    }
}

async fn review(
    call: Call,
    change: v1::ReviewRequest,
    answers: Streaming<v1::ReviewCheckoutRequest>,
) -> Result<Responses, Error> {
    let (query_sender, queries) = mpsc::channel(QUERY_BUFFER);
    let snapshot = Arc::new(ClientSnapshot::new(query_sender));
    let mut accepted = AcceptedReview::new(call, change).await?;
    accepted.set_snapshot(snapshot.clone());

    // Only the events end the response. The queries and the reading of answers go on for as long as it is polled.
    let events = accepted.into_stream().await?.map_ok(review_checkout_response::Message::Event);
    let events = events.map(Some).chain(stream::iter([None]));
    let queries = ReceiverStream::new(queries).map(|query| Some(Ok(review_checkout_response::Message::Query(query))));
    let delivering = stream::once(deliver_answers(answers, snapshot)).flat_map(|()| stream::empty());
    let merged = stream::select(events, stream::select(queries, delivering));
    let until_last_event = tokio_stream::StreamExt::map_while(merged, |message| message);
    Ok(until_last_event.map_ok(|message| v1::ReviewCheckoutResponse { message: Some(message) }).boxed())
}

/// Reads until the caller ends its stream, or sends anything but an answer to an open query.
async fn deliver_answers(mut answers: Streaming<v1::ReviewCheckoutRequest>, snapshot: Arc<ClientSnapshot>) {
    while let Ok(Some(v1::ReviewCheckoutRequest { message })) = answers.message().await
        && let Some(review_checkout_request::Message::Answer(answer)) = message
        && snapshot.deliver(answer)
    {}
    snapshot.close();
}
