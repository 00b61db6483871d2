//! Reads a git repository: its revisions, diffs, commits and files.
//!
//! Start with [`Repository::open`]. Its methods run the `git` program, and use plumbing commands, whose output does not
//! follow the user's display settings or global attributes. The repository's own attributes do apply. No method but
//! [`Repository::fetch`] and [`Repository::commit_index`] changes a repository, and dropping a future kills the
//! process that it waits for.

mod blobs;
mod command;
mod commits;
mod diff;
mod error;
mod fetch;
mod history;
mod objects;
mod paths;
mod repository;
mod revisions;
mod staged;
mod tree;
mod working_tree;

pub use blobs::{ByteBudget, Lookup};
pub use commits::{Commit, LineCommit};
pub use diff::ChangedPaths;
pub use error::{Error, MAX_OUTPUT_BYTES};
pub use fetch::Remote;
pub use history::{ChangeFilter, FileStat, LogEntry};
pub use objects::{Entry, EntryKind, ObjectReader};
pub use paths::{PathStream, TextFilter};
pub use repository::Repository;
pub use revisions::ChangeRange;
pub use tree::{Tree, TreeFile};
pub use working_tree::{Status, is_behind_symlink};
