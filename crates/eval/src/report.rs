//! Sums of the cases, and comparisons between configurations. `docs/evaluation.md` defines each figure.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Attempt, ScoredRow, statistics};

const CUTOFFS: [usize; 4] = [1, 3, 5, usize::MAX];
const MAX_PROBLEMS: usize = 5;

/// What one configuration has done so far.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConfigurationRun<C = ScoredRow> {
    /// By stage.
    pub models: BTreeMap<String, String>,
    /// By the row's number.
    pub rows: BTreeMap<usize, C>,
}

impl<C> Default for ConfigurationRun<C> {
    fn default() -> Self {
        Self { models: BTreeMap::new(), rows: BTreeMap::new() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    pub task: String,
    pub file: String,
    pub rows: usize,
    /// Whether every configuration has done every row without a problem.
    pub complete: bool,
    /// The first configuration's, without a cut-off.
    #[serde(flatten)]
    pub(crate) headline: Figures,
    pub(crate) configurations: Vec<Summary>,
    /// Of each other configuration with the first.
    pub(crate) comparisons: Vec<Comparison>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Summary {
    pub(crate) name: String,
    pub(crate) models: BTreeMap<String, String>,
    pub(crate) rows: usize,
    pub(crate) failed: usize,
    pub(crate) problems: Vec<String>,
    pub(crate) cutoffs: Vec<Figures>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub(crate) struct Figures {
    pub(crate) cutoff: String,
    /// For each row. On pull requests, these are the findings per change.
    pub(crate) candidates: f64,
    pub(crate) retained: usize,
    pub(crate) exact_match: Option<usize>,
    pub(crate) reindented_match: Option<usize>,
    pub(crate) patch_match: Option<usize>,
    pub(crate) refine_em: Option<f64>,
    pub(crate) refine_bleu: Option<f64>,
    pub(crate) review_bleu: Option<f64>,
    pub(crate) bert_score: Option<f64>,
    pub(crate) precision: Option<f64>,
    pub(crate) recall: Option<f64>,
    /// The share of all rows with an exact match or, on pull requests, the recall.
    pub(crate) success: f64,
    pub(crate) success_interval: [f64; 2],
}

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
    /// Of the rows with these `numbers`. The task `refine` has one answer for each, and so no cut-offs.
    pub fn new(task: &str, file: &str, numbers: &[usize], configurations: &[(&str, &ConfigurationRun)]) -> Self {
        let cutoffs = if task == "refine" { &CUTOFFS[3..] } else { &CUTOFFS };
        let summaries = configurations.iter().map(|(name, ConfigurationRun { models, rows })| {
            let cases: Vec<_> = numbers.iter().filter_map(|number| rows.get(number)).collect();
            let problems = cases.iter().filter_map(|case| Some(format!("{}: {}", case.id, case.problem.as_ref()?)));
            Summary {
                name: (*name).to_owned(),
                models: models.clone(),
                rows: cases.len(),
                failed: problems.clone().count(),
                problems: problems.take(MAX_PROBLEMS).collect(),
                cutoffs: cutoffs.iter().map(|&cutoff| Figures::new(&cases, cutoff, task == "refine")).collect(),
            }
        });
        let summaries: Vec<_> = summaries.collect();
        let pairs = configurations.iter().skip(1).flat_map(|other| cutoffs.iter().map(move |&cutoff| (other, cutoff)));
        Self {
            task: task.to_owned(),
            file: file.to_owned(),
            rows: numbers.len(),
            complete: summaries.iter().all(|it| it.rows == numbers.len() && it.failed == 0),
            headline: summaries.first().and_then(|first| first.cutoffs.last()).cloned().unwrap_or_default(),
            comparisons: pairs
                .map(|(other, cutoff)| Comparison::new(*other, configurations[0], numbers, cutoff))
                .collect(),
            configurations: summaries,
            notes: Vec::new(),
        }
    }
}

impl ScoredRow {
    fn top(&self, cutoff: usize) -> &[Attempt] {
        &self.attempts[..cutoff.min(self.attempts.len())]
    }

    /// Whether the row has an exact match, or else whether each of its labels is found.
    fn successes(&self, cutoff: usize) -> Vec<bool> {
        match self.labels {
            None => vec![self.top(cutoff).iter().any(|it| it.exact)],
            Some(labels) => {
                (0..labels).map(|label| self.top(cutoff).iter().any(|it| it.label == Some(label))).collect()
            }
        }
    }
}

impl Figures {
    fn new(cases: &[&ScoredRow], cutoff: usize, is_refining: bool) -> Self {
        let (on_labels, share) = (cases.iter().any(|case| case.labels.is_some()), |part: usize, whole: usize| {
            part as f64 / whole.max(1) as f64
        });
        let lists: Vec<_> = cases.iter().map(|case| case.top(cutoff)).filter(|list| !list.is_empty()).collect();
        let (attempts, successes) =
            (lists.iter().map(|list| list.len()).sum(), cases.iter().flat_map(|case| case.successes(cutoff)));
        let (hits, trials) = (successes.clone().filter(|&it| it).count(), successes.count());

        // A list is as good as its best member, chosen once for the revision and once for the words.
        let best = |key: fn(&Attempt) -> (f64, f64)| {
            let order = |a: &&Attempt, b: &&Attempt| key(a).0.total_cmp(&key(b).0).then(key(a).1.total_cmp(&key(b).1));
            lists.iter().filter_map(|list| list.iter().max_by(order)).collect::<Vec<_>>()
        };
        let revisions = best(|it| (it.exact.into(), it.refine_bleu.unwrap_or(0.0)));
        let comments = match on_labels {
            true => lists.iter().copied().flatten().filter(|it| it.label.is_some()).collect(),
            false => best(|it| (it.bert_score.unwrap_or(0.0), it.review_bleu.unwrap_or(0.0))),
        };
        let mean = |of: &[&Attempt], score: fn(&Attempt) -> Option<f64>| {
            of.iter()
                .map(|it| score(it))
                .sum::<Option<f64>>()
                .filter(|_| !of.is_empty())
                .map(|sum| sum / of.len() as f64)
        };
        let tally = |is: fn(&Attempt) -> bool| is_refining.then(|| revisions.iter().filter(|it| is(it)).count());
        Self {
            cutoff: name(cutoff),
            candidates: share(attempts, cases.len()),
            retained: lists.len(),
            exact_match: (!on_labels).then_some(hits),
            reindented_match: tally(|it| it.reindented_exact),
            patch_match: tally(|it| it.patch_exact),
            refine_em: (!on_labels).then(|| share(hits, if is_refining { trials } else { lists.len() })),
            refine_bleu: mean(&revisions, |it| it.refine_bleu),
            review_bleu: mean(&comments, |it| it.review_bleu),
            bert_score: mean(&comments, |it| it.bert_score),
            precision: (on_labels && attempts > 0).then(|| share(hits, attempts)),
            recall: on_labels.then(|| share(hits, trials)),
            success: share(hits, trials),
            success_interval: statistics::interval(hits, trials),
        }
    }
}

impl Comparison {
    /// On the rows that both have done.
    fn new(
        own: (&str, &ConfigurationRun),
        baseline: (&str, &ConfigurationRun),
        numbers: &[usize],
        cutoff: usize,
    ) -> Self {
        let both = numbers.iter().filter_map(|number| own.1.rows.get(number).zip(baseline.1.rows.get(number)));
        let pairs: Vec<_> =
            both.flat_map(|(own, other)| own.successes(cutoff).into_iter().zip(other.successes(cutoff))).collect();
        let [wins, losses] =
            [(true, false), (false, true)].map(|outcome| pairs.iter().filter(|&&it| it == outcome).count());
        Self {
            name: own.0.to_owned(),
            baseline: baseline.0.to_owned(),
            cutoff: name(cutoff),
            wins,
            losses,
            p_value: statistics::mcnemar(wins, losses),
            cohens_g: statistics::cohens_g(wins, losses),
        }
    }
}

fn name(cutoff: usize) -> String {
    if cutoff == usize::MAX { "all".to_owned() } else { cutoff.to_string() }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// A word for each row, and a letter for each attempt: `x` is exact, `-` is not, and `.` is none.
    pub(crate) fn cases(rows: &str) -> ConfigurationRun {
        let attempt = |letter| Attempt {
            exact: letter == 'x',
            refine_bleu: Some(if letter == 'x' { 100.0 } else { 40.0 }),
            ..Attempt::default()
        };
        let case = |word: &str| ScoredRow {
            attempts: word.trim_matches('.').chars().map(attempt).collect(),
            ..ScoredRow::default()
        };
        ConfigurationRun { rows: (1..).zip(rows.split(' ').map(case)).collect(), ..ConfigurationRun::default() }
    }

    #[test]
    fn a_list_counts_by_its_best_member_within_the_cutoff_and_an_empty_one_is_not_retained() {
        let report =
            Report::new("review", "f", &[1, 2, 3, 4], &[("a", &cases("x- -x ---x .")), ("b", &cases("- x x x"))]);
        let figures = &report.configurations[0].cutoffs;
        assert_eq!(figures.iter().map(|it| it.exact_match.unwrap()).collect::<Vec<_>>(), [1, 2, 3, 3]);
        assert_eq!((figures[0].refine_bleu, figures[1].candidates), (Some(60.0), 1.75));
        assert_eq!((report.headline.refine_em, report.headline.success), (Some(1.0), 0.75));
        assert_eq!(
            report.comparisons.iter().map(|it| (it.wins, it.losses)).collect::<Vec<_>>(),
            [(3, 1), (2, 1), (1, 1), (1, 1)]
        );
    }

    #[test]
    fn a_pull_request_is_scored_by_its_labels() {
        let attempts = [Some(2), None, None, Some(0)].map(|label| Attempt { label, ..Attempt::default() }).into();
        let cases = ConfigurationRun {
            rows: [(1, ScoredRow { labels: Some(5), attempts, ..ScoredRow::default() })].into(),
            ..ConfigurationRun::default()
        };
        let report = Report::new("review", "f", &[1, 2], &[("a", &cases)]);
        let Figures { candidates, precision, recall, exact_match, .. } = report.headline;
        assert_eq!(
            (candidates, precision, recall, exact_match, report.complete),
            (4.0, Some(0.5), Some(0.4), None, false)
        );
    }
}
