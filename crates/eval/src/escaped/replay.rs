//! What came of reviewing one row again.

use precedent_domain::{Review, Status};
use precedent_text::count;
use serde::{Deserialize, Serialize};

use crate::judgement::JudgedFinding;

/// One review of a row, with its judgements. Artefacts store it, so its fields' names must not change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Replay {
    /// The effort at which the review ran.
    pub effort: String,
    /// Whether the review was complete. If only the judge has failed, the next run does not review again.
    pub is_reviewed: bool,
    /// The findings on files. Those about commit messages are left out.
    pub findings: Vec<JudgedFinding>,
    /// The tokens that the generator and the refiner read.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub seconds: f64,
    /// The failure that keeps the row out of the figures, if there was one. The next run tries such a row again.
    pub problem: Option<String>,
}

impl Replay {
    /// Takes a review whose findings are yet to be judged.
    pub fn new(review: &Review) -> Self {
        let is_reviewed = review.status == Status::Complete;
        let cause = review.problems.first().map(|problem| format!("{}: {}", problem.stage, problem.message));
        let on_files = review.findings.iter().filter(|finding| !finding.path.is_empty());
        Self {
            effort: review.effort.name().to_owned(),
            is_reviewed,
            findings: on_files.map(JudgedFinding::from).collect(),
            input_tokens: review.usage.values().map(|usage| u64::from(usage.input_tokens)).sum(),
            output_tokens: review.usage.values().map(|usage| u64::from(usage.output_tokens)).sum(),
            seconds: review.timings.get("total_ms").map_or(0.0, |&milliseconds| f64::from(milliseconds) / 1000.0),
            problem: (!is_reviewed).then(|| cause.unwrap_or_else(|| review.teaser.clone())),
        }
    }

    /// Returns a word or two for what came of the review of a control, or else of a change with a bug.
    pub fn outcome(&self, is_control: bool) -> String {
        match self {
            Self { problem: Some(_), .. } => "unfinished".to_owned(),
            Self { findings, .. } if is_control && findings.is_empty() => "quiet".to_owned(),
            Self { findings, .. } if is_control => count(findings.len(), "finding"),
            _ if self.has_caught() => "caught".to_owned(),
            _ => "missed".to_owned(),
        }
    }

    /// Whether a finding makes the point of a later fix.
    pub(super) fn has_caught(&self) -> bool {
        self.findings.iter().any(JudgedFinding::makes_a_point)
    }
}
