//! `precedent history`.

use std::collections::BTreeMap;
use std::path::Path;

use precedent_forge::github::{self, BadRow, ExportError};
use precedent_forge::{Repo, ReviewComment};
use precedent_platform::settings::Settings;
use precedent_platform::terminal::{self, ProgressBar};
use precedent_proto::v1::{ImportHistoryRequest, ReindexHistoryRequest};
use precedent_review::report;
use precedent_text::{count, printable};
use serde::Serialize;
use serde_json::json;

use crate::args::{Format, History};
use crate::exit::{Exit, Failure};
use crate::gateway::Gateway;
use crate::git::Checkout;
use crate::{input, output, wire};

/// Comments per call, and their size in bytes: a few seconds of embedding, and far below the message limit.
const BATCH: (usize, usize) = (100, 16 << 20);
const MAX_LISTED_ROWS: usize = 10;

#[derive(Default, Serialize)]
struct Imported {
    repo: String,
    added: u32,
    updated: u32,
    unchanged: u32,
    indexed: u32,
}

pub(crate) async fn run(command: History, settings: &Settings) -> Result<Exit, Failure> {
    let gateway = Gateway::new(settings)?;
    match command {
        History::Import { file, repo, output, .. } => {
            gateway.in_time(import(&gateway, &file, repo, output.format)).await
        }
        History::Reindex { repo, output, .. } => gateway.in_time(reindex(&gateway, repo, output.format)).await,
    }
}

/// Rows that are not comments cost no other row, but the exit status says that there were some.
async fn import(gateway: &Gateway, path: &Path, chosen: Option<Repo>, format: Format) -> Result<Exit, Failure> {
    let bytes = input::read(path, github::MAX_EXPORT_BYTES).await?.ok_or(ExportError::TooLarge);
    let export = bytes.and_then(|bytes| github::read_export(&bytes));
    let export = export.map_err(|cause| Failure::usage(format!("cannot import {}: {cause}", input::name(path))))?;

    let total = export.comments.len() as u64;
    let bar = terminal::progress_bar(total, "Importing [{bar:25}] {pos}/{len} comments");
    let here = this_repo().await;
    let mut by_repo = BTreeMap::<Repo, Vec<ReviewComment>>::new();
    for (linked, comment) in export.comments {
        let repo = chosen.clone().or(linked).or_else(|| here.clone());
        let repo =
            repo.ok_or_else(|| Failure::usage("a comment has no link that names its repository; give --repo"))?;
        by_repo.entry(repo).or_default().push(comment);
    }
    let elsewhere = here.filter(|here| chosen.is_none() && !by_repo.is_empty() && !by_repo.contains_key(here));
    let mut repos = Vec::new();
    for (repo, comments) in by_repo {
        repos.push(upload(gateway, &repo, comments, &bar).await.map_err(|Failure { exit, message }| {
            let done = bar.position();
            Failure {
                exit,
                message: format!("stopped after {done} of {total} comments; run it again to go on. {message}"),
            }
        })?);
    }

    let rejected =
        export.bad_rows.iter().map(|BadRow { row, line, cause }| json!({"row": row, "line": line, "cause": cause}));
    output::result(
        format,
        || describe(&repos),
        || report::versioned(json!({"repos": repos, "rejected": rejected.collect::<Vec<_>>()})),
    )?;
    if let Some(here) = elsewhere {
        output::tell(&format!("This checkout is {here}. For its reviews to recall these, import with --repo {here}."));
    }
    for BadRow { row, line, cause } in export.bad_rows.iter().take(MAX_LISTED_ROWS) {
        output::tell(&format!("row {row} (line {line}): {}", printable(cause)));
    }
    match export.bad_rows.len() {
        0 => Ok(Exit::Complete),
        rows => Err(Failure::usage(format!("{} of {} could not be imported", count(rows, "row"), input::name(path)))),
    }
}

async fn upload(
    gateway: &Gateway,
    repo: &Repo,
    comments: Vec<ReviewComment>,
    bar: &ProgressBar,
) -> Result<Imported, Failure> {
    let mut total = Imported { repo: repo.to_string(), ..Imported::default() };
    let mut rest = comments.into_iter().peekable();
    while rest.peek().is_some() {
        let (mut comments, mut size) = (Vec::new(), 0);
        while let Some(comment) = rest.next_if(|_| comments.len() < BATCH.0 && size < BATCH.1) {
            size += comment.body.len() + comment.diff_hunk.len();
            comments.push(wire::comment(comment));
        }
        let sent = comments.len() as u64;
        let request = gateway.request(ImportHistoryRequest { repo: repo.to_string(), comments });
        let response = gateway.client().import_history(request).await.map_err(|it| gateway.failure(&it))?.into_inner();
        total.added += response.added;
        total.updated += response.updated;
        total.unchanged += response.unchanged;
        total.indexed += response.indexed;
        bar.inc(sent);
    }
    Ok(total)
}

fn describe(repos: &[Imported]) -> String {
    let line = |Imported { repo, added, updated, unchanged, indexed }: &Imported| {
        let (added, indexed) = (count(*added as usize, "comment"), count(*indexed as usize, "thread"));
        format!("{repo}: {added} added, {updated} updated, {unchanged} unchanged; {indexed} indexed.\n")
    };
    if repos.is_empty() { "No comments were imported.\n".to_owned() } else { repos.iter().map(line).collect() }
}

async fn reindex(gateway: &Gateway, chosen: Option<Repo>, format: Format) -> Result<Exit, Failure> {
    let repo = if chosen.is_some() { chosen } else { this_repo().await };
    let repo = repo.ok_or_else(|| Failure::usage("this is not a git checkout; give --repo"))?;
    let request = gateway.request(ReindexHistoryRequest { repo: repo.to_string() });
    let done = gateway.client().reindex_history(request).await.map_err(|it| gateway.failure(&it))?.into_inner();
    output::result(
        format,
        || format!("{repo}: {} stored, {} newly indexed.\n", count(done.threads as usize, "thread"), done.indexed),
        || report::versioned(json!({"repo": done.repo, "threads": done.threads, "indexed": done.indexed})),
    )?;
    Ok(Exit::Complete)
}

async fn this_repo() -> Option<Repo> {
    Checkout::at(".".as_ref()).await.ok()?.repo().await.ok()
}
