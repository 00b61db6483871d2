//! The [`Statuses`] trait, which sets the one commit status that is Precedent's own.

use async_trait::async_trait;

use crate::changes::PullRequest;
use crate::error::Error;

/// The name under which the status appears, and by which a branch's protection requires it.
pub(crate) const STATUS_NAME: &str = "precedent";
/// GitHub refuses a longer description.
pub(crate) const MAX_DESCRIPTION_CHARS: usize = 140;

/// What a commit status says of a review. The names are GitHub's and Gitea's, and label a metric.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum StatusState {
    Pending,
    Success,
    /// A finding is open.
    Failure,
    /// The change was not read in full.
    Error,
}

pub(crate) struct NewStatus {
    pub(crate) state: StatusState,
    pub(crate) description: String,
    pub(crate) target_url: String,
}

#[async_trait]
pub(crate) trait Statuses {
    /// Sets the status of the pull request's head. Setting it again does no harm.
    async fn set_status(&self, pull: &PullRequest, status: NewStatus) -> Result<(), Error>;
}
