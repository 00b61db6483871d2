//! Reads a pull request on Gitea.

use async_trait::async_trait;

use super::client::{FULL_PAGES, Gitea};
use super::payloads::CombinedStatus;
use crate::changes::{BASE_COMMIT_COUNT, Changes, Commit, DEFAULT_BRANCH, Diff, FolderEntry, PullRequest};
use crate::error::Error;
use crate::github_like::{payloads, requests};

/// The query parameter that keeps Gitea from listing each commit's files.
const WITHOUT_FILES: (&str, &str) = ("files", "false");

/// Gitea does not know the name `HEAD`, and takes an empty one for the default branch.
fn to_ref(commit: &str) -> &str {
    if commit == DEFAULT_BRANCH { "" } else { commit }
}

#[async_trait]
impl Changes for Gitea {
    async fn pull(&self, number: u32) -> Result<Option<PullRequest>, Error> {
        requests::pull_request(&self.api, number).await
    }

    async fn diff(&self, pull: &PullRequest) -> Result<Diff, Error> {
        let bytes = self.api.get_diff(&["pulls", &format!("{}.diff", pull.number)], "*/*").await?;
        Ok(Diff { bytes, ..Diff::default() })
    }

    async fn commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error> {
        let path = ["pulls", &pull.number.to_string(), "commits"];
        let newest_first: Vec<payloads::Commit> = self.api.get_all(&path, &[FULL_PAGES, WITHOUT_FILES]).await?;
        Ok(newest_first.into_iter().rev().map(Commit::from).collect())
    }

    async fn base_commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error> {
        let query = [("sha", pull.base.as_str()), ("limit", BASE_COMMIT_COUNT), ("stat", "false"), WITHOUT_FILES];
        let page = self.api.get_page::<payloads::Commit>(&["commits"], &query).await?;
        Ok(page.items.into_iter().map(Commit::from).collect())
    }

    async fn file(&self, path: &str, commit: &str) -> Result<Option<Vec<u8>>, Error> {
        self.api.get_file(&requests::file_path("raw", path), to_ref(commit), "*/*").await
    }

    async fn folder(&self, path: &str, commit: &str) -> Result<Vec<String>, Error> {
        Ok(self.folder_entries(path, commit).await?.into_iter().map(|entry| entry.name).collect())
    }

    async fn folder_entries(&self, path: &str, commit: &str) -> Result<Vec<FolderEntry>, Error> {
        requests::folder_entries(&self.api, path, to_ref(commit)).await
    }

    async fn link_target(&self, path: &str, commit: &str) -> Result<Option<String>, Error> {
        requests::link_target(&self.api, path, to_ref(commit)).await
    }

    async fn checks(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error> {
        let combined: Option<CombinedStatus> = self.api.get(&["commits", &pull.head, "status"], &[FULL_PAGES]).await?;
        let statuses = combined.and_then(|combined| combined.statuses).unwrap_or_default();
        Ok(statuses.into_iter().map(|status| (status.context, status.status)).collect())
    }

    async fn reviewers(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error> {
        let path = ["pulls", &pull.number.to_string(), "reviews"];
        let mut reviews: Vec<payloads::Review> = self.api.get_all(&path, &[FULL_PAGES]).await?;
        reviews.retain(|review| !review.dismissed);
        Ok(payloads::reviewer_states(&reviews, pull))
    }
}
