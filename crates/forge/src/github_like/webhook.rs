//! Finds the pull request that a webhook of GitHub or Gitea is about.

use std::num::NonZeroU32;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::json::{self, JsonError};

/// The part of an issue that tells whether it is a pull request.
#[derive(Deserialize)]
pub(crate) struct Issue {
    /// GitHub leaves this field out for a plain issue, and Gitea sends null.
    pull_request: Option<IgnoredAny>,
}

impl Issue {
    pub(crate) fn is_pull_request(&self) -> bool {
        self.pull_request.is_some()
    }
}

#[derive(Default, Deserialize)]
pub(crate) struct Comment {
    pub(crate) body: String,
}

#[derive(Deserialize)]
struct PullRequestEvent {
    pull_request: Numbered,
    repository: Repository,
}

#[derive(Deserialize)]
struct IssueEvent {
    issue: Numbered,
    repository: Repository,
}

#[derive(Deserialize)]
struct Numbered {
    number: NonZeroU32,
}

#[derive(Deserialize)]
struct Repository {
    full_name: String,
}

/// Returns the path of the payload's pull request below the forge's URL.
///
/// A general comment's event names the pull request as an `issue`. All other events name it as a `pull_request`.
pub(crate) fn pull_request_path(payload: &[u8], issue: Option<&Issue>) -> Result<String, JsonError> {
    let (repository, pull) = if issue.is_some_and(Issue::is_pull_request) {
        let event: IssueEvent = json::parse_object(payload)?;
        (event.repository, event.issue)
    } else {
        let event: PullRequestEvent = json::parse_object(payload)?;
        (event.repository, event.pull_request)
    };
    Ok(format!("{}/pulls/{}", repository.full_name, pull.number))
}
