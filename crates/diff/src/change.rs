//! What a diff says about files.

use crate::{Hunk, Place};

/// Everything that one diff changes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ChangeSet {
    /// One entry per file, in the diff's order.
    pub files: Vec<FileChange>,
    /// Files that `diff -r` found on one side only, and so named without their content.
    pub only_in: Vec<String>,
}

/// What happened to one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    /// The new path, or the old one if the file was deleted. It is a label from the diff: never open it.
    pub path: String,
    /// Where a renamed or copied file came from.
    pub old_path: Option<String>,
    pub change: Change,
    pub content: Content,
    /// In ascending order, without overlap.
    pub hunks: Vec<Hunk>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Added,
    Deleted,
    Modified,
    Renamed,
    Copied,
    /// Between a regular file, a symbolic link and a submodule.
    TypeChanged,
}

/// What a path holds after the change, or held before it was deleted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Text,
    Binary,
    Symlink,
    Submodule,
}

impl FileChange {
    /// The number of added lines.
    pub fn added(&self) -> usize {
        self.places().filter(|place| matches!(place, Place::Added(_))).count()
    }

    /// The number of removed lines.
    pub fn removed(&self) -> usize {
        self.places().filter(|place| matches!(place, Place::Removed(_))).count()
    }

    fn places(&self) -> impl Iterator<Item = Place> {
        self.hunks.iter().flat_map(Hunk::lines).map(|line| line.place)
    }
}
