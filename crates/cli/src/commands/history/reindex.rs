//! `precedent history reindex`, which brings the search index in line with the stored threads.

use precedent_platform::terminal::{self, ProgressBar};
use precedent_proto::v1::{HistoryStats, ReindexHistoryRequest};
use precedent_text::{count, inline};
use serde::Serialize;
use serde_json::json;

use super::failures::with_progress;
use super::stats::NO_HISTORY_TEXT;
use crate::args::HistoryScope;
use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;
use crate::history::stored_repos;
use crate::output;

const THREADS_PER_CALL: u32 = 512;

/// One repository's totals, as the JSON result shows them.
#[derive(Serialize)]
struct ReindexedRepo {
    repo: String,
    threads: u32,
    /// The number of threads that this run added to the index.
    indexed: u32,
    model: String,
}

pub(super) async fn run(args: HistoryScope, gateway: &GatewayClient) -> Result<(), Failure> {
    let stored = stored_repos(gateway, args.repo.as_ref()).await?;
    let total: usize = stored.iter().map(|stats| stats.threads as usize).sum();
    let bar = terminal::progress("Indexing", total as u64, "threads");
    let mut repos = Vec::new();
    for stats in stored {
        let outcome = reindex_repo(gateway, stats, &bar).await;
        repos.push(outcome.map_err(|failure| with_progress(failure, bar.position(), total, "thread"))?);
    }
    let text = if repos.is_empty() { NO_HISTORY_TEXT.to_owned() } else { repos.iter().map(describe).collect() };
    output::print_result(args.common.output.format, &text, json!({"repos": repos}))
}

async fn reindex_repo(
    gateway: &GatewayClient,
    HistoryStats { repo, threads, .. }: HistoryStats,
    bar: &ProgressBar,
) -> Result<ReindexedRepo, Failure> {
    let mut page_token = String::new();
    let mut indexed = 0;
    loop {
        let request = ReindexHistoryRequest { repo: repo.clone(), page_size: THREADS_PER_CALL, page_token };
        let page = gateway.call(Rpc::reindex_history, request).await?;
        bar.inc(page.threads.into());
        indexed += page.indexed;
        if page.next_page_token.is_empty() {
            return Ok(ReindexedRepo { repo, threads, indexed, model: page.model });
        }
        page_token = page.next_page_token;
    }
}

fn describe(ReindexedRepo { repo, threads, indexed, model }: &ReindexedRepo) -> String {
    let threads = count(*threads as usize, "thread");
    inline(&format!("{repo}: {threads} stored, {indexed} newly indexed for {model}.")) + "\n"
}
