//! What a diff says about files.

use crate::hunk::{Hunk, LinePosition};

/// Everything that one diff changes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ChangeSet {
    /// One entry per file, in the diff's order.
    pub files: Vec<FileChange>,
    /// The files that `diff -r` found on one side only, and so named without their content.
    pub only_in: Vec<String>,
}

/// What happened to one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    /// The new path, or the old one if the file was deleted. Bytes that were not UTF-8 are U+FFFD.
    ///
    /// The path is only a label from the diff: never open it.
    pub path: String,
    /// The path that a renamed or copied file came from.
    pub old_path: Option<String>,
    pub change: Change,
    pub content: Content,
    /// The hunks, in ascending order and without overlap.
    pub hunks: Vec<Hunk>,
}

/// The kind of change that was made to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Added,
    Deleted,
    Modified,
    Renamed,
    Copied,
    /// A change between a regular file, a symbolic link and a submodule.
    TypeChanged,
}

/// The kind of content that a path holds after the change, or held before it was deleted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Text,
    Binary,
    Symlink,
    Submodule,
}

impl FileChange {
    /// Returns the number of added lines.
    pub fn added(&self) -> usize {
        self.positions().filter(|position| matches!(position, LinePosition::Added(_))).count()
    }

    /// Returns the number of removed lines.
    pub fn removed(&self) -> usize {
        self.positions().filter(|position| matches!(position, LinePosition::Removed(_))).count()
    }

    fn positions(&self) -> impl Iterator<Item = LinePosition> {
        self.hunks.iter().flat_map(Hunk::lines).map(|line| line.place)
    }
}
