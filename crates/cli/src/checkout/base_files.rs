//! Reads a repository's settings and guidance from the base revision, so that a change cannot loosen its own review.

use precedent_domain::BaseFile;
use precedent_git::{ByteBudget, Repository};
use precedent_proto::v1;

use crate::exit::Failure;

/// The size of the largest file that is sent along with a diff.
const MAX_SENT_FILE_BYTES: usize = 1 << 20;
/// The total size of each set of files that is sent: the old versions, the new versions, and the base files.
const MAX_SENT_SET_BYTES: usize = 16 << 20;

/// Returns the budget for one set of files that is sent along with a diff.
pub(super) fn upload_budget() -> ByteBudget {
    ByteBudget::new(MAX_SENT_FILE_BYTES, MAX_SENT_SET_BYTES)
}

/// Returns the settings and guidance that the revision `base` has for the files at `paths`.
pub(super) async fn base_files(
    checkout: &Repository,
    base: &str,
    paths: impl Iterator<Item = &str>,
) -> Result<Vec<v1::BaseFile>, Failure> {
    // Git would split a name at a line feed, and would resolve `./` and `../` or refuse them.
    let plain_paths = paths.filter(|path| !path.contains('\n') && !path.contains("./"));
    let candidates = BaseFile::candidate_paths(plain_paths);
    let candidates: Vec<&str> = candidates.iter().map(String::as_str).collect();
    let contents = checkout.read_files(base, &candidates, &mut upload_budget()).await?;
    let found = candidates
        .into_iter()
        .zip(contents)
        .filter_map(|(path, content)| Some(v1::BaseFile { path: path.to_owned(), content: content? }));
    Ok(found.take(BaseFile::MAX_PER_REQUEST).collect())
}

/// Returns the default branch's settings and guidance for the files at `paths`, or none if there is no such branch.
///
/// This serves work that names no base. The checkout may itself be the change, so its own files are not used.
pub(crate) async fn default_branch_files(
    checkout: &Repository,
    paths: impl Iterator<Item = &str>,
) -> Result<Vec<v1::BaseFile>, Failure> {
    match checkout.default_branch().await {
        Ok(branch) => base_files(checkout, &branch, paths).await,
        Err(_) => Ok(Vec::new()),
    }
}
