//! One problem on a changed line, whatever raised it. The API's `review.proto` documents each field.

use std::cmp::Ordering;

use precedent_text::one_line;
use serde::Serialize;
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub path: String,
    pub line: u32,
    pub end_line: u32,
    pub side: Side,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub near_line: Option<u32>,
    pub source: Source,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule_id: Option<String>,
    pub category: String,
    pub severity: Severity,
    pub confidence: f64,
    pub message: String,
    pub check: String,
    pub fingerprint: String,
    pub code: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<Suggestion>,
    pub precedents: Vec<Precedent>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    New,
    Old,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Rule,
    Model,
}

/// In ascending order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Info,
    Warning,
    Critical,
}

/// A replacement for whole lines of the new file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Suggestion {
    pub line: u32,
    pub end_line: u32,
    /// Joined by the file's own line ending, without a final one. Empty to delete the lines.
    pub text: String,
    /// The replaced lines, in the same form.
    pub original: String,
}

/// A past review comment.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Precedent {
    pub url: String,
    pub path: String,
    pub comment: String,
    pub similarity: f64,
}

impl Severity {
    pub const ALL: [Self; 3] = [Self::Critical, Self::Warning, Self::Info];

    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Critical => "critical",
        }
    }
}

impl Finding {
    /// Orders findings by how much they deserve a reader's attention, and then by place.
    pub(crate) fn rank(&self, other: &Self) -> Ordering {
        (other.severity.cmp(&self.severity))
            .then(self.precedents.is_empty().cmp(&other.precedents.is_empty()))
            .then(other.confidence.total_cmp(&self.confidence))
            .then_with(|| (&self.path, self.line).cmp(&(&other.path, other.line)))
    }
}

/// Names a finding by what outlasts a rewording, a moved line and a change of indentation.
///
/// Feedback and posted comments are stored under this value, so it must never change.
pub(crate) fn fingerprint(path: &str, kind: &str, code: &str) -> String {
    let digest = Sha256::digest([path, kind, &one_line(code)].join("\0"));
    hex::encode(&digest[..8])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fingerprint_is_fixed_and_ignores_only_white_space() {
        let original = fingerprint("a.go", "logic", "x := 1");
        assert_eq!(original, "c6bf91a714a5884f");
        assert_eq!(fingerprint("a.go", "logic", "\t\tx  := 1\r"), original);
        for other in [("b.go", "logic", "x := 1"), ("a.go", "naming", "x := 1"), ("a.go", "logic", "x := 2")] {
            assert_ne!(fingerprint(other.0, other.1, other.2), original);
        }
    }
}
