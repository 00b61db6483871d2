//! From what the user typed, or did not, to the two ends of a change.

use super::Checkout;
use crate::exit::Failure;

const USUAL_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];

/// Object ids.
pub(super) struct Ends {
    pub(super) base: String,
    /// `None` before the first commit.
    pub(super) head: Option<String>,
}

impl Checkout {
    pub(super) async fn ends(&self, base: Option<&str>, head: Option<&str>) -> Result<Ends, Failure> {
        let head_id = match (head, self.resolve("HEAD", "commit").await) {
            (Some(name), _) => self.commit(name).await?,
            (None, Some(id)) => id,
            (None, None) if base.is_some() => {
                return Err(Failure::usage("this branch has no commit yet; leave out --base"));
            }
            (None, None) => {
                return Ok(Ends { base: self.line(&["hash-object", "-t", "tree", "--stdin"]).await?, head: None });
            }
        };
        let base = match base {
            Some(name) => name.to_owned(),
            None => self.default_branch().await?,
        };
        let base_id = match self.resolve(&base, "commit").await {
            Some(id) => id,
            // A tree has no ancestors. The empty one is how a root commit is reviewed.
            None if let Some(tree) = self.resolve(&base, "tree").await => {
                return Ok(Ends { base: tree, head: Some(head_id) });
            }
            None => self.commit(&base).await?,
        };
        // In the middle of a merge, the working tree already holds what the other side brings.
        let merging = self.resolve("MERGE_HEAD", "commit").await.filter(|_| head.is_none());
        let tips = [Some(base_id), Some(head_id.clone()), merging];
        let command: Vec<_> = ["merge-base"].into_iter().chain(tips.iter().flatten().map(String::as_str)).collect();
        match self.line(&command).await {
            Ok(base) => Ok(Ends { base, head: Some(head_id) }),
            Err(_) => {
                Err(self.lacking(format!("{base} and {} have no commit in common", head.unwrap_or("HEAD")), "").await)
            }
        }
    }

    /// CI checkouts have few local branches, so a name may also be one of the remote's.
    async fn commit(&self, name: &str) -> Result<String, Failure> {
        for candidate in [name.to_owned(), format!("refs/remotes/{}/{name}", self.remote)] {
            if let Some(id) = self.resolve(&candidate, "commit").await {
                return Ok(id);
            }
        }
        match name.split_once("...").or(name.split_once("..")) {
            Some((base, head)) => {
                Err(Failure::usage(format!("give a range as two flags: --base {base} --head {head}")))
            }
            None => Err(self.lacking(format!("this repository has no commit {name:?}"), "").await),
        }
    }

    /// The name is resolved before it is peeled, because a suffix would become part of a form such as `:/text`.
    async fn resolve(&self, name: &str, kind: &str) -> Option<String> {
        let id = self.line(&["rev-parse", "--quiet", "--verify", "--end-of-options", name]).await.ok()?;
        let id = id.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(id)?;
        self.line(&["rev-parse", "--quiet", "--verify", &format!("{id}^{{{kind}}}")]).await.ok()
    }

    pub(super) async fn default_branch(&self) -> Result<String, Failure> {
        let remote = format!("refs/remotes/{}", self.remote);
        let configured = self.line(&["config", "init.defaultBranch"]).await.ok();
        let names: Vec<_> = USUAL_BRANCHES.into_iter().chain(configured.as_deref()).collect();
        let on_remote = ["HEAD"].iter().chain(&names).map(|name| format!("{remote}/{name}"));
        for candidate in on_remote.chain(names.iter().map(|name| format!("refs/heads/{name}"))) {
            if self.resolve(&candidate, "commit").await.is_some() {
                return Ok(candidate);
            }
        }
        Err(self.lacking("cannot tell which branch is the default".to_owned(), "; name it with --base").await)
    }

    /// In a shallow clone, the likely cause of anything missing is that it was never fetched.
    async fn lacking(&self, what: String, advice: &str) -> Failure {
        if self.line(&["rev-parse", "--is-shallow-repository"]).await.is_ok_and(|answer| answer == "true") {
            let remote = &self.remote;
            return Failure::usage(format!(
                "{what}, and this clone is shallow. Deepen it with \
                 `git fetch --unshallow {remote} '+refs/heads/*:refs/remotes/{remote}/*'`, \
                 or in CI set `fetch-depth: 0` (GitHub, Gitea) or `GIT_DEPTH: 0` (GitLab)"
            ));
        }
        Failure::usage(format!("{what}{advice}"))
    }
}
