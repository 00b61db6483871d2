//! The index as a commit, so that a staged change is read as any other is.

use crate::command::failure;
use crate::error::Error;
use crate::repository::Repository;

/// The author and the committer of that commit. The user need not have told git a name yet.
const IDENTITY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "Precedent"),
    ("GIT_AUTHOR_EMAIL", ""),
    ("GIT_COMMITTER_NAME", "Precedent"),
    ("GIT_COMMITTER_EMAIL", ""),
];

impl Repository {
    /// Writes what is staged as a commit on top of `parent`, and returns its id.
    ///
    /// No reference names the commit, so git collects it in time, as it does a dropped stash.
    pub async fn commit_index(&self, parent: Option<&str>) -> Result<String, Error> {
        if !self.has_working_tree() {
            return Err(Error::NoWorkingTree);
        }
        let tree = self.git(&["write-tree"]).text().await?;
        let mut args =
            vec!["commit-tree", "--no-gpg-sign", "-m", "The staged change, which is not committed yet", &tree];
        args.extend(parent.into_iter().flat_map(|id| ["-p", id]));
        let output = self.git(&args).build().envs(IDENTITY).output().await.map_err(Error::Process)?;
        if !output.status.success() {
            return Err(failure("commit-tree", &output.stderr));
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    /// Whether the current branch has a commit.
    pub async fn has_head(&self) -> bool {
        self.resolve("HEAD", "commit").await.is_some()
    }
}
