//! The [`History`] trait, which lists a repository's past review comments, and the state of a sync.
//!
//! A pull request's *version* is a text that changes whenever its line comments do. A sync reads only the pull requests
//! whose version differs from the recorded one.

use std::collections::BTreeMap;

use async_trait::async_trait;
use precedent_domain::ReviewComment;

use crate::comments::LineComment;
use crate::error::Error;

/// The version of a pull request that has been deleted, or on GitHub has lost all its comments.
pub(crate) const GONE: &str = "gone";

/// The version that is never up to date. Open pull requests have it, so that every sync reads them.
pub(crate) const ALWAYS_STALE: &str = "";

/// What earlier syncs of a repository have recorded.
#[derive(Debug, Default)]
pub struct SyncState {
    /// The version of each pull request, by its number. An empty version is never up to date.
    pub versions: BTreeMap<u32, String>,
    /// The forge's note of where the last listing ended, which makes the next one cheaper.
    pub cursor: String,
}

/// All review comments of one pull request, ready to be stored.
#[derive(Debug, Default)]
pub struct Discussion {
    /// The version to record in [`SyncState::versions`].
    pub version: String,
    /// The text that the comments' URLs start with.
    pub url_prefix: String,
    /// The comments, with all replies after the first comments of threads.
    pub comments: Vec<ReviewComment>,
    /// The reason for each comment that could not be read.
    pub bad_rows: Vec<String>,
}

/// One pull request's line comments, as the forge gives them.
pub(crate) struct PullRequestComments {
    pub(crate) version: String,
    pub(crate) url: String,
    /// The login of the pull request's author, which is empty if the account has been deleted.
    pub(crate) author: String,
    pub(crate) is_open: bool,
    /// The id of the pull request's last commit, if it was merged.
    pub(crate) merged_head: Option<String>,
    /// Each comment, or the reason why it could not be read.
    pub(crate) comments: Vec<Result<LineComment, String>>,
}

/// What a person may do in a repository today.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Write,
    /// The person has been given a role that cannot write.
    ReadOnlyMember,
    /// The person can comment, as any visitor of a public repository can, but cannot write.
    Visitor,
    /// The forge does not say, or the person can no longer see the repository, and so has left.
    Unknown,
}

/// Read-only access to one repository's past review comments.
#[async_trait]
pub(crate) trait History {
    /// Returns the present version of every pull request that may have comments, and the cursor for the next call.
    async fn list_versions(&self, previous: &SyncState) -> Result<SyncState, Error>;

    /// Fetches a pull request's line comments. Returns `None` if the pull request has been deleted.
    async fn pull_request_comments(&self, number: u32) -> Result<Option<PullRequestComments>, Error>;

    /// Asks what the person with this login may do in the repository.
    async fn access(&self, login: &str) -> Result<Access, Error>;

    /// Asks whether an account is a bot's, on a forge whose comments do not say.
    async fn is_bot(&self, _login: &str) -> Result<bool, Error> {
        Ok(false)
    }
}
