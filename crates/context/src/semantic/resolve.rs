//! Finding a change's semantic context in its checkout.
//!
//! A language server that is missing, fails or runs out of time costs only its own context, and a note says so.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use precedent_diff::{Change, ChangeSet, Content, FileChange};
use precedent_text::{abbreviate, count, invalid_bytes_note};
use tokio::time::{Instant, timeout_at};

use super::checkout::Checkout;
use super::collector::ResultCollector;
use super::plan::{self, PlannedFile, QueryPlan};
use super::results::{LookupKind, LspResults};
use super::session;

const MAX_QUERIES: usize = 10_000;
const MAX_FILE_LIST_CHARS: usize = 200;
/// The end of every note about a time-out.
const WITHIN_TIMEOUT: &str = "within `context.semantic_timeout`";

/// The settings of [`resolve`].
pub struct ResolveOptions<'a> {
    pub plan: QueryPlan,
    /// The language server for each file extension, as a program and its arguments.
    pub servers: &'a BTreeMap<String, Vec<String>>,
    /// The time limit for all servers together.
    pub timeout: Duration,
}

/// The changed files, grouped by the command of their language server.
type FilesByServer<'a> = BTreeMap<&'a [String], Vec<PlannedFile<'a>>>;

/// Looks up the names in `change`. Returns the results, and a note on whatever is missing from them.
///
/// The checkout at `root` must be what the change leads to. Only the `tracked` files are read.
pub async fn resolve(
    root: &Path,
    tracked: BTreeSet<String>,
    change: &ChangeSet,
    options: ResolveOptions<'_>,
) -> (LspResults, Vec<String>) {
    let checkout = Checkout::new(root, tracked);
    let mut notes = Vec::new();
    let files_by_server = plan_files(&checkout, change, &options, &mut notes);
    let mut collector = ResultCollector::new(checkout);
    let deadline = Instant::now() + options.timeout;

    if timeout_at(deadline, run_searches(&files_by_server, &mut collector)).await.is_err() {
        notes.push(incomplete(&format!("the text search did not end {WITHIN_TIMEOUT}")));
    }
    for (index, (command, files)) in files_by_server.iter().enumerate() {
        // Each server gets an equal share of the time that is left, so that one which hangs cannot starve the others.
        let servers_left = (files_by_server.len() - index) as u32;
        let share = deadline.saturating_duration_since(Instant::now()) / servers_left;
        let failure = match timeout_at(Instant::now() + share, session::run(command, files, &mut collector)).await {
            Ok(Ok(())) => continue,
            Ok(Err(error)) => precedent_analysis::redact(&error.to_string()),
            Err(_) => format!("did not finish {WITHIN_TIMEOUT}"),
        };
        notes.push(incomplete(&format!("the language server `{}` {failure}", command.join(" "))));
    }

    if collector.is_full() {
        notes.push(incomplete("it reached its limit of 8 MiB"));
    }
    let invalid_files = &collector.checkout.invalid_files;
    if !invalid_files.is_empty() {
        notes.push(invalid_bytes_note(abbreviate(&invalid_files.join(", "), MAX_FILE_LIST_CHARS)));
    }
    (collector.results, notes)
}

fn incomplete(reason: &str) -> String {
    format!("Semantic context is incomplete: {reason}.")
}

/// Plans the queries for each changed file that has a language server, and whose copy agrees with the diff.
fn plan_files<'a>(
    checkout: &Checkout,
    change: &'a ChangeSet,
    options: &ResolveOptions<'a>,
    notes: &mut Vec<String>,
) -> FilesByServer<'a> {
    let mut files_by_server = FilesByServer::new();
    let mut stale_paths = Vec::new();
    let mut queries_left = MAX_QUERIES;
    for file in change.files.iter().filter(|file| has_new_text(file)) {
        if queries_left == 0 {
            break;
        }
        let Some(command) = server_for(&file.path, options.servers) else { continue };
        let versions = checkout.read(&file.path).and_then(|head| precedent_analysis::both_versions(file, head));
        let Some((old_text, text)) = versions else {
            stale_paths.push(file.path.as_str());
            continue;
        };
        let mut queries = plan::queries(options.plan, file, &old_text, &text);
        queries.truncate(queries_left);
        queries_left -= queries.len();
        files_by_server.entry(command).or_default().push(PlannedFile { path: &file.path, text, queries });
    }

    if !stale_paths.is_empty() {
        let files = count(stale_paths.len(), "file");
        let names = abbreviate(&stale_paths.join(", "), MAX_FILE_LIST_CHARS);
        notes.push(format!(
            "There is no semantic context for {files} ({names}): the checkout is not what the diff leads to."
        ));
    }
    if queries_left == 0 {
        notes.push(incomplete("it reached its limit of 10,000 queries"));
    }
    files_by_server
}

fn has_new_text(file: &FileChange) -> bool {
    file.content == Content::Text && file.change != Change::Deleted && !file.hunks.is_empty()
}

fn server_for<'a>(path: &str, servers: &'a BTreeMap<String, Vec<String>>) -> Option<&'a [String]> {
    let (_, extension) = path.rsplit_once('.')?;
    servers.get(&extension.to_lowercase()).map(Vec::as_slice)
}

/// Answers every text search in one pass over the checkout. These queries need no language server.
async fn run_searches(files_by_server: &FilesByServer<'_>, collector: &mut ResultCollector) {
    let mut searches = Vec::new();
    for file in files_by_server.values().flatten() {
        let queries = file.queries.iter().filter(|query| query.kind == LookupKind::Search);
        searches.extend(queries.map(|query| (file.path, query)));
    }
    let terms: Vec<_> = searches.iter().map(|(_, query)| query.symbol.as_str()).collect();
    let hits_by_term = collector.checkout.search(&terms).await;
    for ((path, query), hits) in searches.into_iter().zip(hits_by_term) {
        collector.record(path, query, hits);
    }
}
