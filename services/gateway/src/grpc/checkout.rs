//! `CheckoutService`: a review whose stream also carries questions about the caller's checkout, and the answers.
//!
//! The service also answers questions in the same way, and has the two calls by which a caller reproduces a finding in that checkout.

use std::sync::Arc;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use precedent_domain::Error;
use precedent_proto::v1::checkout_service_server::CheckoutService;
use precedent_proto::v1::{self, ask_request, review_checkout_request, review_checkout_response};
use tonic::{Request, Response, Status, Streaming};

use super::client_snapshot::ClientSnapshot;
use super::reviews::AcceptedReview;
use super::stack::{Call, Limits, Stack};
use super::{proofs, questions};
use crate::access::Permission;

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
    type AskStream = questions::Responses;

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

    async fn ask(&self, request: Request<Streaming<v1::AskRequest>>) -> Result<Response<questions::Responses>, Status> {
        let (metadata, extensions, mut messages) = request.into_parts();
        let Some(ask_request::Message::Question(question)) = messages.message().await?.and_then(|first| first.message)
        else {
            return Err(Status::invalid_argument("the first message must be the question"));
        };
        let request = Request::from_parts(metadata, extensions, question);
        let handler = |call, question| questions::ask(call, question, messages);
        self.stack.serve(request, Permission::Ask, Limits::AdmissionAndRate, handler).await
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
    let (snapshot, queries) = ClientSnapshot::new();
    let mut accepted = AcceptedReview::new(call, change).await?;
    accepted.set_snapshot(snapshot.clone());

    let events = accepted.into_stream().await?.map_ok(review_checkout_response::Message::Event);
    let queries = queries.map(|query| Ok(review_checkout_response::Message::Query(query)));
    let answers = answers.map(|request| match request.ok()?.message? {
        review_checkout_request::Message::Answer(answer) => Some(answer),
        review_checkout_request::Message::Request(_) => None,
    });
    let messages = snapshot.serve(events, queries, answers);
    Ok(messages.map_ok(|message| v1::ReviewCheckoutResponse { message: Some(message) }).boxed())
}
