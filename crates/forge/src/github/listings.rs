//! Lists open pull requests, and reads issues, on GitHub.

use std::time::SystemTime;

use async_trait::async_trait;
use precedent_domain::LinkedIssue;

use super::client::{FULL_PAGES, GitHub};
use crate::error::Error;
use crate::github_like::payloads::ListedOpenPullRequest;
use crate::github_like::requests;
use crate::listings::{Listings, OpenPullRequests, list_open};

#[async_trait]
impl Listings for GitHub {
    async fn open_pull_requests(&self, updated_since: SystemTime) -> Result<OpenPullRequests, Error> {
        let query = [FULL_PAGES, ("state", "open"), ("sort", "updated"), ("direction", "desc")];
        list_open::<ListedOpenPullRequest>(&self.api, &["pulls"], &query, updated_since).await
    }

    async fn issue(&self, number: u32) -> Result<Option<LinkedIssue>, Error> {
        requests::issue(&self.api, number).await
    }
}
