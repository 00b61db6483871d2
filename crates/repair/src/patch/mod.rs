//! Turning a model's answer into edited files.
//!
//! The answer may have SEARCH/REPLACE blocks, a unified diff, or a whole function of the primary file. Miscounted hunk
//! headers and drifting indentation are mended. Line endings, the encoding and every other byte of a file stay as they
//! are. An answer is accepted as a whole, or refused as a whole with a [`PatchError`] that the model can act on.

mod apply;
mod blocks;
mod bytes;
mod error;
mod matching;
mod path;
mod rewrites;
#[cfg(test)]
mod tests;
mod unified;

pub use apply::read_patch;
pub use error::PatchError;
pub use path::check_path;
pub use unified::{EditedFile, unified_diff};
