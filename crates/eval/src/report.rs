//! The report of `eval review` and `eval refine`: each configuration's figures, and its comparison with the first.
//!
//! The names and the order of the fields are those of the JSON report.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::figures::{Figures, NO_CUTOFF, cutoff_name};
use crate::page::Example;
use crate::run::ConfigurationRun;
use crate::scoring::{Attempt, ScoredRow};
use crate::statistics::Disagreements;

const REVIEW_CUTOFFS: [usize; 4] = [1, 3, 5, NO_CUTOFF];
const MAX_LISTED_PROBLEMS: usize = 5;

/// A way to tell which of a row's cases are got right within a cut-off.
type Successes = fn(&ScoredRow, usize) -> Vec<bool>;

/// The result of evaluating some configurations on labelled rows.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    /// The evaluation's name: `review` or `refine`.
    pub task: String,
    /// The name of the data file.
    pub file: String,
    /// The number of rows that were chosen.
    pub rows: usize,
    /// Whether every configuration has done every row without a problem.
    pub complete: bool,
    /// The first configuration's figures, without a cut-off.
    #[serde(flatten)]
    pub(crate) headline: Figures,
    pub(crate) configurations: Vec<Summary>,
    /// The comparison of each other configuration with the first, at each cut-off.
    pub(crate) comparisons: Vec<Comparison>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(crate) example: Option<Example>,
}

/// The results of one configuration.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Summary {
    pub(crate) name: String,
    pub(crate) models: BTreeMap<String, String>,
    /// The number of rows that were tried.
    pub(crate) rows: usize,
    /// The number of rows that had a problem.
    pub(crate) failed: usize,
    /// The first few of those problems.
    pub(crate) problems: Vec<String>,
    pub(crate) cutoffs: Vec<Figures>,
}

/// A count of the rows, or the accepted comments, that only one of two configurations got right.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Comparison {
    pub(crate) name: String,
    pub(crate) baseline: String,
    pub(crate) cutoff: String,
    pub(crate) wins: usize,
    pub(crate) losses: usize,
    pub(crate) p_value: f64,
    pub(crate) cohens_g: f64,
}

impl Report {
    /// Sums up the rows with these `numbers`, for each named configuration. The first is the baseline.
    ///
    /// The task `refine` has one answer for each row, and so no cut-offs.
    pub fn new(task: &str, file: &str, numbers: &[usize], configurations: &[(&str, &ConfigurationRun)]) -> Self {
        let is_refining = task == "refine";
        let cutoffs: &[usize] = if is_refining { &[NO_CUTOFF] } else { &REVIEW_CUTOFFS };
        let summaries: Vec<_> =
            configurations.iter().map(|(name, run)| Summary::new(name, run, numbers, cutoffs, is_refining)).collect();

        let mut comparisons = Vec::new();
        for &other in configurations.iter().skip(1) {
            let compare =
                |cutoff, successes: Successes| Comparison::new(other, configurations[0], numbers, cutoff, successes);
            comparisons.extend(cutoffs.iter().map(|&cutoff| compare(cutoff, ScoredRow::successes)));
            if other.1.rows.values().any(|row| row.is_judged) {
                comparisons.push(Comparison {
                    cutoff: "judged".to_owned(),
                    ..compare(NO_CUTOFF, ScoredRow::judged_successes)
                });
            }
        }
        Self {
            task: task.to_owned(),
            file: file.to_owned(),
            rows: numbers.len(),
            complete: summaries.iter().all(|summary| summary.rows == numbers.len() && summary.failed == 0),
            headline: summaries.first().and_then(|first| first.cutoffs.last()).cloned().unwrap_or_default(),
            configurations: summaries,
            comparisons,
            notes: Vec::new(),
            example: configurations.first().and_then(|(_, run)| example(run, numbers)),
        }
    }
}

/// Returns the first attempt that counts as a success or, failing that, the first of all.
fn example(run: &ConfigurationRun, numbers: &[usize]) -> Option<Example> {
    let rows = numbers.iter().filter_map(|number| run.rows.get(number));
    let attempts = rows.flat_map(|row| row.attempts.iter().map(move |attempt| (row, attempt)));
    let is_success = |attempt: &Attempt| attempt.exact || attempt.label.is_some();
    let (row, attempt) = attempts.min_by_key(|(_, attempt)| !is_success(attempt))?;
    let title =
        if is_success(attempt) { "One that matched the person's" } else { "One that did not match the person's" };
    let comment = (format!("Precedent's comment at {}", attempt.place), attempt.message.as_str());
    let revision = ("Precedent's revision".to_owned(), attempt.revision.as_deref().unwrap_or_default());
    Some(Example::new(title, [("The row".to_owned(), row.id.as_str()), comment, revision]))
}

