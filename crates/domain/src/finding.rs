//! One problem on a changed line, whether a rule or a model raised it.

use std::cmp::Ordering;

use precedent_text::{abbreviate, one_line};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::{Citation, MAX_LINE_CHARS, Precedent, Proof, Revision, Severity, Suggestion, Verification};

/// A problem that a review reports.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    /// The changed file. A finding about commits has an empty path, and 0 for its lines.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// The first line, counted from 1 in the version of the file that `side` names.
    #[serde(skip_serializing_if = "is_zero")]
    pub line: u32,
    /// The last line.
    #[serde(skip_serializing_if = "is_zero")]
    pub end_line: u32,
    pub side: Side,
    /// The line of the new file just above a removed line, for readers that show only the new file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub near_line: Option<u32>,
    pub source: Source,
    /// The rule that raised the finding, unless a model did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule_id: Option<String>,
    /// The kind of problem, such as `logic` or `naming`.
    pub category: String,
    pub severity: Severity,
    /// The estimated chance, from 0 to 1, that the team acts on the finding.
    pub confidence: f64,
    /// The comment. A model may have written it, so a report must escape it.
    pub message: String,
    /// A step by which a reader can confirm the problem.
    pub check: String,
    /// The finding's identity across reviews. See [`fingerprint`].
    pub fingerprint: String,
    /// The text of the lines that the finding is on, with secrets redacted.
    pub code: String,
    /// An edit that addresses the finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<Suggestion>,
    /// The past comments that made the same point, the most similar first.
    pub precedents: Vec<Precedent>,
    #[serde(rename = "verified")]
    pub verification: Verification,
    /// The lines that show the problem. Each has been looked up in the repository.
    pub evidence: Vec<Citation>,
    /// The other lines on which the same cause shows.
    pub other_places: Vec<Citation>,
    /// The test that has reproduced the problem. Only the client that ran it has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
}

/// The version of a changed file in which a line number counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    New,
    Old,
}

/// The part of the reviewer that raised a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Rule,
    Model,
}

impl Side {
    pub fn revision(self) -> Revision {
        match self {
            Self::New => Revision::Head,
            Self::Old => Revision::Base,
        }
    }
}

impl Finding {
    /// Makes a rule's finding on an added line. Its confidence is 1, because the rule's pattern matched.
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
            verification: Verification::NotTried,
            evidence: Vec::new(),
            other_places: Vec::new(),
            proof: None,
        }
    }

    /// Makes a rule's finding about commits, which has no file or line.
    ///
    /// `subject` is the subject of the first commit concerned, and goes into the fingerprint.
    pub fn from_commit_rule(rule_id: &str, severity: Severity, message: String, subject: &str) -> Self {
        Self {
            category: "commit".to_owned(),
            code: String::new(),
            ..Self::from_rule(rule_id, severity, message, "", 0, subject)
        }
    }

    /// Returns the rule's id, or the category if a model raised the finding.
    pub fn kind(&self) -> &str {
        self.rule_id.as_deref().unwrap_or(&self.category)
    }

    /// Returns `path:line`, or `commits` for a finding about commits.
    pub fn location(&self) -> String {
        if self.path.is_empty() { "commits".to_owned() } else { format!("{}:{}", self.path, self.line) }
    }

    /// Orders findings so that the one that most deserves a reader's attention comes first.
    ///
    /// An unverified finding comes after all others. Then severity decides, then whether the team acted on a precedent,
    /// then confidence, and last the location.
    pub fn cmp_by_rank(&self, other: &Self) -> Ordering {
        let by_verification = self.is_unverified().cmp(&other.is_unverified());
        by_verification
            .then(other.severity.cmp(&self.severity))
            .then(other.has_acted_on_precedent().cmp(&self.has_acted_on_precedent()))
            .then(other.confidence.total_cmp(&self.confidence))
            .then_with(|| (&self.path, self.line).cmp(&(&other.path, other.line)))
    }

    /// Whether verifying the finding was tried, and did not succeed.
    pub fn is_unverified(&self) -> bool {
        self.verification == Verification::Unverified
    }

    /// Takes in a finding that has the same cause, so that its place, its severity and any fix that it cites are not lost.
    pub fn absorb(&mut self, other: Self) {
        self.severity = self.severity.max(other.severity);
        if self.source == Source::Rule && self.path == other.path {
            self.suggestion = self.suggestion.take().or(other.suggestion);
        }
        let Self { path, line, end_line, side, code, message, other_places, precedents, .. } = other;
        let takes_all = self.precedents.is_empty();
        self.precedents.extend(precedents.into_iter().filter(|precedent| takes_all || precedent.is_commit()));
        let revision = side.revision();
        let place = Citation { path, line, end_line, revision, why: message, code, url: String::new() };
        for place in [place].into_iter().chain(other_places) {
            let key = (&place.path, place.line, place.revision);
            let is_listed = self.other_places.iter().any(|listed| (&listed.path, listed.line, listed.revision) == key);
            if !is_listed && key != (&self.path, self.line, self.side.revision()) {
                self.other_places.push(place);
            }
        }
    }

    fn has_acted_on_precedent(&self) -> bool {
        self.precedents.iter().any(|precedent| precedent.outcome.is_acted_on())
    }
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

/// Identifies a finding by its file, its [kind](Finding::kind) and its code, which outlast a reworded message, a moved
/// line and a change of indentation.
///
/// Feedback and posted comments are stored under this value, so the way to compute it must never change.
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
        assert_ne!(fingerprint("b.go", "logic", "x := 1"), original);
        assert_ne!(fingerprint("a.go", "naming", "x := 1"), original);
        assert_ne!(fingerprint("a.go", "logic", "x := 2"), original);
    }
}
