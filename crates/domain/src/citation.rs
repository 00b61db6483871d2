//! The lines of a repository that a finding points to, besides its own.

use serde::{Serialize, Serializer};

/// One of the two ends of a change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Revision {
    /// The code after the change.
    #[default]
    Head,
    /// The code before the change.
    Base,
}

/// Some lines of a file, and what they have to do with a finding.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Citation {
    pub path: String,
    /// The first line, counted from 1 at `revision`.
    pub line: u32,
    /// The last line.
    pub end_line: u32,
    pub revision: Revision,
    /// What the lines show. A model wrote this, so a report must escape it.
    pub why: String,
    /// The text of the lines, with secrets redacted.
    pub code: String,
    /// The address of the lines on their forge, if the change is a pull request.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub url: String,
}

/// What came of checking a finding against the repository. JSON says only whether it is verified.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Verification {
    /// The finding is a rule's, or comes from a review at `quick`.
    #[default]
    NotTried,
    /// A verifier has confirmed the finding, and each line that it quotes is there.
    Verified,
    /// The verifier failed, or quoted lines that are not there.
    Unverified,
}

impl Citation {
    /// Returns `path:line` or `path:line-end_line`, and says so if the lines are from before the change.
    pub fn location(&self) -> String {
        let end = if self.end_line > self.line { format!("-{}", self.end_line) } else { String::new() };
        let revision = if self.revision == Revision::Base { " (before the change)" } else { "" };
        format!("{}:{}{end}{revision}", self.path, self.line)
    }
}

impl Serialize for Verification {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(*self == Self::Verified)
    }
}
