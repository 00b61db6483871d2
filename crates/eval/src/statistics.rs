//! Tests of whether a difference is more than chance. No p-value is corrected for the number of comparisons.

/// Returns `part / whole`, or 0 if there is no whole.
pub(crate) fn ratio(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// The cases that only one of two methods got right. Cases on which they agree say nothing about which is better.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Disagreements {
    /// The number of cases that only the method got right.
    pub(crate) wins: usize,
    /// The number of cases that only its baseline got right.
    pub(crate) losses: usize,
}

impl Disagreements {
    /// Counts them from pairs that say whether the method, and whether its baseline, got a case right.
    pub(crate) fn count(pairs: impl IntoIterator<Item = (bool, bool)>) -> Self {
        let mut counts = Self::default();
        for (method, baseline) in pairs {
            counts.wins += usize::from(method && !baseline);
            counts.losses += usize::from(baseline && !method);
        }
        counts
    }

    /// Returns the two-sided p-value of McNemar's exact test.
    pub(crate) fn mcnemar(self) -> f64 {
        let trials = self.wins + self.losses;
        // Probabilities are kept as logarithms, because a half to the power of a few thousand underflows.
        let mut log_probability = trials as f64 * 0.5_f64.ln();
        let mut tail = 0.0;
        for count in 0..=self.wins.min(self.losses) {
            tail += log_probability.exp();
            log_probability += ((trials - count) as f64 / (count + 1) as f64).ln();
        }
        (2.0 * tail).min(1.0)
    }

    /// Returns the effect size Cohen's g, from -0.5 if all are losses to 0.5 if all are wins.
    pub(crate) fn cohens_g(self) -> f64 {
        let trials = self.wins + self.losses;
        if trials == 0 { 0.0 } else { ratio(self.wins, trials) - 0.5 }
    }
}

/// Returns the lower and upper ends of Wilson's 95% interval for a share.
pub(crate) fn wilson_interval(hits: usize, trials: usize) -> [f64; 2] {
    /// The 97.5th percentile of the standard normal distribution.
    const Z: f64 = 1.959_964;
    let hits = hits as f64;
    let trials = trials as f64;
    let centre = hits + Z * Z / 2.0;
    let spread = Z * (hits * (trials - hits) / trials.max(1.0) + Z * Z / 4.0).sqrt();
    [centre - spread, centre + spread].map(|end| (end / (trials + Z * Z)).clamp(0.0, 1.0))
}

/// Returns the one-sided p-value of Wilcoxon's signed-rank test that the differences lie above zero.
///
/// This is the normal approximation: zeros are dropped, ties share their ranks, and there is no continuity correction.
pub(crate) fn wilcoxon(differences: impl IntoIterator<Item = i64>) -> f64 {
    let mut differences: Vec<_> = differences.into_iter().filter(|&difference| difference != 0).collect();
    if differences.is_empty() {
        return 1.0;
    }
    differences.sort_unstable_by_key(|difference| difference.abs());

    // By chance alone, the signed ranks sum to zero, with the sum of their squares as the variance.
    let mut ranked_so_far = 0.0;
    let mut signed_rank_sum = 0.0;
    let mut variance = 0.0;
    for tied in differences.chunk_by(|a, b| a.abs() == b.abs()) {
        let count = tied.len() as f64;
        let sign_sum: i64 = tied.iter().map(|difference| difference.signum()).sum();
        let rank = ranked_so_far + (count + 1.0) / 2.0;
        ranked_so_far += count;
        signed_rank_sum += sign_sum as f64 * rank;
        variance += count * rank * rank;
    }
    libm::erfc(signed_rank_sum / (2.0 * variance).sqrt()) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected figures are those of SciPy's `binomtest`.
    #[test]
    fn tests_and_intervals_are_those_of_an_independent_implementation() {
        for (wins, losses, expected) in
            [(0, 0, 1.0), (5, 5, 1.0), (6, 0, 0.03125), (9, 21, 0.0427739), (1500, 1380, 0.0265763)]
        {
            assert!((Disagreements { wins, losses }.mcnemar() - expected).abs() < 1e-6, "{wins} to {losses}");
        }
        assert_eq!(Disagreements { wins: 9, losses: 3 }.cohens_g(), 0.25);
        assert_eq!(Disagreements::default().cohens_g(), 0.0);
        let [lower, upper] = wilson_interval(3, 20);
        assert!((lower - 0.0523687).abs() < 1e-6);
        assert!((upper - 0.3604189).abs() < 1e-6);
    }
}
