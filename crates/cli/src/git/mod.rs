//! The user's checkout, read through git's plumbing, whose output does not follow the user's display settings.

mod change;
mod commits;
mod contents;
mod revisions;
mod semantic;
mod tree;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};
use std::process::Stdio;

use precedent_forge::Repo;
use precedent_text::one_line;
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::exit::Failure;
use crate::input;

pub(crate) struct Checkout {
    /// The top of the working tree. In a folder below it, git would show only that folder's changes.
    pub(crate) root: PathBuf,
    has_working_tree: bool,
    /// `origin`, unless the only remote has another name.
    remote: String,
}

impl Checkout {
    /// The repository that holds this folder.
    pub(crate) async fn at(folder: &Path) -> Result<Self, Failure> {
        let mut checkout = Self { root: folder.to_owned(), has_working_tree: false, remote: "origin".to_owned() };
        if checkout.line(&["rev-parse", "--is-inside-work-tree"]).await? == "true" {
            checkout.root = checkout.path(&["rev-parse", "--show-toplevel"]).await?;
            checkout.has_working_tree = true;
        }
        if let Some(only) = checkout.line(&["remote"]).await.ok().filter(|names| names.lines().count() == 1) {
            checkout.remote = only;
        }
        Ok(checkout)
    }

    /// The clone at `OWNER/NAME` in a folder of them.
    pub(crate) async fn among(folder: &Path, repo: &str) -> Result<Self, Failure> {
        let missing = |cause: &str| Failure::usage(format!("no clone of {repo} is in {}: {cause}", folder.display()));
        if !Path::new(repo).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(missing("that is no OWNER/NAME"));
        }
        if !folder.join(repo).is_dir() {
            return Err(missing("there is no such folder"));
        }
        Self::at(&folder.join(repo)).await.map_err(|it| missing(&it.message))
    }

    /// The name of `origin`, or else one that is made from where the repository is, and shared by its worktrees.
    pub(crate) async fn repo(&self) -> Result<Repo, Failure> {
        let url = self.line(&["remote", "get-url", "--", &self.remote]).await.ok();
        if let Some(repo) = url.filter(|url| url.contains(':')).and_then(|url| url.parse().ok()) {
            return Ok(repo);
        }
        let store = self.root.join(self.path(&["rev-parse", "--git-common-dir"]).await?);
        let store = store.canonicalize().map_err(Failure::usage)?;
        let folder = store.iter().rfind(|part| *part != ".git").unwrap_or_default().to_string_lossy();
        let folder: String = folder.chars().take(40).map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
        let hash = hex::encode(&Sha256::digest(store.as_os_str().as_encoded_bytes())[..4]);
        format!("local/{folder}-{hash}").parse().map_err(Failure::usage)
    }

    async fn path(&self, args: &[&str]) -> Result<PathBuf, Failure> {
        let mut bytes = self.output(args, Vec::new()).await?;
        bytes.pop_if(|last| *last == b'\n');
        Ok(OsString::from_vec(bytes).into())
    }

    async fn line(&self, args: &[&str]) -> Result<String, Failure> {
        Ok(String::from_utf8_lossy(&self.output(args, Vec::new()).await?).trim().to_owned())
    }

    /// Runs git, and stops it if it writes more than the largest diff.
    async fn output(&self, args: &[&str], input: Vec<u8>) -> Result<Vec<u8>, Failure> {
        let unrunnable = |error| Failure::usage(format!("cannot run git: {error}"));
        let mut child = Command::new("git")
            .current_dir(&self.root)
            .arg("--no-optional-locks")
            // With either of these, a user's settings would pass source files off as binary.
            .args(["-c", "core.bigFileThreshold=512m", "-c", "core.attributesFile=/dev/null"])
            .args(args)
            // It would override the number of context lines.
            .env_remove("GIT_DIFF_OPTS")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(unrunnable)?;
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        // If git stops reading, its exit status says why.
        tokio::spawn(async move { stdin.write_all(&input).await });
        let read = async {
            let bytes = input::at_most(stdout, precedent_diff::MAX_BYTES).await.map_err(unrunnable)?;
            bytes.ok_or_else(|| Failure::usage(precedent_diff::Error::TooLarge))
        };
        let (bytes, ended) =
            tokio::try_join!(biased; read, async { child.wait_with_output().await.map_err(unrunnable) })?;
        if !ended.status.success() {
            let complaint = one_line(&String::from_utf8_lossy(&ended.stderr));
            return Err(Failure::usage(format!("git {}: {}", args[0], complaint.trim_start_matches("fatal: "))));
        }
        Ok(bytes)
    }
}
