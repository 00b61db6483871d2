//! `precedent ask`, which answers a question about a change and its repository.

use std::path::Path;

use futures::{StreamExt, stream};
use precedent_domain::Answer;
use precedent_git::Repository;
use precedent_proto::v1::{AskRequest, Question, ReviewRequest, ask_request, ask_response};
use precedent_review::report;
use precedent_settings::Settings;
use precedent_snapshot::SnapshotReader;
use precedent_wire::decode;
use tonic::{Code, Status};

use crate::client::GatewayClient;
use crate::exit::{Exit, Failure};
use crate::{args, checkout, output, review_call};

pub(crate) async fn run(args: args::Ask, settings: &Settings) -> Result<Exit, Failure> {
    let text = args.words.join(" ");
    if text.trim().is_empty() {
        return Err(Failure::usage("the question is empty"));
    }
    let gateway = GatewayClient::new(settings)?;
    let mut notes = Vec::new();
    let asking = async {
        let (change, snapshot) = describe_change(&args, &mut notes).await?;
        let effort = review_call::effort(None, settings).into();
        let question = Question { text, change: Some(ReviewRequest { effort, no_cache: args.no_cache, ..change }) };
        ask(&gateway, question, snapshot).await.map_err(|status| match status.code() {
            Code::Unimplemented => Failure::failed(format!("{} is too old to answer questions", gateway.description)),
            _ => gateway.to_failure(&status),
        })
    };
    let mut answer = gateway.within_deadline(asking).await?;
    answer.notes.extend(notes);
    output::print_result(args.common.output.format, &report::answer(&answer), &answer)?;
    Ok(Exit::Complete)
}

/// Returns the change that the question is about and, if that is in the checkout, the snapshot that serves it.
async fn describe_change(
    args: &args::Ask,
    notes: &mut Vec<String>,
) -> Result<(ReviewRequest, Option<SnapshotReader>), Failure> {
    match args.pr.as_deref().map(str::trim) {
        Some("") => Err(Failure::usage("--pr needs a pull request's address")),
        Some(url) => Ok((ReviewRequest { pull_request: url.to_owned(), ..ReviewRequest::default() }, None)),
        None => {
            let opened = Repository::open(Path::new(".")).await;
            let checkout =
                opened.map_err(|error| Failure::usage(format!("{error}; or name a pull request with --pr")))?;
            let (mut change, head) =
                checkout::review_request(&checkout, args.base.as_deref(), args.head.as_deref(), notes).await?;
            change.repo = checkout::repo_name(&checkout).await?.to_string();
            let snapshot = checkout::snapshot(&checkout, &change, head, notes).await;
            Ok((change, snapshot))
        }
    }
}

async fn ask(gateway: &GatewayClient, question: Question, snapshot: Option<SnapshotReader>) -> Result<Answer, Status> {
    let (query_sender, answers) = snapshot.map(review_call::answer_queries).unzip();
    let answers = stream::iter(answers).flatten().map(ask_request::Message::Answer);
    let messages = stream::iter([ask_request::Message::Question(question)]).chain(answers);
    let messages = messages.map(|message| AskRequest { message: Some(message) }).boxed();

    let mut responses = gateway.checkout_service().ask(gateway.request(messages)).await?.into_inner();
    while let Some(response) = responses.message().await? {
        match (response.message, &query_sender) {
            (Some(ask_response::Message::Answer(answer)), _) => return Ok(decode::answer(answer)),
            (Some(ask_response::Message::Reading(phrase)), _) => {
                output::print_escaped_message(&format!("Reading {phrase}"))
            }
            // The send fails only if the call has ended, which the responses then report.
            (Some(ask_response::Message::Query(query)), Some(sender)) => drop(sender.send(query)),
            _ => {}
        }
    }
    Err(Status::internal("the gateway ended the call without an answer"))
}