impl Summary {
    fn new(name: &str, run: &ConfigurationRun, numbers: &[usize], cutoffs: &[usize], is_refining: bool) -> Self {
        let rows: Vec<_> = numbers.iter().filter_map(|number| run.rows.get(number)).collect();
        let problems: Vec<_> =
            rows.iter().filter_map(|row| Some(format!("{}: {}", row.id, row.problem.as_ref()?))).collect();
        Self {
            name: name.to_owned(),
            models: run.models.clone(),
            rows: rows.len(),
            failed: problems.len(),
            problems: problems.into_iter().take(MAX_LISTED_PROBLEMS).collect(),
            cutoffs: cutoffs.iter().map(|&cutoff| Figures::new(&rows, cutoff, is_refining)).collect(),
        }
    }
}

impl Comparison {
    /// Compares two configurations on the rows that both have done.
    fn new(
        (name, run): (&str, &ConfigurationRun),
        (baseline_name, baseline): (&str, &ConfigurationRun),
        numbers: &[usize],
        cutoff: usize,
        successes: Successes,
    ) -> Self {
        let shared_rows = numbers.iter().filter_map(|number| run.rows.get(number).zip(baseline.rows.get(number)));
        let outcomes = shared_rows
            .flat_map(|(row, baseline_row)| successes(row, cutoff).into_iter().zip(successes(baseline_row, cutoff)));
        let disagreements = Disagreements::count(outcomes);
        Self {
            name: name.to_owned(),
            baseline: baseline_name.to_owned(),
            cutoff: cutoff_name(cutoff),
            wins: disagreements.wins,
            losses: disagreements.losses,
            p_value: disagreements.mcnemar(),
            cohens_g: disagreements.cohens_g(),
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// Builds a run from a word for each row and a letter for each attempt: `x` is exact, `-` is not, and `.` is none.
    pub(crate) fn run(rows: &str) -> ConfigurationRun {
        let attempt = |letter| Attempt {
            exact: letter == 'x',
            refine_bleu: Some(if letter == 'x' { 100.0 } else { 40.0 }),
            ..Attempt::default()
        };
        let row = |word: &str| ScoredRow {
            attempts: word.trim_matches('.').chars().map(attempt).collect(),
            ..ScoredRow::default()
        };
        ConfigurationRun { rows: (1..).zip(rows.split(' ').map(row)).collect(), ..ConfigurationRun::default() }
    }

    #[test]
    fn a_list_counts_by_its_best_member_within_the_cutoff_and_an_empty_one_is_not_retained() {
        let report = Report::new("review", "f", &[1, 2, 3, 4], &[("a", &run("x- -x ---x .")), ("b", &run("- x x x"))]);
        let by_cutoff = &report.configurations[0].cutoffs;
        let exact_rows: Vec<_> = by_cutoff.iter().map(|figures| figures.exact_match.unwrap()).collect();
        assert_eq!(exact_rows, [1, 2, 3, 3]);
        assert_eq!(by_cutoff[0].refine_bleu, Some(60.0));
        assert_eq!(by_cutoff[1].candidates, 1.75);
        assert_eq!(report.headline.refine_em, Some(1.0));
        assert_eq!(report.headline.success, 0.75);
        let outcomes: Vec<_> =
            report.comparisons.iter().map(|comparison| (comparison.wins, comparison.losses)).collect();
        assert_eq!(outcomes, [(3, 1), (2, 1), (1, 1), (1, 1)]);
    }

    #[test]
    fn a_pull_request_is_scored_by_its_labels() {
        let attempts = [Some(2), None, None, Some(0)].map(|label| Attempt { label, ..Attempt::default() }).into();
        let row = ScoredRow { labels: Some(5), attempts, ..ScoredRow::default() };
        let run = ConfigurationRun { rows: [(1, row)].into(), ..ConfigurationRun::default() };
        let report = Report::new("review", "f", &[1, 2], &[("a", &run)]);
        assert_eq!(report.headline.candidates, 4.0);
        assert_eq!(report.headline.precision, Some(0.5));
        assert_eq!(report.headline.recall, Some(0.4));
        assert_eq!(report.headline.exact_match, None);
        assert!(!report.complete);
    }
}
