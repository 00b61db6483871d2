//! The work behind each tool, which is that of the command for the same job.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use precedent_domain::Status;
use precedent_git::Repository;
use precedent_proto::v1::{Question, ReviewRequest, SearchHistoryRequest};
use precedent_review::report;
use precedent_settings::Settings;
use serde_json::json;

use super::arguments::{AskArguments, FeedbackArguments, ReviewArguments, SearchArguments};
use super::call::{Activity, Outcome};
use crate::checkout::{self, Selection};
use crate::client::GatewayClient;
use crate::commands;
use crate::exit::Failure;
use crate::review_call::{self, ReviewProgress, Update};

const DEFAULT_THREADS: u32 = 5;

/// What all calls share.
pub(super) struct Server {
    /// All calls share one gateway, so that a private one loads its models once.
    pub(super) gateway: GatewayClient,
    pub(super) settings: Settings,
    /// The checkout of a call that names none.
    pub(super) folder: PathBuf,
}

pub(super) async fn review(
    server: &Server,
    arguments: ReviewArguments,
    activity: Activity,
) -> Result<Outcome, Failure> {
    let ReviewArguments { base, head, staged, paths, description, effort, no_model, folder } = arguments;
    if staged && head.is_some() {
        return Err(Failure::usage("give either `staged` or `head`"));
    }
    let (checkout, folder) = open(server, folder).await?;
    let selection = Selection { is_staged: staged, ..Selection::range(base.as_deref(), head.as_deref()) };
    let selection = selection.within(&checkout, &folder, &paths)?;
    let effort = review_call::effort(effort, &server.settings);

    let gateway = server.gateway.with_new_deadline();
    let mut progress = ReviewProgress::default();
    let reviewing = async {
        let model_effort = (!no_model).then_some(effort);
        let (request, snapshot) =
            review_call::request_for_checkout(&checkout, &selection, model_effort, &server.settings, &mut progress)
                .await?;
        let request = ReviewRequest { effort: effort.into(), description, no_model, ..request };
        let on_update = |update: Update<'_>| drop(activity.send_replace(describe(&update)));
        review_call::follow(&gateway, request, snapshot, &mut progress, on_update).await
    };
    let outcome = gateway.within_deadline(reviewing).await;
    let review = progress.into_review(outcome)?;
    Ok(Outcome { text: report::text(&review), json: json!(review), is_incomplete: review.status != Status::Complete })
}

pub(super) async fn ask(server: &Server, arguments: AskArguments, activity: Activity) -> Result<Outcome, Failure> {
    let AskArguments { question, base, head, folder } = arguments;
    let (checkout, _) = open(server, folder).await?;
    let gateway = server.gateway.with_new_deadline();
    let mut notes = Vec::new();
    let asking = async {
        let selection = Selection::range(base.as_deref(), head.as_deref());
        let (change, snapshot) = review_call::question_change(&checkout, &selection, &mut notes).await?;
        let effort = review_call::effort(None, &server.settings).into();
        let question = Question { text: question, change: Some(ReviewRequest { effort, ..change }) };
        let on_reading = |phrase: &str| drop(activity.send_replace(format!("Reading {phrase}")));
        review_call::ask(&gateway, question, snapshot, on_reading).await
    };
    let mut answer = gateway.within_deadline(asking).await?;
    answer.notes.extend(notes);
    Ok((report::answer(&answer), json!(answer)).into())
}

pub(super) async fn search_precedents(server: &Server, arguments: SearchArguments) -> Result<Outcome, Failure> {
    let SearchArguments { text, code, limit, folder } = arguments;
    if text.trim().is_empty() && code.trim().is_empty() {
        return Err(Failure::usage("give `text` or `code`"));
    }
    let (checkout, _) = open(server, folder).await?;
    let repo = checkout::repo_name(&checkout).await?.to_string();
    let request = SearchHistoryRequest { repo, text, code, limit: limit.map_or(DEFAULT_THREADS, Into::into) };
    let gateway = server.gateway.with_new_deadline();
    Ok(gateway.within_deadline(commands::history::search(&gateway, request)).await?.into())
}

pub(super) async fn feedback(server: &Server, arguments: FeedbackArguments) -> Result<Outcome, Failure> {
    let FeedbackArguments { fingerprint, decision, folder } = arguments;
    let (checkout, _) = open(server, folder).await?;
    let repo = checkout::repo_name(&checkout).await?;
    let gateway = server.gateway.with_new_deadline();
    Ok(gateway.within_deadline(commands::feedback::record(&gateway, &repo, fingerprint, decision)).await?.into())
}

/// Opens the checkout of a call, and also returns the folder at which its paths start.
async fn open(server: &Server, named: Option<PathBuf>) -> Result<(Repository, PathBuf), Failure> {
    let folder = server.folder.join(named.as_deref().unwrap_or(Path::new(".")));
    let refuse = |folder: &Path, error: &dyn Display| {
        Failure::usage(format!("{}: {error}; name the checkout with `folder`", folder.display()))
    };
    let folder = folder.canonicalize().map_err(|error| refuse(&folder, &error))?;
    let checkout = Repository::open(&folder).await.map_err(|error| refuse(&folder, &error))?;
    Ok((checkout, folder))
}

fn describe(update: &Update<'_>) -> String {
    match update {
        Update::Progress(progress) if progress.reading.is_empty() => {
            format!("Reviewed {} of {} hunks", progress.hunks_done, progress.hunks_total)
        }
        Update::Progress(progress) => format!("Reading {}", progress.reading),
        Update::Finding(finding) => format!("Found a problem at {}", finding.location()),
    }
}
