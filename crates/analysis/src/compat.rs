//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

use std::ops::Range;

pub use precedent_syntax::{adds_syntax_error, parse};

#[deprecated(note = "renamed to `FileKind`")]
pub use crate::classify::FileKind as Kind;

#[deprecated(note = "renamed to `SourceFile`")]
pub type Source = crate::analyse::SourceFile;

#[deprecated(note = "renamed to `FileVersions`")]
pub type Versions = crate::versions::FileVersions;

#[deprecated(note = "renamed to `precedent_syntax::function_ranges`")]
pub fn functions(path: &str, text: &str) -> Vec<Range<u32>> {
    precedent_syntax::function_ranges(path, text)
}

impl crate::classify::FileKind {
    #[deprecated(note = "renamed to `from_path`")]
    pub fn of(path: &str) -> Self {
        Self::from_path(path)
    }
}
