//! The figures of one split. The names and the order of the fields are those of the JSON report.

use std::collections::BTreeMap;

use precedent_history::MAX_PRECEDENTS;
use serde::Serialize;

use super::ranking::{CUTOFFS, Method, RankedQuery, Recalled};
use crate::statistics::{Disagreements, ratio, wilson_interval};

/// The cut-off at which methods are compared and plotted.
pub(super) const HEADLINE_CUTOFF: usize = 5;
/// The number of the tune split's hits of which a calibrated floor may lose one.
const HITS_PER_LOSS: usize = 10;

#[derive(Serialize)]
pub(super) struct SplitSummary {
    pub(super) queries: usize,
    /// The queries for which any earlier thread is a hit.
    pub(super) best_possible: Share,
    pub(super) methods: [MethodFigures; 3],
    /// The comparison of each other method with the baseline, at the [`HEADLINE_CUTOFF`].
    pub(super) comparisons: [PairedComparison; 2],
}

#[derive(Serialize)]
pub(super) struct MethodFigures {
    pub(super) name: &'static str,
    /// The queries with a hit among the best few threads, by that cut-off. The floor does not apply.
    pub(super) hit_at: BTreeMap<usize, Share>,
    /// The least score at which a thread would be shown.
    pub(super) floor: f64,
    /// The queries for which no thread would be shown.
    pub(super) cold_start: Share,
    /// The hits among the threads that would be shown.
    pub(super) precision: Share,
}

/// A count out of a total, with Wilson's 95% interval. It is collected from one `bool` for each case.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Share {
    pub(super) count: usize,
    #[serde(rename = "of")]
    pub(super) total: usize,
    pub(super) share: f64,
    pub(super) interval: [f64; 2],
}

/// A count of the cases that only one of two methods got right, with McNemar's exact p-value.
#[derive(Serialize)]
pub(super) struct PairedComparison {
    pub(super) name: &'static str,
    pub(super) baseline: &'static str,
    pub(super) wins: usize,
    pub(super) losses: usize,
    pub(super) p_value: f64,
}

impl SplitSummary {
    /// Sums up `queries`. `floors` has one floor for each of [`Method::ALL`].
    pub(super) fn new(queries: &[RankedQuery], floors: [f64; 3]) -> Self {
        let compare_with_baseline = |method: Method| {
            let outcomes = queries.iter().map(|query| {
                (query.has_hit(method, HEADLINE_CUTOFF), query.has_hit(Method::Baseline, HEADLINE_CUTOFF))
            });
            PairedComparison::new(method.name(), Method::Baseline.name(), outcomes)
        };
        Self {
            queries: queries.len(),
            best_possible: queries.iter().map(|query| query.has_possible_hit).collect(),
            methods: Method::ALL.map(|method| MethodFigures::new(queries, method, floors[method as usize])),
            comparisons: [Method::ChangedLines, Method::LineKnown].map(compare_with_baseline),
        }
    }
}

impl MethodFigures {
    fn new(queries: &[RankedQuery], method: Method, floor: f64) -> Self {
        let hits_within = |cutoff| queries.iter().map(|query| query.has_hit(method, cutoff)).collect();
        let shown = |query: &RankedQuery| -> Vec<Recalled> {
            query.top(method, MAX_PRECEDENTS).filter(|recalled| f64::from(recalled.score) >= floor).collect()
        };
        Self {
            name: method.name(),
            hit_at: CUTOFFS.map(|cutoff| (cutoff, hits_within(cutoff))).into(),
            floor,
            cold_start: queries.iter().map(|query| shown(query).is_empty()).collect(),
            precision: queries.iter().flat_map(shown).map(|recalled| recalled.is_hit).collect(),
        }
    }

    pub(super) fn headline_hits(&self) -> Share {
        self.hit_at[&HEADLINE_CUTOFF]
    }
}

impl FromIterator<bool> for Share {
    fn from_iter<I: IntoIterator<Item = bool>>(cases: I) -> Self {
        let mut count = 0;
        let mut total = 0;
        for counts in cases {
            count += usize::from(counts);
            total += 1;
        }
        Self { count, total, share: ratio(count, total), interval: wilson_interval(count, total) }
    }
}

impl PairedComparison {
    /// Counts `outcomes`, each of which says whether the method, and whether the baseline, got a case right.
    pub(super) fn new(
        name: &'static str,
        baseline: &'static str,
        outcomes: impl Iterator<Item = (bool, bool)>,
    ) -> Self {
        let disagreements = Disagreements::count(outcomes);
        Self {
            name,
            baseline,
            wins: disagreements.wins,
            losses: disagreements.losses,
            p_value: disagreements.mcnemar(),
        }
    }
}

/// Returns the highest floor, in hundredths, that keeps nine in ten of the hits that a review would be shown.
///
/// Returns `None` if the tune split has too few such hits to tell.
pub(super) fn calibrate_floor(tune: &[RankedQuery], method: Method) -> Option<f64> {
    let first_hits = tune.iter().filter_map(|query| query.top(method, MAX_PRECEDENTS).find(|recalled| recalled.is_hit));
    let mut scores: Vec<_> = first_hits.map(|recalled| recalled.score).collect();
    if scores.len() < HITS_PER_LOSS {
        return None;
    }
    scores.sort_by(f32::total_cmp);
    let lowest_kept = f64::from(scores[scores.len() / HITS_PER_LOSS]);
    Some((lowest_kept * 100.0).floor() / 100.0)
}
