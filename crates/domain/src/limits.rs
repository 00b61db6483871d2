//! The limits on how much text a model is shown.

use precedent_text::{abbreviate, one_line};

/// The most lines of a diff that one prompt shows.
pub const MAX_EXCERPT_LINES: usize = 80;

/// The most characters of one line that a model is shown.
///
/// A longer line is data or minified code, so a model sees only its start and is never asked to rewrite it.
pub const MAX_LINE_CHARS: usize = 400;

/// Joins `text` into one line, and cuts that to `max_chars` characters.
pub fn short_line(text: &str, max_chars: usize) -> String {
    abbreviate(&one_line(text), max_chars)
}
