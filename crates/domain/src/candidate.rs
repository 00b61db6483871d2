//! A problem that a model has raised, before it is pruned.

use precedent_text::abbreviate;

use crate::{
    Anchor, Category, Citation, Excerpt, Fate, Finding, MAX_LINE_CHARS, Pass, Severity, Source, Suggestion, Verdict,
    Verification, fingerprint,
};

/// A problem that a model has raised on an excerpt. It becomes a [`Finding`] if it leads to an edit.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    /// The pass that raised the problem.
    pub pass: Pass,
    /// The changed line that the problem is on.
    pub anchor: Anchor,
    pub category: Category,
    pub severity: Severity,
    /// The model's own confidence, from 0 to 1.
    pub confidence: f64,
    /// The comment, which says what is wrong and how to mend it.
    pub message: String,
    /// A step by which a reader can confirm the problem.
    pub check: String,
    pub support: Support,
}

/// What reading the repository has added to a candidate. At `quick`, that is nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Support {
    pub verification: Verification,
    /// See [`Finding::evidence`].
    pub evidence: Vec<Citation>,
    /// See [`Finding::other_places`].
    pub other_places: Vec<Citation>,
    /// Whether the mend lies far from the candidate's line, so that no patch is written for it.
    pub is_mended_elsewhere: bool,
}

impl Candidate {
    /// Makes the record of a decision on this candidate.
    pub fn verdict(&self, fate: Fate, reason: &str) -> Verdict {
        Verdict {
            pass: self.pass.name().to_owned(),
            line: self.anchor.number(),
            category: self.category.name().to_owned(),
            severity: Some(self.severity),
            message: self.message.clone(),
            fate: fate.name().to_owned(),
            reason: reason.to_owned(),
            suggestion: None,
        }
    }

    /// Makes the finding that reports this candidate. `excerpt` is the one that it was raised on.
    pub fn into_finding(self, excerpt: &Excerpt, suggestion: Option<Suggestion>) -> Finding {
        let code = excerpt.code_at(self.anchor);
        Finding {
            path: excerpt.path.clone(),
            line: self.anchor.number(),
            end_line: self.anchor.number(),
            side: self.anchor.side(),
            near_line: excerpt.line_near(self.anchor).map(|line| line.0),
            source: Source::Model,
            rule_id: None,
            category: self.category.name().to_owned(),
            severity: self.severity,
            confidence: self.confidence,
            message: self.message,
            check: self.check,
            fingerprint: fingerprint(&excerpt.path, self.category.name(), code),
            code: abbreviate(code, MAX_LINE_CHARS),
            suggestion,
            precedents: Vec::new(),
            verification: self.support.verification,
            evidence: self.support.evidence,
            other_places: self.support.other_places,
            proof: None,
        }
    }
}
