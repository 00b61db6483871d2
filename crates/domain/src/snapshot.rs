//! What a review can ask of a snapshot, which is a read-only view of a repository at the two ends of a change.

use crate::Revision;

/// A question about the repository. Paths start at its root, and lines are counted from 1.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum SnapshotQuery {
    /// Asks for the lines of a file from `line` to `end_line`.
    ReadFile { path: String, revision: Revision, line: u32, end_line: u32 },
    /// Asks for the lines that match a regular expression. `path` is a file, a folder, a glob, or empty for all files.
    Search { pattern: String, path: String, revision: Revision },
    /// Asks for the names in a folder of the head. The root's path is empty.
    ListFolder { path: String },
    /// Asks for the definitions and the uses of a name in the head.
    FindSymbol { name: String },
    /// Asks for the last commits that touched the lines of a file from `line` to `end_line`.
    LineHistory { path: String, revision: Revision, line: u32, end_line: u32 },
}

/// The answer to a [`SnapshotQuery`].
///
/// All that comes from a file is in a passage with that file's path, so that a reader can apply the ignore list again.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SnapshotAnswer {
    /// Sentences about the answer, such as that it was cut, or that the path is wrong.
    pub remarks: Vec<String>,
    pub passages: Vec<FilePassage>,
}

/// Some lines of a file, some text about a file, or only the path of a file or a folder.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FilePassage {
    /// The path. That of a folder ends in a slash.
    pub path: String,
    /// A phrase that says what the passage is, if that is not plain.
    pub title: String,
    /// The number of the text's first line, or 0 if the text is not the file's.
    pub line: u32,
    pub text: String,
}

impl SnapshotAnswer {
    /// Makes an answer that has nothing but one remark.
    pub fn remark(sentence: impl Into<String>) -> Self {
        Self { remarks: vec![sentence.into()], passages: Vec::new() }
    }
}

impl FilePassage {
    pub fn path_only(path: String) -> Self {
        Self { path, ..Self::default() }
    }
}
