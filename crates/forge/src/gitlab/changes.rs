//! Reads a merge request on GitLab.

use std::collections::{BTreeSet, HashMap, HashSet};

use async_trait::async_trait;

use super::client::{FULL_PAGES, GitLab};
use super::payloads::{self, Branch, FileDiff, MergeRequest, Reviewer, TreeEntry};
use crate::changes::{BASE_COMMIT_COUNT, Changes, Commit, Diff, FolderEntry, LINK_MODE, PullRequest};
use crate::error::Error;
use crate::patches::{self, ComparedCommits, FilePatch, Hunks};

/// The query parameter for a page of diffs. Larger pages make some versions of GitLab fail.
const DIFF_PAGES: (&str, &str) = ("per_page", "30");
/// The most folders that are listed, at each of the two commits, to learn which renamed files are unchanged.
const MAX_COMPARED_FOLDERS: usize = 150;

impl GitLab {
    /// Lists a folder. A missing one has no entries.
    async fn tree(&self, path: &str, commit: &str) -> Result<Vec<TreeEntry>, Error> {
        match self.api.get_all(&["repository", "tree"], &[FULL_PAGES, ("ref", commit), ("path", path)]).await {
            Err(Error::Refused(404, _)) => Ok(Vec::new()),
            listed => listed,
        }
    }

    /// Gives empty hunks to each renamed file whose content has the same id as before. GitLab says so only since 18.4.
    async fn find_pure_renames(&self, files: &mut [FilePatch], commits: ComparedCommits<'_>) -> Result<(), Error> {
        let (old_paths, new_paths): (Vec<_>, Vec<_>) = files.iter().filter_map(FilePatch::unexplained_rename).unzip();
        let (old_ids, new_ids) = tokio::try_join!(
            self.content_ids(&old_paths, commits.merge_base),
            self.content_ids(&new_paths, commits.head)
        )?;
        for file in files {
            let ids = file.unexplained_rename().and_then(|(old, new)| old_ids.get(old).zip(new_ids.get(new)));
            if ids.is_some_and(|(old, new)| old == new) {
                file.hunks = Hunks::Text(String::new());
            }
        }
        Ok(())
    }

    /// Returns the id of each file's content, by its path, for the folders that `paths` are in.
    async fn content_ids(&self, paths: &[&str], commit: &str) -> Result<HashMap<String, String>, Error> {
        let folders: BTreeSet<_> =
            paths.iter().map(|path| path.rsplit_once('/').map_or("", |(folder, _)| folder)).collect();
        let mut ids = HashMap::new();
        for folder in folders.into_iter().take(MAX_COMPARED_FOLDERS) {
            for TreeEntry { name, id, .. } in self.tree(folder, commit).await? {
                ids.extend(id.map(|id| (format!("{folder}/{name}").trim_start_matches('/').to_owned(), id)));
            }
        }
        Ok(ids)
    }
}

#[async_trait]
impl Changes for GitLab {
    async fn pull(&self, number: u32) -> Result<Option<PullRequest>, Error> {
        let request: Option<MergeRequest> = self.api.get(&["merge_requests", &number.to_string()], &[]).await?;
        Ok(request.map(|request| request.into_pull_request(number)))
    }

    async fn diff(&self, pull: &PullRequest) -> Result<Diff, Error> {
        let path = ["merge_requests", &pull.number.to_string(), "diffs"];
        // GitLab 17.11.0 names no further page here.
        let expected = pull.details.changed_files;
        let files: Vec<FileDiff> = self.api.get_at_least(&path, &[DIFF_PAGES], expected).await?;
        let mut files: Vec<_> = files.into_iter().map(FilePatch::from).collect();
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert((file.old_path.clone(), file.new_path.clone())));
        let is_cut = pull.details.is_file_list_cut || files.len() < expected;

        let commits = ComparedCommits { merge_base: &pull.details.merge_base, head: &pull.head };
        self.find_pure_renames(&mut files, commits).await?;
        Ok(Diff { is_cut, ..patches::build_diff(self, files, commits).await? })
    }

    async fn target_tip(&self, pull: &PullRequest) -> Result<String, Error> {
        let branch: Option<Branch> =
            self.api.get_if_allowed(&["repository", "branches", &pull.details.target_branch], &[]).await?;
        Ok(branch.map_or_else(|| pull.base.clone(), |branch| branch.commit.id))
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
        let entries = self.tree(path, commit).await?.into_iter();
        Ok(entries.map(|entry| FolderEntry { name: entry.name, is_link: entry.mode == LINK_MODE }).collect())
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
