//! A problem that a model raised, before it is pruned.

use crate::{Anchor, Category, Excerpt, Finding, Pass, Severity, Side, Source, Suggestion, fingerprint};

/// A problem that a model raised. It becomes a finding if it leads to an edit.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    pub pass: Pass,
    pub anchor: Anchor,
    pub category: Category,
    pub severity: Severity,
    pub confidence: f64,
    pub message: String,
    pub check: String,
}

impl Candidate {
    /// Makes the finding that reports this candidate of `excerpt`.
    pub fn into_finding(self, excerpt: &Excerpt, suggestion: Option<Suggestion>) -> Finding {
        let Self { anchor, category, severity, confidence, message, check, .. } = self;
        let code = excerpt.code_at(anchor);
        Finding {
            path: excerpt.path.clone(),
            line: anchor.number(),
            end_line: anchor.number(),
            side: if matches!(anchor, Anchor::Added(_)) { Side::New } else { Side::Old },
            near_line: excerpt.line_near(anchor).map(|line| line.0),
            source: Source::Model,
            rule_id: None,
            category: category.name().to_owned(),
            severity,
            confidence,
            message,
            check,
            fingerprint: fingerprint(&excerpt.path, category.name(), code),
            code: precedent_text::abbreviate(code, crate::excerpt::MAX_LINE_CHARS),
            suggestion,
            precedents: Vec::new(),
        }
    }
}
