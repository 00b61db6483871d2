//! What a linter has already said about some lines.

use crate::{Excerpt, Finding, MAX_LINE_CHARS, Side, Snippet, SnippetKind, short_line};

/// A message that the change's author gets from another tool. A review uses it as evidence, and does not repeat it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LintResult {
    pub path: String,
    /// The first line, counted from 1 in the version of the file that `side` names.
    pub line: u32,
    /// The last line.
    pub end_line: u32,
    pub side: Side,
    /// The linter's name, which may be empty.
    pub tool: String,
    /// The id of the linter's rule, which may be empty.
    pub rule: String,
    pub message: String,
}

impl LintResult {
    /// The most results that one request may carry.
    pub const MAX_PER_REQUEST: usize = 50_000;

    /// Treats a finding of one of our own rules as a linter's result.
    pub fn from_finding(finding: &Finding) -> Self {
        Self {
            path: finding.path.clone(),
            line: finding.line,
            end_line: finding.end_line,
            side: finding.side,
            tool: "Precedent".to_owned(),
            rule: finding.kind().to_owned(),
            message: finding.message.clone(),
        }
    }

    /// Whether the result is about this line of its file.
    pub fn covers(&self, side: Side, line: u32) -> bool {
        side == self.side && (self.line..=self.end_line.max(self.line)).contains(&line)
    }

    /// Returns the tool and the rule, as in `ruff F821`.
    pub fn origin(&self) -> String {
        let origin = short_line(&format!("{} {}", self.tool, self.rule), MAX_LINE_CHARS / 4);
        if origin.is_empty() { "a linter".to_owned() } else { origin }
    }

    /// Makes the snippet that shows the result to a model, if it is about a line that `excerpt` changes.
    pub fn to_snippet(&self, excerpt: &Excerpt) -> Option<Snippet> {
        let anchor = excerpt.changed_places().find(|anchor| self.covers(anchor.side(), anchor.number()))?;
        // The line is named by its code, so that the cached answer still serves after it has moved.
        let code = short_line(excerpt.code_at(anchor), MAX_LINE_CHARS / 2);
        let message = short_line(&self.message, MAX_LINE_CHARS);
        let text = format!("{}: {message}\n  It is about: {code}", self.origin());
        Some(Snippet::new(SnippetKind::Reported, String::new(), &self.path, 0..0, text))
    }
}
