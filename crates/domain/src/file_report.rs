//! The account that a review gives of each changed file.

use precedent_diff::{Change, Hunk, LinePosition};
use serde::Serialize;

/// One changed file, and what the review did with it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct FileReport {
    /// The new path, or the old one if the file was deleted.
    pub path: String,
    /// The former path of a file that was renamed or copied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_path: Option<String>,
    pub change: FileChange,
    /// The number of added lines.
    pub added: u32,
    /// The number of removed lines.
    pub removed: u32,
    /// The number of the first added line, or 0 if there is none. Some readers show nothing on other lines.
    #[serde(skip)]
    pub first_added_line: u32,
    pub outcome: FileOutcome,
    /// The name of the [`SkipReason`] or the [`FailureReason`], unless the file was reviewed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// The kind of change that a diff makes to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileChange {
    Added,
    Deleted,
    Modified,
    Renamed,
    Copied,
    /// The path changed between a regular file, a symbolic link and a submodule.
    TypeChanged,
}

/// The result of reviewing one file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileOutcome {
    Reviewed,
    /// The policy leaves the file out. The review can still be complete.
    Skipped,
    /// The file was not reviewed to the end. It may still have findings.
    Failed,
}

/// The reason why no model is to read a file. The review can be complete without that file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum SkipReason {
    Binary,
    Symlink,
    Submodule,
    Deleted,
    /// The diff has no hunks for the file, as after a pure rename or a change of mode.
    NoContentChange,
    /// The repository's ignore rules match the file.
    Ignored,
    LockFile,
    Vendored,
    Minified,
    Generated,
}

/// The reason why a file, or one of its excerpts, was not reviewed to the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum FailureReason {
    /// A model failed, or gave no usable answer.
    Error,
    /// The review's time ran out.
    Deadline,
    /// The review's tokens ran out.
    Budget,
    /// The forge does not give the file's changes.
    TooLarge,
    /// The diff gives a source file as binary, without its lines.
    Binary,
}

impl FileReport {
    /// Reports `file` as skipped if there is a reason to skip it, and as reviewed otherwise.
    pub(crate) fn new(file: &precedent_diff::FileChange, skip: Option<SkipReason>) -> Self {
        let change = match file.change {
            Change::Added => FileChange::Added,
            Change::Deleted => FileChange::Deleted,
            Change::Modified => FileChange::Modified,
            Change::Renamed => FileChange::Renamed,
            Change::Copied => FileChange::Copied,
            Change::TypeChanged => FileChange::TypeChanged,
        };
        let first_added_line = file.hunks.iter().flat_map(Hunk::lines).find_map(|line| match line.place {
            LinePosition::Added(new) => Some(new.0),
            LinePosition::Removed(_) | LinePosition::Context(..) => None,
        });
        Self {
            path: file.path.clone(),
            old_path: file.old_path.clone(),
            change,
            added: file.added() as u32,
            removed: file.removed() as u32,
            first_added_line: first_added_line.unwrap_or(0),
            outcome: if skip.is_some() { FileOutcome::Skipped } else { FileOutcome::Reviewed },
            reason: skip.map(|reason| reason.name().to_owned()),
        }
    }

    /// Marks the file as failed. A reason that it already has stands.
    pub(crate) fn fail(&mut self, reason: FailureReason) {
        self.outcome = FileOutcome::Failed;
        self.reason.get_or_insert_with(|| reason.name().to_owned());
    }
}

impl SkipReason {
    /// Returns the name that results use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl FailureReason {
    /// Returns the name that results use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
