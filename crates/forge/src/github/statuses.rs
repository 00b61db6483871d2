//! Sets the commit status on GitHub.

use async_trait::async_trait;

use super::client::GitHub;
use crate::changes::PullRequest;
use crate::error::Error;
use crate::github_like::requests;
use crate::statuses::{NewStatus, Statuses};

#[async_trait]
impl Statuses for GitHub {
    async fn set_status(&self, pull: &PullRequest, status: NewStatus) -> Result<(), Error> {
        requests::set_status(&self.api, &pull.head, status).await
    }
}
