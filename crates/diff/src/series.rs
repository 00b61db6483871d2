//! Adds up a series of commits, so that every line number is the last commit's.

use std::collections::{HashMap, HashSet};

use crate::{Change, Content, Error, FileChange, Hunk, compose};

/// Each commit that touches a file walks all that is known of it. This bounds the total.
const MAX_BYTES_WALKED: usize = 512 << 20;

/// One file's section of one commit.
#[derive(Clone)]
pub(crate) struct Patch {
    pub(crate) file: FileChange,
    /// Abbreviated object ids before and after, which show whether two patches follow each other.
    pub(crate) blobs: Option<(String, String)>,
}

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
    // Each file's patch so far, by its current path, with the rank of its first appearance.
    let mut files: HashMap<&str, (usize, Patch)> = HashMap::new();
    let mut renamed_away = HashSet::new();
    let (mut rank, mut walked) = (0, 0);
    for commit in commits {
        // A commit's patches all start from the state before it, even when files swap names.
        let mut results = Vec::new();
        for patch in commit {
            rank += 1;
            let source = patch.file.old_path.as_deref().unwrap_or(&patch.file.path);
            let result = match files.get(source) {
                Some((first_rank, earlier)) => {
                    walked += earlier.file.hunks.iter().map(Hunk::size).sum::<usize>();
                    if walked > MAX_BYTES_WALKED {
                        return Err(Error::SeriesTooLong);
                    }
                    (if patch.file.change == Change::Copied { rank } else { *first_rank }, earlier.then(patch)?)
                }
                None if renamed_away.contains(source) && patch.file.change != Change::Added => {
                    return Err(Error::BrokenSeries(source.to_owned()));
                }
                None => (rank, patch.clone()),
            };
            results.push((patch.file.path.as_str(), result));
        }
        for patch in commit.iter().filter(|patch| patch.file.change == Change::Renamed) {
            let source = patch.file.old_path.as_deref().unwrap_or_default();
            files.remove(source);
            renamed_away.insert(source);
        }
        for (patch, (path, result)) in commit.iter().zip(results) {
            let replaced = files.insert(path, result);
            if patch.file.old_path.is_some() && replaced.is_some_and(|(_, old)| old.file.change != Change::Deleted) {
                return Err(Error::BrokenSeries(path.to_owned()));
            }
        }
    }
    let mut files: Vec<_> = files.into_values().filter(|(_, patch)| !patch.is_undone()).collect();
    files.sort_by_key(|(rank, _)| *rank);
    Ok(files.into_iter().map(|(_, patch)| under_its_lasting_name(patch.file)).collect())
}

/// A file that was renamed and then deleted is known to the base only by its first name.
fn under_its_lasting_name(mut file: FileChange) -> FileChange {
    if file.change == Change::Deleted
        && let Some(origin) = file.old_path.take()
    {
        file.path = origin;
    }
    file
}

impl Patch {
    /// The one patch that does what this one and then `later` do.
    pub(crate) fn then(&self, later: &Patch) -> Result<Patch, Error> {
        use Change::{Added, Copied, Deleted, Modified, Renamed, TypeChanged};

        let (first, second) = (&self.file, &later.file);
        let broken = || Error::BrokenSeries(second.path.clone());
        let blobs = match (&self.blobs, &later.blobs) {
            (Some((_, left)), Some((right, _))) if !same_blob(left, right) => return Err(broken()),
            (Some((old, _)), Some((_, new))) => Some((old.clone(), new.clone())),
            // A pure rename or a change of mode names no objects, and changes none.
            (blobs, None) if second.hunks.is_empty() => blobs.clone(),
            (None, blobs) if first.hunks.is_empty() => blobs.clone(),
            _ => None,
        };
        if (first.change == Deleted) != (second.change == Added) {
            return Err(broken());
        }
        let origin = first.old_path.as_ref().unwrap_or(&first.path);
        let is_regular = |content| matches!(content, Content::Text | Content::Binary);
        let retyped = first.content != second.content && !(is_regular(first.content) && is_regular(second.content));
        let change = match (first.change, second.change) {
            (_, Deleted) => Deleted,
            (Added, _) => Added,
            (Deleted, _) if self.never_existed() => Added,
            (Copied, _) | (_, Copied) => Copied,
            _ if *origin != second.path => Renamed,
            (TypeChanged, _) | (_, TypeChanged) => TypeChanged,
            (Deleted, _) if retyped => TypeChanged,
            _ => Modified,
        };
        // A section without hunks, such as a pure rename's, does not say what the file holds.
        let says_nothing = second.hunks.is_empty() && second.content == Content::Text && later.blobs.is_none();
        let file = FileChange {
            path: second.path.clone(),
            old_path: (matches!(change, Renamed | Copied) || first.change == Renamed && change == Deleted)
                .then(|| origin.clone()),
            change,
            content: if says_nothing { first.content } else { second.content },
            hunks: compose::hunks(&first.hunks, &second.hunks).ok_or_else(broken)?,
        };
        let is_transient = change == Deleted && matches!(first.change, Added | Copied);
        Ok(if is_transient { Patch::transient(file) } else { Patch { file, blobs } })
    }

    /// A file that the series created and deleted again.
    fn transient(file: FileChange) -> Patch {
        Patch { file: FileChange { hunks: Vec::new(), ..file }, blobs: Some(("0".to_owned(), "0".to_owned())) }
    }

    fn never_existed(&self) -> bool {
        self.file.change == Change::Deleted && self.blobs.as_ref().is_some_and(|(old, new)| old == new)
    }

    /// Whether the series left the file as it found it.
    fn is_undone(&self) -> bool {
        let same_content = self.blobs.as_ref().is_some_and(|(old, new)| same_blob(old, new));
        self.never_existed() || (self.file.change == Change::Modified && self.file.hunks.is_empty() && same_content)
    }
}

/// Ids are abbreviated to different lengths as a repository grows.
fn same_blob(a: &str, b: &str) -> bool {
    a.starts_with(b) || b.starts_with(a)
}
