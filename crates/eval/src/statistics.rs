//! Whether a difference is more than chance.

/// The two-sided p-value of McNemar's exact test, for the cases that only one or only the other side got right.
pub(crate) fn mcnemar(wins: usize, losses: usize) -> f64 {
    let trials = wins + losses;
    // In logarithms, because half to the power of a few thousand is no longer a number.
    let (mut log_chance, mut tail) = (trials as f64 * 0.5_f64.ln(), 0.0);
    for count in 0..=wins.min(losses) {
        tail += log_chance.exp();
        log_chance += ((trials - count) as f64 / (count + 1) as f64).ln();
    }
    (2.0 * tail).min(1.0)
}

/// From -0.5 if all those cases are losses, to 0.5 if all are wins.
pub(crate) fn cohens_g(wins: usize, losses: usize) -> f64 {
    if wins + losses == 0 { 0.0 } else { wins as f64 / (wins + losses) as f64 - 0.5 }
}

/// Wilson's 95% interval for a share.
pub(crate) fn interval(hits: usize, trials: usize) -> [f64; 2] {
    const Z: f64 = 1.959_964;
    let (hits, trials) = (hits as f64, trials as f64);
    let spread = Z * (hits * (trials - hits) / trials.max(1.0) + Z * Z / 4.0).sqrt();
    [-spread, spread].map(|it| ((hits + Z * Z / 2.0 + it) / (trials + Z * Z)).clamp(0.0, 1.0))
}

/// The one-sided p-value of Wilcoxon's signed-rank test, that the differences lie above zero.
///
/// It is the normal approximation: zeros are dropped, ties share their ranks, and there is no continuity correction.
pub(crate) fn wilcoxon(differences: impl IntoIterator<Item = i64>) -> f64 {
    let mut differences = Vec::from_iter(differences.into_iter().filter(|&it| it != 0));
    differences.sort_unstable_by_key(|it| it.abs());
    // The signed ranks sum to zero by chance, with the sum of their squares as the variance.
    let (mut below, mut sum, mut variance) = (0.0, 0.0, 0.0);
    for tied in differences.chunk_by(|a, b| a.abs() == b.abs()) {
        let (count, signs) = (tied.len() as f64, tied.iter().map(|it| it.signum()).sum::<i64>() as f64);
        let rank = below + (count + 1.0) / 2.0;
        (below, sum, variance) = (below + count, sum + signs * rank, variance + count * rank * rank);
    }
    if differences.is_empty() { 1.0 } else { libm::erfc(sum / (2.0 * variance).sqrt()) / 2.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are SciPy's `binomtest`.
    #[test]
    fn tests_and_intervals_are_those_of_an_independent_implementation() {
        for (wins, losses, expected) in
            [(0, 0, 1.0), (5, 5, 1.0), (6, 0, 0.03125), (9, 21, 0.0427739), (1500, 1380, 0.0265763)]
        {
            assert!((mcnemar(wins, losses) - expected).abs() < 1e-6, "{wins} to {losses}");
        }
        assert_eq!((cohens_g(9, 3), cohens_g(0, 0)), (0.25, 0.0));
        assert!(
            interval(3, 20).iter().zip([0.0523687, 0.3604189]).all(|(found, expected)| (found - expected).abs() < 1e-6)
        );
    }
}
