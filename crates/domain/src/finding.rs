//! One problem on a changed line, whatever raised it. The API's `review.proto` documents each field.

use std::cmp::Ordering;

use crate::{Fix, Outcome, ReviewComment};
use precedent_diff::code_of;
use precedent_text::{abbreviate, one_line};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::excerpt::MAX_LINE_CHARS;

/// The most of a past comment that a result quotes.
const MAX_COMMENT_CHARS: usize = 1000;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    #[serde(skip_serializing_if = "is_zero")]
    pub line: u32,
    #[serde(skip_serializing_if = "is_zero")]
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", try_from = "String")]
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
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Precedent {
    pub url: String,
    pub path: String,
    pub comment: String,
    pub similarity: f64,
    pub repo: String,
    pub code: String,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fix>,
}

impl Precedent {
    pub fn new(repo: String, first: ReviewComment, similarity: f32) -> Self {
        Self {
            code: first.topic().map(|topic| topic.code).unwrap_or_default(),
            comment: abbreviate(&first.body, MAX_COMMENT_CHARS),
            similarity: (f64::from(similarity) * 1000.0).round() / 1000.0,
            url: first.url,
            path: first.path,
            outcome: first.outcome,
            fix: first.fix,
            repo,
        }
    }

    /// Its similarity, and what came of it.
    pub fn similarity_and_outcome(&self) -> String {
        let outcome = sequel(self.outcome).map(|it| format!("; {it}")).unwrap_or_default();
        format!("{:.0}% similar{outcome}", 100.0 * self.similarity)
    }
}

pub(crate) fn sequel(outcome: Outcome) -> Option<&'static str> {
    match outcome {
        Outcome::Unknown => None,
        Outcome::Unchanged => Some("the code was merged as it was"),
        Outcome::ReportedFixed => Some("it was reported fixed"),
        Outcome::Changed => Some("the code was then changed"),
    }
}

impl Suggestion {
    /// `lines` after the edit, given that the first has the number `start`. None unless it replaces what it says.
    pub fn apply<'a>(&'a self, start: u32, lines: &[&'a str]) -> Option<Vec<&'a str>> {
        let range = self.line.checked_sub(start)? as usize..self.end_line.checked_sub(start)? as usize + 1;
        let replaced = lines.get(range.clone())?.iter().map(|line| code_of(line));
        replaced.eq(self.original.split('\n').map(code_of)).then_some(())?;
        let new = self.text.split('\n').filter(|_| !self.text.is_empty()).map(code_of);
        Some(lines[..range.start].iter().copied().chain(new).chain(lines[range.end..].iter().copied()).collect())
    }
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

impl TryFrom<String> for Severity {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        Self::ALL
            .into_iter()
            .find(|it| it.name().eq_ignore_ascii_case(&name))
            .ok_or("a severity is critical, warning or info")
    }
}

impl Finding {
    /// A rule's finding on an added line.
    pub fn from_rule(rule_id: &str, severity: Severity, message: String, path: &str, line: u32, code: &str) -> Self {
        Self {
            path: path.to_owned(),
            line,
            end_line: line,
            side: Side::New,
            near_line: None,
            source: Source::Rule,
            rule_id: Some(rule_id.to_owned()),
            category: "security".to_owned(),
            severity,
            confidence: 1.0,
            message,
            check: String::new(),
            fingerprint: fingerprint(path, rule_id, code),
            code: abbreviate(code, MAX_LINE_CHARS),
            suggestion: None,
            precedents: Vec::new(),
        }
    }

    /// A finding without a place. `subject` is that of the first commit that it is about.
    pub fn from_commit_rule(rule_id: &str, severity: Severity, message: String, subject: &str) -> Self {
        Self {
            category: "commit".to_owned(),
            code: String::new(),
            ..Self::from_rule(rule_id, severity, message, "", 0, subject)
        }
    }

    /// Its rule, or else its category.
    pub fn kind(&self) -> &str {
        self.rule_id.as_deref().unwrap_or(&self.category)
    }

    /// `path:line`, or a word for a finding that has neither.
    pub fn location(&self) -> String {
        if self.path.is_empty() { "commits".to_owned() } else { format!("{}:{}", self.path, self.line) }
    }

    /// Orders findings by how much they deserve a reader's attention, and then by place.
    pub fn cmp_by_rank(&self, other: &Self) -> Ordering {
        let was_acted_on = |finding: &Self| finding.precedents.iter().any(|it| it.outcome.is_acted_on());
        (other.severity.cmp(&self.severity))
            .then(was_acted_on(other).cmp(&was_acted_on(self)))
            .then(other.confidence.total_cmp(&self.confidence))
            .then_with(|| (&self.path, self.line).cmp(&(&other.path, other.line)))
    }
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

/// Names a finding by what outlasts a rewording, a moved line and a change of indentation.
///
/// Feedback and posted comments are stored under this value, so it must never change.
pub fn fingerprint(path: &str, kind: &str, code: &str) -> String {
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
