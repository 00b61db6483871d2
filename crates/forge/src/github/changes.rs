//! Reads a pull request on GitHub.

use std::collections::HashMap;

use async_trait::async_trait;

use super::client::{FULL_PAGES, GitHub};
use super::payloads::{BranchDetails, ChangedFile, CheckRuns, CombinedStatus, Comparison, Tree};
use crate::changes::{BASE_COMMIT_COUNT, Changes, Commit, Diff, FolderEntry, LINK_MODE, PullRequest};
use crate::error::Error;
use crate::github_like::{payloads, requests};
use crate::patches::{self, ComparedCommits, FilePatch, Hunks};

/// The number of names at which GitHub cuts a folder's contents.
const MAX_LISTED_CONTENTS: usize = 1000;

impl GitHub {
    /// Builds the diff from the list of files, which is all that GitHub gives above 300 files or 20,000 lines.
    async fn diff_from_files(&self, pull: &PullRequest) -> Result<Diff, Error> {
        let path = ["pulls", &pull.number.to_string(), "files"];
        let files: Vec<ChangedFile> = self.api.get_all(&path, &[FULL_PAGES]).await?;
        let is_cut = files.len() < pull.details.changed_files;

        let merge_base = self.merge_base(pull).await?;

        let mut files: Vec<_> = files.into_iter().map(|file| (file.sha.clone(), FilePatch::from(file))).collect();
        self.find_pure_renames(&mut files, &merge_base).await?;
        let files: Vec<_> = files.into_iter().map(|(_, file)| file).collect();
        let without_comments = files.iter().filter(|file| file.is_withheld());
        let without_comments =
            without_comments.filter_map(|file| file.new_path.clone().or(file.old_path.clone())).collect();

        let commits = ComparedCommits { merge_base: &merge_base, head: &pull.head };
        let diff = patches::build_diff(self, files, commits).await?;
        Ok(Diff { is_cut, without_comments, ..diff })
    }

    /// Gives empty hunks to each renamed file whose content has the same id as before. `files` have their new ids.
    async fn find_pure_renames(
        &self,
        files: &mut [(Option<String>, FilePatch)],
        merge_base: &str,
    ) -> Result<(), Error> {
        if files.iter().all(|(_, file)| file.unexplained_rename().is_none()) {
            return Ok(());
        }
        let tree: Option<Tree> = self.api.get(&["git", "trees", merge_base], &[("recursive", "1")]).await?;
        let old_ids: HashMap<_, _> =
            tree.iter().flat_map(|tree| &tree.tree).map(|entry| (entry.path.as_str(), &entry.sha)).collect();
        for (new_id, file) in files {
            let old_id = file.unexplained_rename().and_then(|(old_path, _)| old_ids.get(old_path));
            if old_id.is_some_and(|&old_id| Some(old_id) == new_id.as_ref()) {
                file.hunks = Hunks::Text(String::new());
            }
        }
        Ok(())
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

    async fn target_tip(&self, pull: &PullRequest) -> Result<String, Error> {
        let path = requests::file_path("branches", &pull.details.target_branch);
        let branch: Option<BranchDetails> = self.api.get_if_allowed(&path, &[]).await?;
        Ok(branch.map_or_else(|| pull.base.clone(), |branch| branch.commit.sha))
    }

    async fn diff(&self, pull: &PullRequest) -> Result<Diff, Error> {
        match self.api.get_diff(&["pulls", &pull.number.to_string()], "application/vnd.github.diff").await {
            Ok(bytes) => Ok(Diff { bytes, ..Diff::default() }),
            // A diff that is too large is refused, and one that takes too long is a server's error.
            Err(Error::Refused(406 | 422, _) | Error::Failed(_)) => self.diff_from_files(pull).await,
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
        let entries = requests::folder_entries(&self.api, path, commit).await?;
        if entries.len() < MAX_LISTED_CONTENTS {
            return Ok(entries);
        }
        let folder = if path.is_empty() { commit.to_owned() } else { format!("{commit}:{path}") };
        let tree: Tree = self.api.get(&["git", "trees", &folder], &[]).await?.ok_or_else(|| self.api.not_found())?;
        Ok(tree
            .tree
            .into_iter()
            .map(|entry| FolderEntry { name: entry.path, is_link: entry.mode == LINK_MODE })
            .collect())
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
            // A fine-grained token cannot be allowed to read check runs.
            self.api.get_if_allowed::<CheckRuns>(&runs_path, &[FULL_PAGES]),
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
