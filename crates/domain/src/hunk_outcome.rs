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
}

impl HunkOutcome {
    /// Weighs each finding by the team's past. `evidence` has one entry for each finding, in the same order.
    ///
    /// The evidence moves the finding's confidence. A finding is held back if similar ones have at least `dismissals`
    /// more dismissals than acceptances (`history.dismissals`), unless it is critical.
    pub fn weigh(&mut self, evidence: Vec<Evidence>, dismissals: u32) {
        for (mut finding, evidence) in std::mem::take(&mut self.findings).into_iter().zip(evidence) {
            finding.confidence = evidence.confidence(finding.confidence);
            if finding.severity != Severity::Critical && evidence.is_unwanted(dismissals) {
                self.explain_held_back(&finding, &evidence);
            } else {
                self.findings.push(finding);
            }
        }
    }

    fn explain_held_back(&mut self, finding: &Finding, evidence: &Evidence) {
        let mut kept = self.explanation.candidates.iter_mut().filter(|verdict| verdict.has_fate(Fate::Kept));
        let Some(verdict) = kept.find(|verdict| verdict.line == finding.line && verdict.message == finding.message)
        else {
            return;
        };
        let times = count(evidence.dismissed as usize, "time");
        verdict.set_fate(Fate::HeldBack);
        verdict.reason = format!("similar findings were dismissed {times}; its fingerprint is {}", finding.fingerprint);
    }
}
