//! Finds the name of a checkout's repository, and the checkout that has a given name.

use std::path::{Component, Path, PathBuf};

use precedent_domain::Repo;
use precedent_git::Repository;
use sha2::{Digest, Sha256};

use crate::exit::Failure;

/// The most characters of a folder's name that go into a local repository's name.
const MAX_FOLDER_CHARS: usize = 40;

/// Returns the name in the remote's URL or, failing that, one that is made from the repository's location.
pub(crate) async fn repo_name(checkout: &Repository) -> Result<Repo, Failure> {
    // A URL without a colon is a local path.
    if let Some(url) = checkout.remote_url().await
        && url.contains(':')
        && let Ok(repo) = url.parse()
    {
        return Ok(repo);
    }
    local_name(checkout).await
}

/// Returns `local/FOLDER-HASH`, which all worktrees of a repository share.
async fn local_name(checkout: &Repository) -> Result<Repo, Failure> {
    let git_dir = checkout.common_dir().await?.canonicalize().map_err(Failure::usage)?;
    let folder = git_dir.iter().rfind(|part| *part != ".git").unwrap_or_default().to_string_lossy();
    let slug: String =
        folder.chars().take(MAX_FOLDER_CHARS).map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
    let digest = Sha256::digest(git_dir.as_os_str().as_encoded_bytes());
    format!("local/{slug}-{}", hex::encode(&digest[..4])).parse().map_err(Failure::usage)
}

/// Returns the name of the repository that contains the current folder, if there is one.
pub(crate) async fn current_repo_name() -> Option<Repo> {
    let checkout = Repository::open(Path::new(".")).await.ok()?;
    repo_name(&checkout).await.ok()
}

/// Returns the repository that `--repo` names, or else the one that contains the current folder.
pub(crate) async fn repo_or_current(named: Option<Repo>) -> Result<Repo, Failure> {
    match named {
        Some(repo) => Ok(repo),
        None => current_repo_name().await.ok_or_else(|| Failure::usage("this is not a git checkout; give --repo")),
    }
}

/// Returns the path from the checkout's root to the current folder.
pub(crate) fn current_folder(checkout: &Repository) -> Result<PathBuf, Failure> {
    let root = checkout.root().canonicalize().map_err(Failure::usage)?;
    let current = std::env::current_dir().map_err(Failure::usage)?;
    Ok(current.strip_prefix(root).map(Path::to_owned).unwrap_or_default())
}

/// Opens the clone of `repo`, which is an `OWNER/NAME`, in a folder of clones.
pub(crate) async fn open_clone(clones: &Path, repo: &str) -> Result<Repository, Failure> {
    let missing = |cause: &str| Failure::usage(format!("no clone of {repo} is in {}: {cause}", clones.display()));
    if !Path::new(repo).components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(missing("that is no OWNER/NAME"));
    }
    let folder = clones.join(repo);
    if !folder.is_dir() {
        return Err(missing("there is no such folder"));
    }
    Repository::open(&folder).await.map_err(|error| missing(&error.to_string()))
}
