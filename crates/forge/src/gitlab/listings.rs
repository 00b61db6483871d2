//! Lists open merge requests, and reads issues, on GitLab.

use std::time::SystemTime;

use async_trait::async_trait;
use precedent_domain::LinkedIssue;

use super::client::{FULL_PAGES, GitLab};
use super::payloads::{Issue, OpenMergeRequest, ProjectDetails};
use crate::error::Error;
use crate::listings::{Listings, OpenPullRequests, list_open};

#[async_trait]
impl Listings for GitLab {
    async fn open_pull_requests(&self, updated_since: SystemTime) -> Result<OpenPullRequests, Error> {
        let query = [FULL_PAGES, ("state", "opened"), ("order_by", "updated_at"), ("sort", "desc")];
        list_open::<OpenMergeRequest>(&self.api, &["merge_requests"], &query, updated_since).await
    }

    async fn issue(&self, number: u32) -> Result<Option<LinkedIssue>, Error> {
        let issue: Option<Issue> = self.api.get_if_allowed(&["issues", &number.to_string()], &[]).await?;
        let Some(issue) = issue.filter(|issue| !issue.confidential) else { return Ok(None) };
        let project: Option<ProjectDetails> = self.api.get(&[], &[]).await?;
        let is_private = |level: &Option<String>| level.as_deref() == Some("private");
        if project.is_some_and(|project| is_private(&project.issues_access_level) && !is_private(&project.visibility)) {
            return Ok(None);
        }
        let body = issue.description.unwrap_or_default();
        Ok(Some(LinkedIssue { number, title: issue.title, body, ..LinkedIssue::default() }))
    }
}
