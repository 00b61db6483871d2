//! The result of reviewing one excerpt.

use precedent_text::count;

use crate::{Evidence, Explanation, FailureReason, Fate, Finding, Problem, Severity};

/// The result of reviewing one excerpt, for [`ReviewBuilder::record`](crate::ReviewBuilder::record).
#[derive(Debug, Default)]
pub struct HunkOutcome {
    /// Whether the generator gave an issue list.
    pub read: bool,
    pub findings: Vec<Finding>,
    pub explanation: Explanation,
    pub problems: Vec<Problem>,
    /// The reason why the excerpt was not reviewed to the end, if it was not.
    pub loss: Option<FailureReason>,
    /// The number of findings that the team's feedback has held back.
    pub held_back: usize,
    /// The number of findings that only repeated a linter.
    pub repeats_of_linters: usize,
    /// The number of candidates and findings that were past a limit for one excerpt.
    pub left_out: usize,
    /// The number of issues that had no line or no message.
    pub incomplete: usize,
    /// The cause of each revision that the refiner could not give.
    pub unusable_revisions: Vec<String>,
    /// Whether the generator has filled its whole list with critical issues, so that there may be more.
    pub may_lack_critical_issues: bool,
}

impl HunkOutcome {
    /// Whether the excerpt was reviewed without any problem, so that a later review may reuse its findings.
    pub fn is_reusable(&self) -> bool {
        self.read && self.loss.is_none() && self.problems.is_empty()
    }

    /// Weighs each finding by the team's past. `evidence` has one entry for each finding, in the same order.
    ///
    /// The evidence moves the finding's confidence. A finding is held back if similar ones have at least `dismissals`
    /// more dismissals than acceptances (`history.dismissals`), unless it is critical.
    pub fn weigh(&mut self, evidence: Vec<Evidence>, dismissals: u32) {
        for (mut finding, evidence) in std::mem::take(&mut self.findings).into_iter().zip(evidence) {
            finding.confidence = evidence.confidence(finding.confidence);
            if finding.severity != Severity::Critical && evidence.is_unwanted(dismissals) {
                let times = count(evidence.dismissed as usize, "time");
                let reason =
                    format!("similar findings were dismissed {times}; its fingerprint is {}", finding.fingerprint);
                self.explain_dropped(&finding, Fate::HeldBack, reason);
                self.held_back += 1;
            } else {
                self.findings.push(finding);
            }
        }
    }

    /// Records why a finding that pruning had kept is dropped after all, for `--explain`.
    pub fn explain_dropped(&mut self, finding: &Finding, fate: Fate, reason: String) {
        self.explanation.explain_dropped(finding, fate, &reason);
    }
}
