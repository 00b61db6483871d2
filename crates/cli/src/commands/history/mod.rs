//! `precedent history`.

mod export;
mod import;
mod sync;
mod upkeep;
mod upload;

pub(super) use import::read_comments;
use precedent_forge::Repo;
use precedent_platform::settings::Settings;
use precedent_proto::v1::{GetHistoryStatsRequest, GetHistoryStatsResponse, SearchHistoryRequest};
use precedent_review::report;
use precedent_text::inline;
use precedent_wire::decode;
use serde_json::json;
pub(super) use upload::Upload;

use crate::args::{Format, History};
use crate::exit::{Exit, Failure};
use crate::gateway::Gateway;
use crate::git::Checkout;
use crate::output;

pub(crate) async fn run(command: History, settings: &Settings) -> Result<Exit, Failure> {
    let gateway = &Gateway::new(settings)?;
    let work = async {
        match command {
            History::Import { file, repo, output, .. } => import::run(gateway, &file, repo, output.format).await,
            History::Sync { url, repo, full, output, .. } => {
                sync::run(gateway, settings, &url, repo, full, output.format).await
            }
            History::Search { text, code, limit, repo, output, .. } => {
                let (repo, [text, code]) =
                    (named_or_here(repo).await?.to_string(), [text, code].map(Option::unwrap_or_default));
                search(gateway, SearchHistoryRequest { repo, text, code, limit }, output.format).await
            }
            History::Stats { repo, output, .. } => upkeep::stats(gateway, repo, output.format).await,
            History::Export { repo, triples, format, .. } => export::run(gateway, repo, triples, format).await,
            History::Forget { repo, author, undo, output, .. } => {
                upkeep::forget(gateway, repo, author, undo, output.format).await
            }
            History::Reindex { repo, output, .. } => upkeep::reindex(gateway, repo, output.format).await,
        }
    };
    gateway.in_time(work).await.map(|()| Exit::Complete)
}

async fn search(gateway: &Gateway, request: SearchHistoryRequest, format: Format) -> Result<(), Failure> {
    let repo = request.repo.clone();
    let found = gateway.call(request, async |to, it| to.search_history(it).await).await?;
    let precedents: Vec<_> = found.precedents.into_iter().map(decode::precedent).collect();
    output::result(
        format,
        || {
            found
                .notes
                .iter()
                .fold(report::precedents(&precedents), |text, note| format!("{text}note: {}\n", inline(note)))
        },
        || {
            report::versioned(
                json!({"repo": repo, "precedents": precedents, "notes": found.notes, "timings": found.timings}),
            )
        },
    )
}

/// Of one repository, or of all that the caller may use.
pub(super) async fn stored(
    gateway: &Gateway,
    repo: Option<&Repo>,
    stored_only: bool,
) -> Result<GetHistoryStatsResponse, Failure> {
    let request = GetHistoryStatsRequest { repo: repo.map(Repo::to_string).unwrap_or_default(), stored_only };
    gateway.call(request, async |to, it| to.get_history_stats(it).await).await
}

pub(super) async fn named_or_here(named: Option<Repo>) -> Result<Repo, Failure> {
    let repo = if named.is_some() { named } else { this_repo().await };
    repo.ok_or_else(|| Failure::usage("this is not a git checkout; give --repo"))
}

async fn this_repo() -> Option<Repo> {
    Checkout::at(".".as_ref()).await.ok()?.repo().await.ok()
}
