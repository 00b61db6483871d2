//! A cursor over the input's lines.

use crate::Error;

#[derive(Clone)]
pub(crate) struct Lines<'a> {
    rest: &'a [u8],
    consumed: usize,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self { rest: text, consumed: 0 }
    }

    /// The next line without its line feed. A carriage return stays: it may be the changed file's own.
    pub(crate) fn peek_raw(&self) -> Option<&'a [u8]> {
        self.rest.split(|&byte| byte == b'\n').next().filter(|_| !self.rest.is_empty())
    }

    /// The next line as a header, where trailing white space means nothing.
    pub(crate) fn peek(&self) -> Option<&'a [u8]> {
        self.peek_raw().map(<[u8]>::trim_ascii_end)
    }

    pub(crate) fn advance(&mut self) {
        if let Some(line) = self.peek_raw() {
            self.rest = self.rest.get(line.len() + 1..).unwrap_or_default();
            self.consumed += 1;
        }
    }

    /// Consumes the next line if it starts with `prefix`, and returns the rest of it.
    pub(crate) fn take(&mut self, prefix: &str) -> Option<&'a [u8]> {
        let rest = self.peek()?.strip_prefix(prefix.as_bytes())?;
        self.advance();
        Some(rest)
    }

    pub(crate) fn starts_with(&self, prefix: &str) -> bool {
        self.rest.starts_with(prefix.as_bytes())
    }

    /// Whether nothing but white space is left.
    pub(crate) fn at_end(&self) -> bool {
        self.rest.trim_ascii_start().is_empty()
    }

    /// Whether the input stops in the middle of the next line.
    pub(crate) fn is_cut(&self) -> bool {
        self.peek_raw().is_some_and(|line| line.len() == self.rest.len())
    }

    /// An error about the next line.
    pub(crate) fn malformed(&self, cause: impl Into<String>) -> Error {
        Error::Malformed { line: self.consumed + 1, cause: cause.into() }
    }

    /// An error for something missing `within` the diff: a truncation if the input ends here.
    pub(crate) fn missing(&self, within: &str, cause: &str) -> Error {
        if self.at_end() || self.is_cut() {
            Error::Truncated(format!("in {within}"))
        } else {
            self.malformed(format!("{within} {cause}"))
        }
    }
}
