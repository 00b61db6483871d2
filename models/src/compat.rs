//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

#[deprecated(note = "renamed to `ResponseFormat`")]
pub use crate::ResponseFormat as Shape;

#[deprecated(note = "renamed to `CodeSnippet`")]
pub type Code<'a> = crate::CodeSnippet<'a>;

#[deprecated(note = "renamed to `quality_caveat`")]
pub fn caveat(model: &str) -> Option<String> {
    crate::quality_caveat(model)
}
