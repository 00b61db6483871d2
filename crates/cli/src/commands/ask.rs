//! `precedent ask`, which answers a question about a change and its repository.

use std::path::Path;

use precedent_git::Repository;
use precedent_platform::terminal;
use precedent_proto::v1::{Question, ReviewRequest};
use precedent_review::report;
use precedent_settings::Settings;
use precedent_snapshot::SnapshotReader;

use crate::checkout::Selection;
use crate::client::GatewayClient;
use crate::exit::{Exit, Failure};
use crate::{args, output, review_call};

pub(crate) async fn run(args: args::Ask, settings: &Settings) -> Result<Exit, Failure> {
    let text = args.words.join(" ");
    let gateway = GatewayClient::new(settings)?;
    let mut notes = Vec::new();
    let asking = async {
        let (change, snapshot) = describe_change(&args, &mut notes).await?;
        let effort = review_call::effort(None, settings).into();
        let question = Question { text, change: Some(ReviewRequest { effort, no_cache: args.no_cache, ..change }) };
        let show_reading = |phrase: &str| output::print_escaped_message(&format!("Reading {phrase}"));
        let _spinner = terminal::spinner("Answering");
        review_call::ask(&gateway, question, snapshot, show_reading).await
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
            let selection = Selection::range(args.base.as_deref(), args.head.as_deref());
            review_call::question_change(&checkout, &selection, notes).await
        }
    }
}
