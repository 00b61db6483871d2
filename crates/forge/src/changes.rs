//! The [`Changes`] trait, which reads what a pull request changes, and the types that it returns.

use async_trait::async_trait;

use crate::error::Error;

/// The number of requests that are sent to a forge at the same time.
pub(crate) const CONCURRENT_REQUESTS: usize = 8;

/// The number of the target branch's commits to fetch, as a query value. This many show a team's habits.
pub(crate) const BASE_COMMIT_COUNT: &str = "30";

/// A pull request, or a merge request on GitLab, as it was when it was fetched.
#[derive(Debug, Clone)]
pub struct PullRequest {
    pub number: u32,
    pub title: String,
    pub description: String,
    /// The id of the last commit of the source branch.
    pub head: String,
    /// The id of the target branch's commit. It is empty while GitLab is still computing the diff of a push.
    pub base: String,
    pub is_open: bool,
    pub is_draft: bool,
    pub(crate) details: PullRequestDetails,
}

impl PullRequest {
    /// Returns the login of the author, unless the account has been deleted.
    pub fn author(&self) -> Option<&str> {
        self.details.author.as_deref()
    }

    pub fn labels(&self) -> &[String] {
        &self.details.labels
    }

    pub fn target_branch(&self) -> &str {
        &self.details.target_branch
    }
}

/// What a forge said about a pull request and its client needs again later. Each forge fills only the fields it uses.
#[derive(Debug, Clone, Default)]
pub(crate) struct PullRequestDetails {
    /// The login of the pull request's author.
    pub(crate) author: Option<String>,
    pub(crate) labels: Vec<String>,
    /// The people and teams whose review is still awaited.
    pub(crate) requested_reviewers: Vec<String>,
    /// The number of changed files, against which a list of them is checked.
    pub(crate) changed_files: usize,
    /// Whether the forge has said that it lists only some of the changed files.
    pub(crate) is_file_list_cut: bool,
    /// The id of the commit at which the two branches part.
    pub(crate) merge_base: String,
    pub(crate) target_branch: String,
    /// The name of the source branch, unless that is in a fork.
    pub(crate) source_branch: Option<String>,
    /// The id of the head's CI pipeline, unless that runs in a fork or on a merged result.
    pub(crate) pipeline_id: Option<u64>,
    /// The status of the head's CI pipeline.
    pub(crate) pipeline_status: Option<String>,
}

/// A commit of a pull request or of its target branch.
#[derive(Debug, Clone)]
pub struct Commit {
    pub id: String,
    pub message: String,
    /// Whether the committer signed it. This is `None` if the forge does not say, or made the commit itself.
    pub signed: Option<bool>,
    pub is_merge: bool,
}

/// A pull request's diff.
#[derive(Debug, Default)]
pub struct Diff {
    /// The diff in git's format.
    pub bytes: Vec<u8>,
    /// The files that the diff names without their hunks, because the forge gives neither those nor the content.
    pub withheld: Vec<String>,
    /// The files on whose lines the forge takes no comment, because it does not show their diff.
    pub without_comments: Vec<String>,
    /// Whether the forge's list of files stops short, so that some changed files are not even named.
    pub is_cut: bool,
}

/// A pull request with its diff and its commits, all at the same head.
pub struct Revision {
    pub pull: PullRequest,
    pub diff: Diff,
    /// The pull request's commits, oldest first.
    pub commits: Vec<Commit>,
}

/// The name that stands for the last commit of the default branch, wherever a commit is asked for.
pub(crate) const DEFAULT_BRANCH: &str = "HEAD";

/// Git's mode for a symbolic link.
pub(crate) const LINK_MODE: &str = "120000";

/// A file, a link or a folder within a folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FolderEntry {
    pub name: String,
    pub is_link: bool,
}

/// Read-only access to one repository's pull requests and files.
#[async_trait]
pub trait Changes: Send + Sync {
    /// Fetches a pull request. Returns `None` if there is none with that number.
    async fn pull(&self, number: u32) -> Result<Option<PullRequest>, Error>;

    /// Fetches a pull request's diff against its merge base.
    async fn diff(&self, pull: &PullRequest) -> Result<Diff, Error>;

    /// Returns the id of the commit at which the two branches part, from which the diff starts.
    async fn merge_base(&self, pull: &PullRequest) -> Result<String, Error> {
        Ok(pull.details.merge_base.clone())
    }

    /// Returns the id of the target branch's latest commit. [`PullRequest::base`] may be as old as the last push.
    async fn target_tip(&self, pull: &PullRequest) -> Result<String, Error> {
        Ok(pull.base.clone())
    }

    /// Lists a pull request's commits, oldest first.
    async fn commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error>;

    /// Lists the latest commits of the target branch.
    async fn base_commits(&self, pull: &PullRequest) -> Result<Vec<Commit>, Error>;

    /// Fetches a file's content at a commit. Returns `None` if the file is missing or larger than 2 MiB.
    async fn file(&self, path: &str, commit: &str) -> Result<Option<Vec<u8>>, Error>;

    /// Lists the names in a folder, whose path has no slash at either end. A missing folder has no names.
    async fn folder(&self, path: &str, commit: &str) -> Result<Vec<String>, Error>;

    /// Does as [`Self::folder`], and says which entries are symbolic links. The default knows of none.
    async fn folder_entries(&self, path: &str, commit: &str) -> Result<Vec<FolderEntry>, Error> {
        Ok(self.folder(path, commit).await?.into_iter().map(|name| FolderEntry { name, is_link: false }).collect())
    }

    /// Returns where the link at `path` points, or `None` if [`Self::file`] follows it without help.
    async fn link_target(&self, _path: &str, _commit: &str) -> Result<Option<String>, Error> {
        Ok(None)
    }

    /// Lists the CI jobs on the head as `(name, state)`. The state is the forge's own word.
    async fn checks(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error>;

    /// Lists what reviewers have done as `(login, state)`, in the order of events. The state is the forge's own word.
    async fn reviewers(&self, pull: &PullRequest) -> Result<Vec<(String, String)>, Error>;
}
