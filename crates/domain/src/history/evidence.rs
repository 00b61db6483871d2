//! What a team's past says of one finding.

use crate::Outcome;

/// The model's own estimate counts as this many of the team's decisions.
const MODEL_WEIGHT: f64 = 2.0;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Evidence {
    /// Of the precedents that support it.
    pub outcomes: Vec<Outcome>,
    /// Feedback on findings that resemble it.
    pub accepted: u32,
    pub dismissed: u32,
}

impl Evidence {
    /// The chance that the team acts on the finding: the mean of a beta distribution that starts at the model's estimate.
    ///
    /// A reviewer thought each precedent worth raising, so one whose fate is unknown counts half in favour.
    pub fn confidence(&self, estimate: f64) -> f64 {
        let share = |kind| self.outcomes.iter().filter(|&&it| it == kind).count() as f64;
        let acted_on = self.outcomes.iter().filter(|it| it.is_acted_on()).count() as f64;
        let in_favour = f64::from(self.accepted) + acted_on + share(Outcome::Unknown) / 2.0;
        let against = f64::from(self.dismissed) + share(Outcome::Unchanged) / 2.0;
        ((MODEL_WEIGHT * estimate + in_favour) / (MODEL_WEIGHT + in_favour + against) * 1000.0).round() / 1000.0
    }

    /// Whether its like has been dismissed so many times more than it was accepted.
    pub fn is_unwanted(&self, dismissals: u32) -> bool {
        self.dismissed.saturating_sub(self.accepted) >= dismissals
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn confidence_starts_at_the_models_estimate_and_moves_with_the_team() {
        let of =
            |outcomes: &[Outcome], accepted, dismissed| Evidence { outcomes: outcomes.into(), accepted, dismissed };
        let cases = [
            of(&[], 0, 0),
            of(&[Outcome::Changed], 0, 0),
            of(&[Outcome::Unknown], 0, 0),
            of(&[Outcome::Unchanged], 0, 0),
            of(&[], 0, 2),
            of(&[], 1, 2),
        ];
        assert_eq!(cases.each_ref().map(|it| it.confidence(0.6)), [0.6, 0.733, 0.68, 0.48, 0.3, 0.44]);
        assert_eq!(cases.map(|it| it.is_unwanted(2)), [false, false, false, false, true, false]);
    }
}
