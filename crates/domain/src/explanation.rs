//! What the models were shown for a hunk, and what became of each thing that they said. `--explain` prints this.

use serde::Serialize;

use crate::{Finding, Severity, Snippet, Suggestion};

/// The record of how one excerpt was reviewed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Explanation {
    pub path: String,
    /// The excerpt's first line in the new file.
    pub line: u32,
    /// The excerpt's last line in the new file.
    pub end_line: u32,
    pub passes: Vec<PassReport>,
    /// The verdict on each candidate, in the order in which they were pruned.
    pub candidates: Vec<Verdict>,
}

/// The record of one request for an issue list, or of one conversation.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct PassReport {
    /// The name of the [`Pass`].
    pub name: String,
    /// Whether the answer came from the cache.
    pub cached: bool,
    /// The snippets that the prompt showed besides the excerpt.
    pub context: Vec<Snippet>,
    /// The whole user message, or the first one of a conversation.
    pub prompt: String,
    /// The calls that the model made in a conversation, each as a phrase.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<String>,
}

/// A candidate, and the decision that was made on it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Verdict {
    /// The name of the [`Pass`] that raised the candidate.
    pub pass: String,
    pub line: u32,
    pub category: String,
    /// The candidate's severity. A candidate that is off the diff has none.
    pub severity: Option<Severity>,
    pub message: String,
    /// The name of the candidate's [`Fate`].
    pub fate: String,
    /// The reason for that fate, or for the lack of a patch.
    pub reason: String,
    /// The candidate's checked patch, even if the candidate was dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<Suggestion>,
}

/// A way of asking for an excerpt's issue list.
///
/// Context finds more problems, but also distracts from what the hunk alone shows, so a review asks both ways.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Pass {
    /// The prompt shows the excerpt and its context.
    Context,
    /// The prompt shows the excerpt alone.
    Plain,
    /// A conversation looks for problems in the excerpt's group, and reads the repository.
    Finder,
    /// A conversation tries to refute one candidate.
    Verifier,
    /// A conversation answers a person's question.
    Answer,
    /// A conversation checks whether an earlier finding has been mended.
    Recheck,
    /// A conversation compares the change with the issues that it links.
    Intent,
}

/// The decision on a candidate: it is kept as a finding, or dropped for one of these reasons.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Fate {
    /// The candidate became a finding.
    Kept,
    /// The refiner's revision changes nothing.
    Unchanged,
    /// The candidate repeats another or a linter's result, or has the same cause as another.
    Duplicate,
    /// The candidate is under the repository's `min_severity`.
    BelowSeverity,
    /// The candidate names an unchanged line, which only a model server that ignores the schema allows.
    OffDiff,
    /// The team has dismissed similar findings.
    HeldBack,
    /// The excerpt already has `review.max_hunk_findings` findings.
    OverHunkCap,
    /// The review has `review.max_findings` findings that rank higher.
    OverReviewCap,
    /// A verifier has shown that the candidate is no problem of this change.
    Refuted,
}

impl Explanation {
    /// Records why a finding of this excerpt, which pruning had kept, is dropped after all.
    pub(crate) fn explain_dropped(&mut self, finding: &Finding, fate: Fate, reason: &str) {
        let mut kept = self.candidates.iter_mut().filter(|verdict| verdict.has_fate(Fate::Kept));
        if let Some(verdict) = kept.find(|verdict| verdict.line == finding.line && verdict.message == finding.message) {
            verdict.set_fate(fate);
            reason.clone_into(&mut verdict.reason);
        }
    }
}

impl Pass {
    /// Returns the name that results use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Fate {
    /// Returns the name that results and metrics use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Verdict {
    /// Makes the verdict on an issue whose line the excerpt does not change.
    pub fn off_diff(pass: Pass, line: u32, message: String) -> Self {
        Self { pass: pass.name().to_owned(), line, message, fate: Fate::OffDiff.name().to_owned(), ..Self::default() }
    }

    pub fn has_fate(&self, fate: Fate) -> bool {
        self.fate == fate.name()
    }

    pub fn set_fate(&mut self, fate: Fate) {
        self.fate = fate.name().to_owned();
    }
}
