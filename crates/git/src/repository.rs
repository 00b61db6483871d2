//! Finds a repository on disk, and says where it is and where it came from.

use std::path::{Path, PathBuf};

use crate::command::GitCommand;
use crate::error::Error;

/// A git repository on disk, with or without a working tree.
#[derive(Debug, Clone)]
pub struct Repository {
    root: PathBuf,
    has_working_tree: bool,
    remote: String,
    /// Whether the repository is our own, so that the user's settings for git do not apply to it.
    is_isolated: bool,
}

impl Repository {
    /// Opens the repository that contains `folder`.
    pub async fn open(folder: &Path) -> Result<Self, Error> {
        let has_working_tree = GitCommand::new(folder, &["rev-parse", "--is-inside-work-tree"]).text().await? == "true";
        // Commands run at the top of the working tree. In a folder below it, git would show only that folder's changes.
        let root = if has_working_tree {
            GitCommand::new(folder, &["rev-parse", "--show-toplevel"]).path().await?
        } else {
            folder.to_owned()
        };
        let remote = match GitCommand::new(&root, &["remote"]).text().await {
            Ok(names) if names.lines().count() == 1 => names,
            _ => "origin".to_owned(),
        };
        Ok(Self { root, has_working_tree, remote, is_isolated: false })
    }

    /// Makes a bare repository without hooks in `folder`, which must exist, or opens the one that is there.
    pub async fn init_bare(folder: &Path) -> Result<Self, Error> {
        let root = folder.to_owned();
        let repository = Self { root, has_working_tree: false, remote: "origin".to_owned(), is_isolated: true };
        repository.git(&["init", "--quiet", "--bare", "--template="]).bytes().await?;
        Ok(repository)
    }

    /// Whether the clone lacks the commits before some point.
    pub async fn is_shallow(&self) -> bool {
        self.git(&["rev-parse", "--is-shallow-repository"]).text().await.is_ok_and(|answer| answer == "true")
    }

    /// Whether the working tree may lack some tracked files on purpose.
    pub async fn is_sparse(&self) -> bool {
        self.git(&["config", "--bool", "core.sparseCheckout"]).text().await.is_ok_and(|answer| answer == "true")
    }

    /// Returns the top of the working tree or, if there is none, the folder that was opened.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn has_working_tree(&self) -> bool {
        self.has_working_tree
    }

    /// Returns the URL of `origin`, or of the only remote if that has another name. The URL may hold credentials.
    pub async fn remote_url(&self) -> Option<String> {
        self.git(&["remote", "get-url", "--", &self.remote]).text().await.ok()
    }

    /// Returns the git directory that all worktrees of this repository share. The path is not canonical.
    pub async fn common_dir(&self) -> Result<PathBuf, Error> {
        let folder = self.git(&["rev-parse", "--git-common-dir"]).path().await?;
        Ok(self.root.join(folder))
    }

    /// Makes a clone in the empty `folder`, whose working tree holds the commit with this id.
    ///
    /// The clone borrows this repository's objects instead of copying them.
    pub async fn clone_at(&self, commit_id: &str, folder: &Path) -> Result<Self, Error> {
        let destination = folder.to_string_lossy();
        self.git(&["clone", "--quiet", "--shared", "--no-checkout", "--", ".", &destination]).bytes().await?;
        let clone = Self::open(folder).await?;
        clone.git(&["read-tree", "--reset", "-u", commit_id]).bytes().await?;
        Ok(clone)
    }

    /// Returns the remote's name, which is `origin` unless the only remote has another.
    pub(crate) fn remote(&self) -> &str {
        &self.remote
    }

    pub(crate) fn git<'a>(&'a self, args: &'a [&'a str]) -> GitCommand<'a> {
        GitCommand::new(&self.root, args).isolated(self.is_isolated)
    }
}
