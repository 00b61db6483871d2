//! The type of all text that is sent to a model.

use std::ops::Deref;

/// Text without the secrets that the rules know. Only [`Redactor::seal`](super::Redactor::seal) makes it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redacted(pub(super) String);

impl Redacted {
    /// Cuts the text to `max_chars`. A text that was cut before it was redacted could hold half a secret.
    pub fn abbreviate(self, max_chars: usize) -> Self {
        Self(precedent_text::abbreviate(&self.0, max_chars))
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<Redacted> for String {
    fn from(text: Redacted) -> Self {
        text.0
    }
}
