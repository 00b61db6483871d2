//! A problem that a model has raised, before it is pruned.

use precedent_text::abbreviate;

use crate::{
    Anchor, Category, Excerpt, Finding, MAX_LINE_CHARS, Pass, Severity, Side, Source, Suggestion, fingerprint,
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
}

impl Candidate {
    /// Makes the finding that reports this candidate. `excerpt` is the one that it was raised on.
    pub fn into_finding(self, excerpt: &Excerpt, suggestion: Option<Suggestion>) -> Finding {
        let code = excerpt.code_at(self.anchor);
        let side = match self.anchor {
            Anchor::Added(_) => Side::New,
            Anchor::Removed(_) => Side::Old,
        };
        Finding {
            path: excerpt.path.clone(),
            line: self.anchor.number(),
            end_line: self.anchor.number(),
            side,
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
        }
    }
}
