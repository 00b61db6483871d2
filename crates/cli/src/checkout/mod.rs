//! Turns what a git checkout holds into the parts of a request. `precedent-git` does the reading.

mod base_files;
mod change;
mod naming;
mod selection;
mod semantic;
mod snapshot;

pub(crate) use base_files::{default_branch_files, note_on_unopened_checkout, read_policy};
pub(crate) use change::review_request;
pub(crate) use naming::{current_folder, current_repo_name, open_clone, repo_name, repo_or_current};
pub(crate) use selection::{Selection, path_from_root};
pub(crate) use semantic::add_semantic_context;
pub(crate) use snapshot::snapshot;
