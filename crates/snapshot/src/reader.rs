//! Passing each query to the code that answers it, within a time limit.

use std::sync::Arc;
use std::time::Duration;

use precedent_analysis::Policy;
use precedent_domain::{Error, ErrorKind, SnapshotAnswer, SnapshotQuery, Stage};

use crate::files::Files;
use crate::visible::{VisibleFiles, normalise};
use crate::{history, read, search, symbol};

const QUERY_TIMEOUT: Duration = Duration::from_secs(20);
/// The size of the longest path, pattern or name in a query.
const MAX_ARGUMENT_BYTES: usize = 1000;

/// The one implementation of a snapshot's queries.
pub struct SnapshotReader {
    files: VisibleFiles,
}

impl SnapshotReader {
    /// Makes a reader that keeps to `policy`, which is the base revision's.
    pub fn new(files: impl Files + 'static, policy: Arc<Policy>) -> Self {
        Self { files: VisibleFiles::new(Box::new(files), policy) }
    }

    /// Answers a query. A wrong one gets an answer that says what is wrong, so an error means that git has failed.
    pub async fn answer(&self, query: &SnapshotQuery) -> Result<SnapshotAnswer, Error> {
        if longest_argument(query) > MAX_ARGUMENT_BYTES {
            return Ok(SnapshotAnswer::remark(format!("An argument may have at most {MAX_ARGUMENT_BYTES} bytes.")));
        }
        match tokio::time::timeout(QUERY_TIMEOUT, self.dispatch(query)).await {
            Ok(outcome) => outcome.map_err(|error| Error::at(Stage::Snapshot, ErrorKind::DependencyFailed, error)),
            Err(_) => Ok(SnapshotAnswer::remark("This took too long, and was stopped. Ask something narrower.")),
        }
    }

    async fn dispatch(&self, query: &SnapshotQuery) -> Result<SnapshotAnswer, precedent_git::Error> {
        let files = &self.files;
        match query {
            SnapshotQuery::ReadFile { path, revision, line, end_line } => {
                read::read(files, *revision, normalise(path), *line..=*end_line).await
            }
            SnapshotQuery::ListFolder { path } => read::list(files, normalise(path)).await,
            SnapshotQuery::Search { pattern, path, revision } => {
                search::search(files, *revision, pattern, normalise(path)).await
            }
            SnapshotQuery::FindSymbol { name } => symbol::find(files, name).await,
            SnapshotQuery::LineHistory { path, revision, line, end_line } => {
                history::line_history(files, *revision, normalise(path), *line..=*end_line).await
            }
        }
    }
}

fn longest_argument(query: &SnapshotQuery) -> usize {
    match query {
        SnapshotQuery::Search { pattern, path, .. } => pattern.len().max(path.len()),
        SnapshotQuery::FindSymbol { name } => name.len(),
        SnapshotQuery::ReadFile { path, .. }
        | SnapshotQuery::ListFolder { path }
        | SnapshotQuery::LineHistory { path, .. } => path.len(),
    }
}
