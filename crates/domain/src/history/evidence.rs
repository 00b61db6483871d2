//! What a team's past says of one finding.

use super::outcome::Outcome;

/// The number of the team's decisions that the model's own estimate is worth.
const MODEL_WEIGHT: f64 = 2.0;

/// The team's past decisions that bear on one finding.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Evidence {
    /// The outcomes of the precedents that support the finding.
    pub outcomes: Vec<Outcome>,
    /// The number of times that similar findings were accepted.
    pub accepted: u32,
    /// The number of times that similar findings were dismissed.
    pub dismissed: u32,
}

impl Evidence {
    /// Returns the chance that the team acts on the finding, given the model's own `estimate` of it.
    ///
    /// The chance is the mean of a beta distribution, `(2 × estimate + for) / (2 + for + against)`, rounded to three
    /// decimals.
    ///
    /// | Evidence | For | Against |
    /// |---|---|---|
    /// | A precedent that was acted on, or an accepted finding | 1 | |
    /// | A precedent whose outcome is unknown | ½ | |
    /// | A precedent that was merged unchanged | | ½ |
    /// | A dismissed finding | | 1 |
    ///
    /// An unknown outcome counts in favour because a reviewer thought the point worth raising. The weights are a
    /// judgement, and have not been calibrated on real feedback.
    pub fn confidence(&self, estimate: f64) -> f64 {
        let mut in_favour = f64::from(self.accepted);
        let mut against = f64::from(self.dismissed);
        for outcome in &self.outcomes {
            match outcome {
                Outcome::ReportedFixed | Outcome::Changed => in_favour += 1.0,
                Outcome::Unknown => in_favour += 0.5,
                Outcome::Unchanged => against += 0.5,
            }
        }
        let mean = (MODEL_WEIGHT * estimate + in_favour) / (MODEL_WEIGHT + in_favour + against);
        (mean * 1000.0).round() / 1000.0
    }

    /// Returns whether similar findings have at least `dismissals` more dismissals than acceptances.
    pub fn is_unwanted(&self, dismissals: u32) -> bool {
        self.dismissed.saturating_sub(self.accepted) >= dismissals
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn confidence_starts_at_the_models_estimate_and_moves_with_the_team() {
        let precedent = |outcome| Evidence { outcomes: vec![outcome], ..Evidence::default() };
        let feedback = |accepted, dismissed| Evidence { outcomes: Vec::new(), accepted, dismissed };
        for (evidence, confidence, is_unwanted) in [
            (Evidence::default(), 0.6, false),
            (precedent(Outcome::Changed), 0.733, false),
            (precedent(Outcome::Unknown), 0.68, false),
            (precedent(Outcome::Unchanged), 0.48, false),
            (feedback(0, 2), 0.3, true),
            (feedback(1, 2), 0.44, false),
        ] {
            assert_eq!(evidence.confidence(0.6), confidence, "{evidence:?}");
            assert_eq!(evidence.is_unwanted(2), is_unwanted, "{evidence:?}");
        }
    }
}
