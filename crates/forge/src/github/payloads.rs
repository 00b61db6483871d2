//! The objects of GitHub's REST API that Gitea does not share. The others are in [`crate::github_like::payloads`].

use std::collections::HashMap;

use serde::Deserialize;

use crate::github_like::payloads::CommitRef;
use crate::listed_repo::ListedRepo;
use crate::patches::{FilePatch, Hunks};

#[derive(Deserialize)]
pub(super) struct AppInfo {
    pub(super) slug: String,
    pub(super) permissions: Option<HashMap<String, String>>,
    pub(super) events: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub(super) struct Meta {
    pub(super) installed_version: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct BranchDetails {
    pub(super) commit: CommitRef,
}

#[derive(Deserialize)]
pub(super) struct Tree {
    pub(super) tree: Vec<TreeEntry>,
}

#[derive(Deserialize)]
pub(super) struct TreeEntry {
    pub(super) path: String,
    pub(super) mode: String,
    pub(super) sha: String,
}

#[derive(Deserialize)]
pub(super) struct InstallationToken {
    pub(super) token: String,
}

#[derive(Deserialize)]
pub(super) struct ChangedFile {
    filename: String,
    /// GitHub sends this field only for a file that was renamed or copied.
    previous_filename: Option<String>,
    status: String,
    /// The id of the file's new content.
    pub(super) sha: Option<String>,
    /// GitHub leaves this field out for a file that is binary, too large or only renamed.
    patch: Option<String>,
}

impl From<ChangedFile> for FilePatch {
    fn from(file: ChangedFile) -> Self {
        let old_path = file.previous_filename.unwrap_or_else(|| file.filename.clone());
        Self {
            old_path: (file.status != "added").then_some(old_path),
            new_path: (file.status != "removed").then_some(file.filename),
            mode: None,
            // A file that is too large may count no changed lines either, so only its content tells what happened.
            hunks: file.patch.map_or(Hunks::Withheld, Hunks::Text),
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Comparison {
    pub(super) merge_base_commit: CommitRef,
}

#[derive(Default, Deserialize)]
pub(super) struct CombinedStatus {
    pub(super) statuses: Vec<CommitStatus>,
}

#[derive(Deserialize)]
pub(super) struct CommitStatus {
    pub(super) context: String,
    pub(super) state: String,
}

#[derive(Default, Deserialize)]
pub(super) struct CheckRuns {
    pub(super) check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
pub(super) struct CheckRun {
    pub(super) name: String,
    /// This field is null until the run ends.
    pub(super) conclusion: Option<String>,
}

/// What the list of a whole repository's review comments is read for.
#[derive(Deserialize)]
pub(super) struct ListedComment {
    pub(super) id: u64,
    pub(super) updated_at: String,
    pub(super) pull_request_url: String,
}

/// What a sync needs of a review comment besides the fields of a [`CommentRow`](crate::row::CommentRow).
#[derive(Deserialize)]
pub(super) struct CommentDetails {
    pub(super) id: u64,
    pub(super) updated_at: String,
    /// A comment without its commit is still stored, but gets no outcome.
    pub(super) original_commit_id: Option<String>,
    /// Old comments, and those on a whole file, have no line.
    pub(super) original_line: Option<u32>,
    /// This field is null unless the comment is on several lines.
    pub(super) original_start_line: Option<u32>,
    /// `LEFT` or `RIGHT`, for the last line and for the first.
    pub(super) side: Option<String>,
    pub(super) start_side: Option<String>,
    pub(super) reactions: Option<ReactionCounts>,
    pub(super) author_association: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct ReactionCounts {
    pub(super) total_count: u64,
}

/// One page of the repositories on which an app is installed.
#[derive(Default, Deserialize)]
pub(super) struct InstalledRepos {
    pub(super) total_count: usize,
    pub(super) repositories: Vec<ListedRepo>,
}
