//! Reads a merge request on GitLab.

use async_trait::async_trait;

use super::client::{FULL_PAGES, GitLab};
use super::payloads::{self, FileDiff, MergeRequest, Reviewer, TreeEntry};
use crate::changes::{BASE_COMMIT_COUNT, Changes, Commit, Diff, FolderEntry, PullRequest};
use crate::error::Error;
use crate::patches::{self, ComparedCommits, FilePatch};

/// The query parameter for a page of diffs. Larger pages make some versions of GitLab fail.
const DIFF_PAGES: (&str, &str) = ("per_page", "30");
const LINK_MODE: &str = "120000";

#[async_trait]
impl Changes for GitLab {
    async fn pull(&self, number: u32) -> Result<Option<PullRequest>, Error> {
        let request: Option<MergeRequest> = self.api.get(&["merge_requests", &number.to_string()], &[]).await?;
        Ok(request.map(|request| request.into_pull_request(number)))
    }

    async fn diff(&self, pull: &PullRequest) -> Result<Diff, Error> {
        let path = ["merge_requests", &pull.number.to_string(), "diffs"];
        let files: Vec<FileDiff> = self.api.get_all(&path, &[DIFF_PAGES]).await?;
        let files = files.into_iter().map(FilePatch::from).collect();
        let commits = ComparedCommits { merge_base: &pull.details.merge_base, head: &pull.head };
        let diff = patches::build_diff(self, files, commits).await?;
        Ok(Diff { is_cut: pull.details.is_file_list_cut, ..diff })
    }

    async fn commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error> {
        let path = ["merge_requests", &pull.number.to_string(), "commits"];
        let newest_first: Vec<payloads::Commit> = self.api.get_all(&path, &[FULL_PAGES]).await?;
        Ok(newest_first.into_iter().rev().map(Commit::from).collect())
    }

    async fn base_commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error> {
        let query = [("ref_name", pull.base.as_str()), ("per_page", BASE_COMMIT_COUNT)];
        let page = self.api.get_page::<payloads::Commit>(&["repository", "commits"], &query).await?;
        Ok(page.items.into_iter().map(Commit::from).collect())
    }

    async fn file(&self, path: &str, commit: &str) -> Result<Option<Vec<u8>>, Error> {
        self.api.get_file(&["repository", "files", path, "raw"], commit, "*/*").await
    }

    async fn folder(&self, path: &str, commit: &str) -> Result<Vec<String>, Error> {
        Ok(self.folder_entries(path, commit).await?.into_iter().map(|entry| entry.name).collect())
    }

    async fn folder_entries(&self, path: &str, commit: &str) -> Result<Vec<FolderEntry>, Error> {
        let query = [FULL_PAGES, ("ref", commit), ("path", path)];
        match self.api.get_all::<TreeEntry>(&["repository", "tree"], &query).await {
            Ok(entries) => Ok(entries
                .into_iter()
                .map(|entry| FolderEntry { name: entry.name, is_link: entry.mode == LINK_MODE })
                .collect()),
            Err(Error::Refused(404, _)) => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    /// GitLab serves a link's target as its content.
    async fn link_target(&self, path: &str, commit: &str) -> Result<Option<String>, Error> {
        Ok(self.file(path, commit).await?.map(|target| String::from_utf8_lossy(&target).into_owned()))
    }

    /// Reports the head's whole pipeline as one job.
    async fn checks(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error> {
        Ok(pull.details.pipeline_status.iter().map(|status| ("pipeline".to_owned(), status.clone())).collect())
    }

    async fn reviewers(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error> {
        let path = ["merge_requests", &pull.number.to_string(), "reviewers"];
        let reviewers: Vec<Reviewer> = self.api.get_all(&path, &[FULL_PAGES]).await?;
        Ok(reviewers.into_iter().map(|reviewer| (reviewer.user.username, reviewer.state)).collect())
    }
}
