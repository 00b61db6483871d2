//! Finding the settings and the ignore lists of all folders. A review can read beyond those that its change touches.

use precedent_domain::BaseFile;
use precedent_git::{ByteBudget, Error, Lookup, Repository};

const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_TOTAL_BYTES: usize = 16 << 20;

/// Returns the path and the content of each settings file and ignore list that `revision` has below its root.
pub async fn folder_policy_files(repository: &Repository, revision: &str) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let mut all_paths = repository.all_paths(revision)?;
    let mut paths = Vec::new();
    while let Some(path) = all_paths.next().await? {
        if BaseFile::is_folder_policy(&path) {
            paths.push(path);
        }
    }
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let names: Vec<_> = paths.iter().map(String::as_str).collect();
    let mut budget = ByteBudget::new(MAX_FILE_BYTES, MAX_TOTAL_BYTES);
    let lookups = repository.read_through_links(revision, &names, &mut budget).await?;
    let found = paths.into_iter().zip(lookups).filter_map(|(path, lookup)| match lookup {
        Lookup::Found(content) => Some((path, content)),
        _ => None,
    });
    Ok(found.collect())
}
