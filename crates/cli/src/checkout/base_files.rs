//! Reads a repository's settings and guidance from the base revision, so that a change cannot loosen its own review.

use std::collections::HashSet;
use std::path::Path;

use precedent_analysis::{Policy, PolicyError};
use precedent_domain::BaseFile;
use precedent_git::{ByteBudget, Lookup, Repository};
use precedent_proto::v1;
use precedent_snapshot::folder_policy_files;

use crate::exit::Failure;

/// The size of the largest file that is sent along with a diff.
const MAX_SENT_FILE_BYTES: usize = 1 << 20;
/// The total size of each set of files that is sent: the old versions, the new versions, and the base files.
const MAX_SENT_SET_BYTES: usize = 16 << 20;

/// Returns the budget for one set of files that is sent along with a diff.
pub(super) fn upload_budget() -> ByteBudget {
    ByteBudget::new(MAX_SENT_FILE_BYTES, MAX_SENT_SET_BYTES)
}

/// Reads the policy in the base files of a request.
pub(crate) fn read_policy(files: &[v1::BaseFile]) -> Result<Policy, PolicyError> {
    Policy::read(&files.iter().map(|file| (file.path.clone(), file.content.clone())).collect::<Vec<_>>())
}

/// Returns the settings and guidance that the revision `base` has for the files at `paths`, and then every other
/// folder's settings and ignore list, because a model may read there too.
///
/// A file that is there but cannot be read gets a note, since its absence would loosen the review unseen.
pub(super) async fn base_files(
    checkout: &Repository,
    base: &str,
    paths: impl Iterator<Item = &str>,
    notes: &mut Vec<String>,
) -> Result<Vec<v1::BaseFile>, Failure> {
    // Git would split a name at a line feed, and would resolve `./` and `../` or refuse them.
    let plain_paths = paths.filter(|path| !path.contains('\n') && !path.contains("./"));
    let candidates = BaseFile::candidate_paths(plain_paths);
    let candidates: Vec<&str> = candidates.iter().map(String::as_str).collect();
    let lookups = checkout.read_through_links(base, &candidates, &mut upload_budget()).await?;

    let mut files = Vec::new();
    for (path, lookup) in candidates.into_iter().zip(lookups) {
        match lookup {
            Lookup::Found(content) => files.push(v1::BaseFile { path: path.to_owned(), content }),
            Lookup::TooLarge => notes.extend(BaseFile::unread_note(path, BaseFile::TOO_LARGE)),
            Lookup::BrokenLink => notes.extend(BaseFile::unread_note(path, BaseFile::BROKEN_LINK)),
            _ => {}
        }
    }
    let known: HashSet<_> = files.iter().map(|file| file.path.clone()).collect();
    let others = folder_policy_files(checkout, base).await?.into_iter().filter(|(path, _)| !known.contains(path));
    files.extend(others.map(|(path, content)| v1::BaseFile { path, content }));
    if files.len() > BaseFile::MAX_PER_REQUEST {
        notes.push(format!("Only {} files of settings and guidance were used.", BaseFile::MAX_PER_REQUEST));
        files.truncate(BaseFile::MAX_PER_REQUEST);
    }
    Ok(files)
}

/// Adds the default branch's settings and ignore list if `files` has neither, as for one commit of an old branch.
///
/// Nothing is added if the default branch has a commit of the change, which could then loosen its own review.
pub(super) async fn add_newer_policy(
    checkout: &Repository,
    base: &str,
    head: Option<&str>,
    files: &mut Vec<v1::BaseFile>,
    notes: &mut Vec<String>,
) -> Result<(), Failure> {
    let is_policy = |file: &v1::BaseFile| BaseFile::is_policy(&file.path);
    if files.iter().any(is_policy) {
        return Ok(());
    }
    let Ok(from_default) = checkout.change_range(None, head).await else { return Ok(()) };
    if checkout.commits(Some(base), &from_default.base, 1).await.is_ok_and(|shared| shared.is_empty()) {
        let newer = base_files(checkout, &from_default.target, std::iter::empty(), &mut Vec::new()).await?;
        let count = files.len();
        files.splice(..0, newer.into_iter().filter(is_policy));
        if files.len() > count {
            notes.push("The base has no settings and no ignore list, so those of the default branch apply.".to_owned());
        }
        files.truncate(BaseFile::MAX_PER_REQUEST);
    }
    Ok(())
}

/// Returns the default branch's settings and guidance for the files at `paths`, or notes that there is no such branch.
///
/// This serves work that names no base. The checkout may itself be the change, so its own files are not used.
pub(crate) async fn default_branch_files(
    checkout: &Repository,
    paths: impl Iterator<Item = &str>,
    notes: &mut Vec<String>,
) -> Result<Vec<v1::BaseFile>, Failure> {
    match checkout.default_branch().await {
        Ok(branch) => base_files(checkout, &branch, paths, notes).await,
        Err(error) => {
            notes.push(settings_not_read(&error));
            Ok(Vec::new())
        }
    }
}

/// Returns a note if `folder` is in a checkout although git would not open it, as it will not open another user's.
pub(crate) fn note_on_unopened_checkout(folder: &Path, error: &precedent_git::Error) -> Option<String> {
    let folder = folder.canonicalize().ok()?;
    folder.ancestors().any(|ancestor| ancestor.join(".git").exists()).then(|| settings_not_read(error))
}

fn settings_not_read(cause: &precedent_git::Error) -> String {
    format!("The repository's settings, its .precedentignore among them, were not read: {cause}.")
}
