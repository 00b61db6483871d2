//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

#[deprecated(note = "renamed to `LinePosition`")]
pub use crate::hunk::LinePosition as Place;

#[deprecated(note = "renamed to `trim_bom_and_cr`")]
pub fn code_of(line: &str) -> &str {
    crate::hunk::trim_bom_and_cr(line)
}
