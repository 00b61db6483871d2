//! A cursor over the lines of a diff.

use crate::error::Error;

/// A position at the start of a line. Clone it to look ahead, or to report an error there later.
#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    rest: &'a [u8],
    lines_consumed: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self { rest: text, lines_consumed: 0 }
    }

    /// Returns the next line without its line feed. A carriage return stays: it may be the changed file's own.
    pub(crate) fn peek_raw(&self) -> Option<&'a [u8]> {
        if self.rest.is_empty() { None } else { self.rest.split(|&byte| byte == b'\n').next() }
    }

    /// Returns the next line without its trailing white space, which means nothing in a header.
    pub(crate) fn peek(&self) -> Option<&'a [u8]> {
        self.peek_raw().map(<[u8]>::trim_ascii_end)
    }

    pub(crate) fn advance(&mut self) {
        if let Some(line) = self.peek_raw() {
            self.rest = self.rest.get(line.len() + 1..).unwrap_or_default();
            self.lines_consumed += 1;
        }
    }

    /// Consumes the next line if it starts with `prefix`, and returns the rest of it.
    pub(crate) fn take(&mut self, prefix: &str) -> Option<&'a [u8]> {
        let rest = self.peek()?.strip_prefix(prefix.as_bytes())?;
        self.advance();
        Some(rest)
    }

    /// Consumes the next line if it starts with any of `prefixes`, and returns the rest of it.
    pub(crate) fn take_any(&mut self, prefixes: &[&str]) -> Option<&'a [u8]> {
        prefixes.iter().find_map(|prefix| self.take(prefix))
    }

    pub(crate) fn starts_with(&self, prefix: &str) -> bool {
        self.rest.starts_with(prefix.as_bytes())
    }

    /// Returns whether the next line is the last, and has no line feed.
    pub(crate) fn is_line_unterminated(&self) -> bool {
        self.peek_raw().is_some_and(|line| line.len() == self.rest.len())
    }

    /// Returns whether nothing is left but white space, or a line that the input stops in the middle of.
    pub(crate) fn is_out_of_input(&self) -> bool {
        self.rest.trim_ascii_start().is_empty() || self.is_line_unterminated()
    }

    /// Returns an error about the next line.
    pub(crate) fn malformed(&self, cause: impl Into<String>) -> Error {
        Error::Malformed { line: self.lines_consumed + 1, cause: cause.into() }
    }

    /// Returns the error for a `part` of the diff that is incomplete: a truncation if the input ends here, and
    /// otherwise the `problem` that the part has.
    pub(crate) fn incomplete(&self, part: &str, problem: &str) -> Error {
        if self.is_out_of_input() {
            Error::Truncated(format!("in {part}"))
        } else {
            self.malformed(format!("{part} {problem}"))
        }
    }
}
