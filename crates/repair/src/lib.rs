//! Repairing a bug from its description.
//!
//! [`locate`] ranks a repository's files. A [`Recipe`] says which files, elements and lines make up a [`Selection`], and
//! a [`RepairTask`] turns that into prompts. [`read_patch`] checks the answer. This crate does no I/O, and calls no model.

mod case;
mod compat;
mod elements;
mod imports;
mod listing;
mod locate;
mod patch;
mod recipe;
mod selection;
mod slice;

pub use case::{FailedAttempt, RepairTask};
pub use compat::*;
pub use imports::import_neighbours;
pub use locate::{RankedFile, bm25, fuse_rankings, locate};
pub use patch::{EditedFile, PatchError, check_path, read_patch, unified_diff};
pub use recipe::{ElementStrategy, FileStrategy, LineStrategy, Recipe};
pub use selection::{BugLocation, Selection};

/// How many of the best files the models rank.
pub const SHORTLIST_FILES: usize = 30;
/// The limits on the files of one attempt: how many, how large each, and how large together.
pub const MAX_SOURCE_FILES: usize = 100;
pub const MAX_SOURCE_BYTES: usize = 1 << 20;
pub const MAX_TOTAL_SOURCE_BYTES: usize = 16 << 20;

/// A text file. Its lines end in line feeds alone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceFile {
    pub path: String,
    pub text: String,
}

impl SourceFile {
    /// None if it is not text. It has as many lines as `bytes`.
    pub fn new(path: String, bytes: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(bytes);
        (!bytes.contains(&0)).then(|| Self { path, text: text.trim_start_matches('\u{feff}').replace("\r\n", "\n") })
    }

    fn is_python(&self) -> bool {
        self.path.ends_with(".py") || self.path.ends_with(".pyi")
    }

    /// Whether its imports, calls and data flow can be followed.
    fn is_understood(&self) -> bool {
        self.is_python() || self.path.ends_with(".go")
    }
}

fn regex(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the tests compile it")
}

#[cfg(test)]
fn sources(files: &[(&str, &str)]) -> Vec<SourceFile> {
    files.iter().map(|(path, text)| SourceFile { path: (*path).to_owned(), text: (*text).to_owned() }).collect()
}
