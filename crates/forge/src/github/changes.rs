//! Reads a pull request on GitHub.

use async_trait::async_trait;

use super::client::{FULL_PAGES, GitHub};
use super::payloads::{ChangedFile, CheckRuns, CombinedStatus, Comparison};
use crate::changes::{BASE_COMMIT_COUNT, Changes, Commit, Diff, FolderEntry, PullRequest};
use crate::error::Error;
use crate::github_like::{payloads, requests};
use crate::patches::{self, ComparedCommits, FilePatch};

impl GitHub {
    /// Builds the diff from the list of files, which is all that GitHub gives above 300 files or 20,000 lines.
    async fn diff_from_files(&self, pull: &PullRequest) -> Result<Diff, Error> {
        let path = ["pulls", &pull.number.to_string(), "files"];
        let files: Vec<ChangedFile> = self.api.get_all(&path, &[FULL_PAGES]).await?;
        let is_cut = files.len() < pull.details.changed_files;

        let merge_base = self.merge_base(pull).await?;

        let files = files.into_iter().map(FilePatch::from).collect();
        let commits = ComparedCommits { merge_base: &merge_base, head: &pull.head };
        let diff = patches::build_diff(self, files, commits).await?;
        Ok(Diff { is_cut, ..diff })
    }
}

#[async_trait]
impl Changes for GitHub {
    async fn pull(&self, number: u32) -> Result<Option<PullRequest>, Error> {
        requests::pull_request(&self.api, number).await
    }

    async fn merge_base(&self, pull: &PullRequest) -> Result<String, Error> {
        let range = format!("{}...{}", pull.base, pull.head);
        let comparison: Option<Comparison> = self.api.get(&["compare", &range], &[("per_page", "1")]).await?;
        Ok(comparison.ok_or_else(|| self.api.not_found())?.merge_base_commit.sha)
    }

    async fn diff(&self, pull: &PullRequest) -> Result<Diff, Error> {
        match self.api.get_diff(&["pulls", &pull.number.to_string()], "application/vnd.github.diff").await {
            Ok(bytes) => Ok(Diff { bytes, ..Diff::default() }),
            Err(Error::Refused(406 | 422, _)) => self.diff_from_files(pull).await,
            Err(error) => Err(error),
        }
    }

    async fn commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error> {
        let path = ["pulls", &pull.number.to_string(), "commits"];
        let commits: Vec<payloads::Commit> = self.api.get_all(&path, &[FULL_PAGES]).await?;
        Ok(commits.into_iter().map(Commit::from).collect())
    }

    async fn base_commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error> {
        let query = [("sha", pull.base.as_str()), ("per_page", BASE_COMMIT_COUNT)];
        let page = self.api.get_page::<payloads::Commit>(&["commits"], &query).await?;
        Ok(page.items.into_iter().map(Commit::from).collect())
    }

    async fn file(&self, path: &str, commit: &str) -> Result<Option<Vec<u8>>, Error> {
        self.api.get_file(&requests::file_path("contents", path), commit, "application/vnd.github.raw+json").await
    }

    async fn folder(&self, path: &str, commit: &str) -> Result<Vec<String>, Error> {
        Ok(self.folder_entries(path, commit).await?.into_iter().map(|entry| entry.name).collect())
    }

    async fn folder_entries(&self, path: &str, commit: &str) -> Result<Vec<FolderEntry>, Error> {
        requests::folder_entries(&self.api, path, commit).await
    }

    async fn link_target(&self, path: &str, commit: &str) -> Result<Option<String>, Error> {
        requests::link_target(&self.api, path, commit).await
    }

    /// Lists both kinds of CI result that GitHub has: commit statuses and check runs.
    async fn checks(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error> {
        let status_path = ["commits", &pull.head, "status"];
        let runs_path = ["commits", &pull.head, "check-runs"];
        let (statuses, runs) = tokio::try_join!(
            self.api.get::<CombinedStatus>(&status_path, &[FULL_PAGES]),
            self.api.get::<CheckRuns>(&runs_path, &[FULL_PAGES]),
        )?;
        let statuses = statuses.unwrap_or_default().statuses.into_iter().map(|status| (status.context, status.state));
        let runs = runs.unwrap_or_default().check_runs.into_iter();
        Ok(statuses.chain(runs.map(|run| (run.name, run.conclusion.unwrap_or_default()))).collect())
    }

    async fn reviewers(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error> {
        let reviews = self.api.get_all(&["pulls", &pull.number.to_string(), "reviews"], &[FULL_PAGES]).await?;
        let mut states = payloads::reviewer_states(&reviews, pull);
        states.extend(pull.details.requested_reviewers.iter().map(|name| (name.clone(), "unreviewed".to_owned())));
        Ok(states)
    }
}
