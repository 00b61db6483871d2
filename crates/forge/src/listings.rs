//! The [`Listings`] trait, which lists a repository's open pull requests and reads its issues.

use std::time::SystemTime;

use async_trait::async_trait;
use chrono::DateTime;
use precedent_domain::LinkedIssue;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use crate::api::{Api, Query};
use crate::error::Error;

/// The most open pull requests that are listed. Those that were updated last come first.
const MAX_OPEN_PULL_REQUESTS: usize = 1000;

/// An open pull request, as the forge's list has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OpenPullRequest {
    pub number: u32,
    pub head: String,
    pub is_draft: bool,
    pub created_at: SystemTime,
    pub updated_at: SystemTime,
}

/// A repository's open pull requests, with the one that was updated last in front.
#[derive(Debug, Default)]
pub struct OpenPullRequests {
    pub pull_requests: Vec<OpenPullRequest>,
    /// Whether the forge's rate limit is near, so that work which can wait should. The list may then be incomplete.
    pub is_quota_low: bool,
}

/// Read-only access to what a repository has besides its code and its comments.
#[async_trait]
pub(crate) trait Listings {
    async fn open_pull_requests(&self, updated_since: SystemTime) -> Result<OpenPullRequests, Error>;

    /// Fetches an issue. Returns `None` if there is none, or if some who can read a pull request may not read it.
    async fn issue(&self, number: u32) -> Result<Option<LinkedIssue>, Error>;
}

/// Reads pages of a list that `query` sorts by the time of the last update, as far back as `updated_since`.
pub(crate) async fn list_open<T: DeserializeOwned + Into<OpenPullRequest>>(
    api: &Api,
    path: &[&str],
    query: Query<'_>,
    updated_since: SystemTime,
) -> Result<OpenPullRequests, Error> {
    let mut open = OpenPullRequests::default();
    let mut listed = 0;
    for number in 1.. {
        let number = u32::to_string(&number);
        // Gitea may list a pull request that it cannot load as null.
        let page = api.get_page::<Option<T>>(path, &[query, &[("page", &number)]].concat()).await?;
        let has_next = page.has_next(listed) && !page.items.is_empty();
        listed += page.items.len();
        open.is_quota_low = page.is_quota_low();
        open.pull_requests.extend(page.items.into_iter().flatten().map(T::into));
        let has_reached_older = open.pull_requests.last().is_some_and(|last| last.updated_at < updated_since);
        if !has_next || has_reached_older || open.is_quota_low || listed >= MAX_OPEN_PULL_REQUESTS {
            break;
        }
    }
    open.pull_requests.retain(|pull| pull.updated_at >= updated_since);
    Ok(open)
}

/// Reads a time in RFC 3339 form.
pub(crate) fn deserialize_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SystemTime, D::Error> {
    let text = String::deserialize(deserializer)?;
    DateTime::parse_from_rfc3339(&text).map(SystemTime::from).map_err(serde::de::Error::custom)
}
