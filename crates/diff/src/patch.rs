//! One file's section of one commit, and how two successive sections add up.

use crate::change::{Change, Content, FileChange};
use crate::compose::compose;
use crate::error::Error;

/// One file's section of one commit.
#[derive(Clone)]
pub(crate) struct Patch {
    pub(crate) file: FileChange,
    pub(crate) blobs: Option<BlobIds>,
}

/// A file's abbreviated object ids before and after a patch. They show whether two patches follow each other.
#[derive(Clone)]
pub(crate) struct BlobIds {
    pub(crate) old: String,
    pub(crate) new: String,
}

impl Patch {
    /// Returns the one patch that does what this one and then `later` do.
    pub(crate) fn followed_by(&self, later: &Patch) -> Result<Patch, Error> {
        use Change::{Added, Copied, Deleted, Renamed};

        let first = &self.file;
        let second = &later.file;
        let broken = || Error::BrokenSeries(second.path.clone());
        let blobs = match (&self.blobs, &later.blobs) {
            (Some(earlier), Some(later)) if !is_same_blob(&earlier.new, &later.old) => return Err(broken()),
            (Some(earlier), Some(later)) => Some(BlobIds { old: earlier.old.clone(), new: later.new.clone() }),
            // A pure rename or a change of mode names no objects, and changes none.
            (blobs, None) if second.hunks.is_empty() => blobs.clone(),
            (None, blobs) if first.hunks.is_empty() => blobs.clone(),
            _ => None,
        };
        // A deleted file can only be added again, and only a deleted one can be.
        if (first.change == Deleted) != (second.change == Added) {
            return Err(broken());
        }

        let change = self.combined_change(second);
        let has_old_path = matches!(change, Renamed | Copied) || (first.change == Renamed && change == Deleted);
        // A section without hunks, such as a pure rename's, does not say what the file holds.
        let is_content_unknown = second.hunks.is_empty() && second.content == Content::Text && later.blobs.is_none();
        let file = FileChange {
            path: second.path.clone(),
            old_path: has_old_path.then(|| self.source_path().to_owned()),
            change,
            content: if is_content_unknown { first.content } else { second.content },
            hunks: compose(&first.hunks, &second.hunks).ok_or_else(broken)?,
        };
        let is_transient = change == Deleted && matches!(first.change, Added | Copied);
        Ok(if is_transient { Patch::transient(file) } else { Patch { file, blobs } })
    }

    /// Returns the path that the file had before this patch.
    pub(crate) fn source_path(&self) -> &str {
        self.file.old_path.as_deref().unwrap_or(&self.file.path)
    }

    /// Returns whether the series left the file as it found it.
    pub(crate) fn is_no_op(&self) -> bool {
        let has_same_content = self.blobs.as_ref().is_some_and(|blobs| is_same_blob(&blobs.old, &blobs.new));
        let is_reverted = self.file.change == Change::Modified && self.file.hunks.is_empty() && has_same_content;
        is_reverted || self.is_transient()
    }

    fn combined_change(&self, second: &FileChange) -> Change {
        use Change::{Added, Copied, Deleted, Modified, Renamed, TypeChanged};

        let first = &self.file;
        let is_regular = |content| matches!(content, Content::Text | Content::Binary);
        let is_retyped = first.content != second.content && !(is_regular(first.content) && is_regular(second.content));
        match (first.change, second.change) {
            (_, Deleted) => Deleted,
            (Added, _) => Added,
            (Deleted, _) if self.is_transient() => Added,
            (Copied, _) | (_, Copied) => Copied,
            _ if self.source_path() != second.path => Renamed,
            (TypeChanged, _) | (_, TypeChanged) => TypeChanged,
            (Deleted, _) if is_retyped => TypeChanged,
            _ => Modified,
        }
    }

    /// Returns the patch of a file that the series created and deleted again: a deletion from nothing to nothing.
    fn transient(file: FileChange) -> Patch {
        let blobs = BlobIds { old: "0".to_owned(), new: "0".to_owned() };
        Patch { file: FileChange { hunks: Vec::new(), ..file }, blobs: Some(blobs) }
    }

    fn is_transient(&self) -> bool {
        self.file.change == Change::Deleted && self.blobs.as_ref().is_some_and(|blobs| blobs.old == blobs.new)
    }
}

/// Compares two object ids, which git abbreviates to different lengths as a repository grows.
fn is_same_blob(left: &str, right: &str) -> bool {
    left.starts_with(right) || right.starts_with(left)
}
