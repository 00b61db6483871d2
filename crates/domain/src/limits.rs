//! The limits on how much text a model is shown.

use precedent_text::{abbreviate, one_line};

/// The most lines of a diff that one prompt shows.
pub const MAX_EXCERPT_LINES: usize = 80;

/// The most characters of one line that a model is shown.
///
/// A longer line is data or minified code, so a model sees only its start and is never asked to rewrite it.
pub const MAX_LINE_CHARS: usize = 400;

/// The size of the largest description of a change that a gateway takes.
pub const MAX_DESCRIPTION_BYTES: usize = 1 << 20;

/// Joins `text` into one line, and cuts that to `max_chars` characters.
pub fn short_line(text: &str, max_chars: usize) -> String {
    abbreviate(&one_line(text), max_chars)
}

/// Returns the first twelve digits of a commit's id, which tell it from any other even in a large repository.
pub fn short_id(id: &str) -> String {
    id.chars().take_while(char::is_ascii_hexdigit).take(12).collect()
}

/// Cuts a line of code that is too long. Its runs of white space go first, so that padding cannot push code out of sight.
pub fn short_code(code: &str) -> String {
    if !is_too_long(code) {
        return code.to_owned();
    }
    let indentation: String = code.chars().take_while(|char| char.is_whitespace()).take(MAX_LINE_CHARS / 10).collect();
    abbreviate(&(indentation + &one_line(code)), MAX_LINE_CHARS)
}

pub(crate) fn is_too_long(line: &str) -> bool {
    line.chars().nth(MAX_LINE_CHARS).is_some()
}
