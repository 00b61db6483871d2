//! Adding up a series of commits, so that every line number is the last commit's.

use std::collections::{HashMap, HashSet};

use crate::change::{Change, FileChange};
use crate::error::Error;
use crate::hunk::Hunk;
use crate::patch::Patch;

/// The most bytes of hunks that are composed in all. Each commit that touches a file walks all that is known of it.
const MAX_BYTES_COMPOSED: usize = 512 << 20;

/// Returns the one change that the commits add up to.
///
/// `git format-patch` writes the oldest commit first and `git log` the newest, so both orders are tried.
pub(crate) fn combine(mut commits: Vec<Vec<Patch>>) -> Result<Vec<FileChange>, Error> {
    if commits.len() <= 1 {
        return Ok(commits.pop().unwrap_or_default().into_iter().map(|patch| patch.file).collect());
    }
    match add_up(commits.iter()) {
        Err(Error::BrokenSeries(_)) => add_up(commits.iter().rev()),
        result => result,
    }
}

fn add_up<'a>(commits: impl Iterator<Item = &'a Vec<Patch>>) -> Result<Vec<FileChange>, Error> {
    let mut series = Series::default();
    for commit in commits {
        series.apply(commit)?;
    }
    Ok(series.into_files())
}

/// What the commits so far add up to.
#[derive(Default)]
struct Series<'a> {
    /// The files, by their current path.
    files: HashMap<&'a str, CombinedFile>,
    renamed_away: HashSet<&'a str>,
    patches_seen: usize,
    bytes_composed: usize,
}

struct CombinedFile {
    /// The position in the series of the file's first patch, which orders the result.
    first_seen: usize,
    patch: Patch,
}

impl<'a> Series<'a> {
    fn apply(&mut self, commit: &'a [Patch]) -> Result<(), Error> {
        // A commit's patches all start from the state before it, even when files swap names.
        let results = commit.iter().map(|patch| self.combine_with_earlier(patch)).collect::<Result<Vec<_>, _>>()?;
        for patch in commit.iter().filter(|patch| patch.file.change == Change::Renamed) {
            let old_path = patch.file.old_path.as_deref().unwrap_or_default();
            self.files.remove(old_path);
            self.renamed_away.insert(old_path);
        }
        for (patch, result) in commit.iter().zip(results) {
            let replaced = self.files.insert(&patch.file.path, result);
            let was_taken = replaced.is_some_and(|earlier| earlier.patch.file.change != Change::Deleted);
            if patch.file.old_path.is_some() && was_taken {
                return Err(Error::BrokenSeries(patch.file.path.clone()));
            }
        }
        Ok(())
    }

    fn combine_with_earlier(&mut self, patch: &Patch) -> Result<CombinedFile, Error> {
        self.patches_seen += 1;
        let source = patch.source_path();
        let Some(earlier) = self.files.get(source) else {
            if self.renamed_away.contains(source) && patch.file.change != Change::Added {
                return Err(Error::BrokenSeries(source.to_owned()));
            }
            return Ok(CombinedFile { first_seen: self.patches_seen, patch: patch.clone() });
        };
        self.bytes_composed += earlier.patch.file.hunks.iter().map(Hunk::byte_len).sum::<usize>();
        if self.bytes_composed > MAX_BYTES_COMPOSED {
            return Err(Error::SeriesTooLong);
        }
        let first_seen = if patch.file.change == Change::Copied { self.patches_seen } else { earlier.first_seen };
        Ok(CombinedFile { first_seen, patch: earlier.patch.followed_by(patch)? })
    }

    fn into_files(self) -> Vec<FileChange> {
        let mut files: Vec<_> = self.files.into_values().filter(|file| !file.patch.is_no_op()).collect();
        files.sort_by_key(|file| file.first_seen);
        files.into_iter().map(|file| with_original_path_if_deleted(file.patch.file)).collect()
    }
}

/// Gives a file that was renamed and then deleted its first name, the only one that the base knows.
fn with_original_path_if_deleted(mut file: FileChange) -> FileChange {
    if file.change == Change::Deleted
        && let Some(original_path) = file.old_path.take()
    {
        file.path = original_path;
    }
    file
}
