//! A read-only view of one repository at the base and the head of a change.
//!
//! [`SnapshotReader`] answers a review's questions from some [`Files`]: [`GitFiles`] for a checkout or the gateway's
//! cache, and [`KnownFiles`] for a bare diff. Whatever the files, an ignored one does not exist, a file is redacted whole
//! before it is sliced or searched, and each answer is bounded and says when it was cut.
//!
//! [`undone_fixes`] searches the commits before the change, without a model.

mod files;
mod folder_policy;
mod git_files;
mod history;
mod known_files;
mod nearest;
mod past_fixes;
mod pattern;
mod read;
mod reader;
mod screen;
mod search;
mod symbol;
mod visible;

pub use files::{Files, Node};
pub use folder_policy::folder_policy_files;
pub use git_files::{GitFiles, Head};
pub use known_files::KnownFiles;
pub use past_fixes::undone_fixes;
pub use reader::SnapshotReader;
pub use screen::screen_answer;
