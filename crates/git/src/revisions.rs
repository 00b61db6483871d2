//! Resolves the revisions that a user named, or left out, to the two ends of a change.

use crate::error::Error;
use crate::repository::Repository;

/// The usual names of a default branch, in the order in which they are tried.
const USUAL_DEFAULT_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];

/// The two ends of a change, as object ids.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChangeRange {
    /// The commit or tree at which the change starts.
    pub base: String,
    /// The revision that was named as the base, which may have moved on since the change branched off.
    pub target: String,
    /// The change's last commit, or `None` on a branch that has no commit yet.
    pub head: Option<String>,
}

impl Repository {
    /// Finds the change that starts at the merge base of `base` and `head`, and ends at `head`.
    ///
    /// `base` defaults to the [default branch](Self::default_branch), and `head` to `HEAD`. A branch name means the
    /// local branch, however stale, and the remote's only if there is no local one. `base` may also be a tree, which is
    /// used as it is. On a branch without commits, the change starts at the empty tree.
    pub async fn change_range(&self, base: Option<&str>, head: Option<&str>) -> Result<ChangeRange, Error> {
        let current_commit = self.resolve("HEAD", "commit").await;
        let head_id = match (head, current_commit) {
            (Some(name), _) => self.commit_id(name).await?,
            (None, Some(id)) => id,
            (None, None) if base.is_some() => return Err(Error::UnbornBranch),
            (None, None) => {
                let empty_tree = self.git(&["hash-object", "-t", "tree", "--stdin"]).text().await?;
                return Ok(ChangeRange { base: empty_tree.clone(), target: empty_tree, head: None });
            }
        };
        let base = match base {
            Some(name) => name.to_owned(),
            None => self.default_branch().await?,
        };
        let base_id = match self.resolve(&base, "commit").await {
            Some(id) => id,
            // A tree has no ancestors, and so no merge base. The empty tree is the base for a root commit.
            None if let Some(tree) = self.resolve(&base, "tree").await => {
                return Ok(ChangeRange { base: tree.clone(), target: tree, head: Some(head_id) });
            }
            None => self.commit_id(&base).await?,
        };

        // In the middle of a merge, the working tree already holds what the other side brings.
        let merge_head = self.resolve("MERGE_HEAD", "commit").await.filter(|_| head.is_none());
        let mut args = vec!["merge-base", &base_id, &head_id];
        args.extend(merge_head.as_deref());
        let Ok(merge_base) = self.git(&args).text().await else {
            let head = head.unwrap_or("HEAD").to_owned();
            return Err(self.explain_if_shallow(Error::NoMergeBase { base, head }).await);
        };
        Ok(ChangeRange { base: merge_base, target: base_id, head: Some(head_id) })
    }

    /// Returns the full name of the default branch, such as `refs/remotes/origin/main`.
    ///
    /// The remote's `HEAD` is preferred. After it come `main`, `master`, `trunk`, `develop` and the user's
    /// `init.defaultBranch`, first on the remote and then locally.
    pub async fn default_branch(&self) -> Result<String, Error> {
        let configured = self.git(&["config", "init.defaultBranch"]).text().await.ok();
        let names: Vec<&str> = USUAL_DEFAULT_BRANCHES.into_iter().chain(configured.as_deref()).collect();

        let mut candidates = vec![self.remote_ref("HEAD")];
        candidates.extend(names.iter().map(|name| self.remote_ref(name)));
        candidates.extend(names.iter().map(|name| format!("refs/heads/{name}")));
        for candidate in candidates {
            if self.resolve(&candidate, "commit").await.is_some() {
                return Ok(candidate);
            }
        }
        Err(self.explain_if_shallow(Error::NoDefaultBranch).await)
    }

    /// Resolves a name to a commit. CI checkouts have few local branches, so the remote's are tried too.
    async fn commit_id(&self, name: &str) -> Result<String, Error> {
        for candidate in [name, &self.remote_ref(name)] {
            if let Some(id) = self.resolve(candidate, "commit").await {
                return Ok(id);
            }
        }
        if let Some((base, head)) = name.split_once("...").or(name.split_once("..")) {
            return Err(Error::UnexpectedRange { base: base.to_owned(), head: head.to_owned() });
        }
        Err(self.explain_if_shallow(Error::UnknownCommit(name.to_owned())).await)
    }

    /// Returns the id of the object of this type that `name` leads to.
    ///
    /// The name is resolved first and peeled afterwards, because a suffix such as `^{commit}` would become part of the
    /// search text in a name such as `:/text`.
    pub(crate) async fn resolve(&self, name: &str, object_type: &str) -> Option<String> {
        let id = self.git(&["rev-parse", "--quiet", "--verify", "--end-of-options", name]).text().await.ok()?;
        if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        let peeled = format!("{id}^{{{object_type}}}");
        self.git(&["rev-parse", "--quiet", "--verify", &peeled]).text().await.ok()
    }

    fn remote_ref(&self, branch: &str) -> String {
        format!("refs/remotes/{}/{branch}", self.remote())
    }

    /// Adds advice on deepening the clone to an error about something missing, if the clone is shallow.
    async fn explain_if_shallow(&self, error: Error) -> Error {
        if self.is_shallow().await {
            Error::ShallowClone { cause: Box::new(error), remote: self.remote().to_owned() }
        } else {
            error
        }
    }
}
