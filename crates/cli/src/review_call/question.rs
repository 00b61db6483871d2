//! Asks the gateway a question about a change.

use futures::{FutureExt, StreamExt, stream};
use precedent_domain::Answer;
use precedent_git::Repository;
use precedent_proto::v1::{AskRequest, Question, ReviewRequest, ask_request, ask_response};
use precedent_snapshot::SnapshotReader;
use precedent_wire::decode;
use tonic::{Code, Status};

use super::answer_queries;
use crate::checkout::{self, Selection};
use crate::client::GatewayClient;
use crate::exit::Failure;

/// Returns the checkout's change that a question is about, and the snapshot that serves it.
pub(crate) async fn question_change(
    checkout: &Repository,
    selection: &Selection<'_>,
    notes: &mut Vec<String>,
) -> Result<(ReviewRequest, Option<SnapshotReader>), Failure> {
    let (mut change, head) = checkout::review_request(checkout, selection, notes).await?;
    change.repo = checkout::repo_name(checkout).await?.to_string();
    let snapshot = checkout::snapshot(checkout, &change, head, notes).await;
    Ok((change, snapshot))
}

/// Returns the answer. `on_reading` is told of each thing that the model reads on the way.
pub(crate) async fn ask(
    gateway: &GatewayClient,
    question: Question,
    snapshot: Option<SnapshotReader>,
    on_reading: impl Fn(&str),
) -> Result<Answer, Failure> {
    if question.text.trim().is_empty() {
        return Err(Failure::usage("the question is empty"));
    }
    call(gateway, question, snapshot, on_reading).await.map_err(|status| match status.code() {
        Code::Unimplemented => gateway.too_old("answer questions", &status),
        _ => gateway.to_failure(&status),
    })
}

async fn call(
    gateway: &GatewayClient,
    question: Question,
    snapshot: Option<SnapshotReader>,
    on_reading: impl Fn(&str),
) -> Result<Answer, Status> {
    let (query_sender, answers) = snapshot.map(answer_queries).unzip();
    let answers = stream::iter(answers).flatten().map(ask_request::Message::Answer);
    let messages = stream::iter([ask_request::Message::Question(question)]).chain(answers);
    let messages = messages.map(|message| AskRequest { message: Some(message) }).boxed();

    let mut responses = gateway.checkout_service().ask(gateway.request(messages)).boxed().await?.into_inner();
    while let Some(response) = responses.message().await? {
        match (response.message, &query_sender) {
            (Some(ask_response::Message::Answer(answer)), _) => return Ok(decode::answer(answer)),
            (Some(ask_response::Message::Reading(phrase)), _) => on_reading(&phrase),
            // The send fails only if the call has ended, which the responses then report.
            (Some(ask_response::Message::Query(query)), Some(sender)) => drop(sender.send(query)),
            _ => {}
        }
    }
    Err(Status::internal("the gateway ended the call without an answer"))
}
