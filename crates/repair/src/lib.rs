//! Repairing a bug from its description.
//!
//! The method follows the study "On the Role of Fault Localization Context for LLM-Based Program Repair", and also
//! finds the bug's location, which the study takes as given.
//!
//! 1. [`locate()`] ranks a repository's files by how well they fit the problem.
//! 2. A [`Recipe`] says which files, elements and lines make up the [`Selection`] that the model is shown. An *element*
//!    is a function, a type or a global variable.
//! 3. A [`RepairTask`] turns the selection into prompts.
//! 4. [`read_patch`] turns the model's answer into edited files, or refuses it.
//!
//! This crate does no I/O, and calls no model.

mod choices;
mod compat;
mod elements;
mod imports;
mod listing;
mod locate;
mod patch;
mod patterns;
mod recipe;
mod selection;
mod slice;
mod source;
mod task;

pub use compat::*;
pub use imports::import_neighbours;
pub use locate::{RankedFile, bm25, fuse_rankings, locate};
pub use patch::{EditedFile, PatchError, check_path, read_patch, unified_diff};
pub use recipe::{ElementStrategy, FileStrategy, LineStrategy, Recipe};
pub use selection::{BugLocation, Selection};
pub use source::{MAX_SOURCE_BYTES, MAX_SOURCE_FILES, MAX_TOTAL_SOURCE_BYTES, SHORTLIST_FILES, SourceFile};
pub use task::{FailedAttempt, RepairTask};
