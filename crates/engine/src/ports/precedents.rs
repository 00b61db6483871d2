//! The port to the team's past: its review threads, and its feedback on findings.

use async_trait::async_trait;
use precedent_domain::{Error, Evidence, Finding, Precedent, Repo, Thread, Topic};

use crate::tracker::CallTracker;

/// The histories of all repositories.
#[async_trait]
pub trait PrecedentSource: Send + Sync {
    /// Opens a repository's history for one review.
    ///
    /// The history makes its calls through `calls`, so that they keep the review's deadline and count in its usage.
    async fn open<'a>(
        &'a self,
        repo: &'a Repo,
        calls: &'a CallTracker,
        scope: ThreadScope,
    ) -> Result<Box<dyn TeamHistory + 'a>, Error>;
}

/// The threads that a review may recall. The repository's own feedback always counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ThreadScope {
    None,
    /// The threads that may be posted on the repository's pull requests. A model may repeat whatever it is shown.
    Postable,
    /// The repository's own threads, and those of its groups.
    All,
}

/// One repository's history, for the length of one review.
#[async_trait]
pub trait TeamHistory: Send + Sync {
    /// Whether there are any threads to recall.
    fn has_threads(&self) -> bool;

    /// Returns, for each hunk, the threads that best match any of its changed lines, to be shown to the generator.
    ///
    /// The hunks have at most 1,024 lines together.
    async fn recall(&self, hunks: &[Vec<&str>]) -> Result<Vec<Vec<Thread>>, Error>;

    /// Returns, for each finding, the threads that make the same point. Similar code alone is not enough.
    async fn cite(&self, findings: &[Topic]) -> Result<Vec<Vec<Precedent>>, Error>;

    /// Adds the team's feedback on this finding, and on those much like it, to `evidence`.
    async fn count_feedback(&self, finding: &Finding, evidence: &mut Evidence) -> Result<(), Error>;

    /// Returns what the review's reader should know about the searches so far, if anything.
    fn note(&self) -> Option<String>;
}
