//! The figures of one configuration, when only the first few attempts of each row are read.
//!
//! A row's list of attempts is as good as its best member, which is chosen once for the revision and once for the
//! comment. On pull requests, the scores of comments are means over the comments that match a label.

use serde::Serialize;

use crate::judgement::Correctness;
use crate::scoring::{Attempt, ScoredRow};
use crate::statistics::{ratio, wilson_interval};

/// The cut-off at which every attempt is read.
pub(crate) const NO_CUTOFF: usize = usize::MAX;

/// The fields' names are the keys of the JSON report.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub(crate) struct Figures {
    pub(crate) cutoff: String,
    /// The mean number of attempts for a row. On pull requests, these are the findings per change.
    pub(crate) candidates: f64,
    /// The number of rows that have any attempt.
    pub(crate) retained: usize,
    /// The number of rows in which a revision is the person's.
    pub(crate) exact_match: Option<usize>,
    pub(crate) reindented_match: Option<usize>,
    pub(crate) patch_match: Option<usize>,
    /// The share of exact rows: among all rows when refining, and among the retained ones when reviewing.
    pub(crate) refine_em: Option<f64>,
    pub(crate) refine_bleu: Option<f64>,
    /// The mean BLEU of the best comments. It can fall at a later cut-off, because BERTScore chooses them.
    pub(crate) review_bleu: Option<f64>,
    pub(crate) bert_score: Option<f64>,
    /// The share of findings that match a label. A right finding that nobody labelled counts against it.
    pub(crate) precision: Option<f64>,
    pub(crate) recall: Option<f64>,
    /// The share of all rows that have an exact match or, on pull requests, the recall.
    pub(crate) success: f64,
    pub(crate) success_interval: [f64; 2],
    /// The share of the people's points that a judge has found in the attempts. The judge's figures are absent without one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) judged_recall: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) judged_recall_interval: Option<[f64; 2]>,
    /// The share of the attempts that make one of those points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) judged_precision: Option<f64>,
    /// The number of attempts that the judge holds to be wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) wrong_findings: Option<usize>,
}

impl Figures {
    pub(crate) fn new(rows: &[&ScoredRow], cutoff: usize, is_refining: bool) -> Self {
        let has_labels = rows.iter().any(|row| row.labels.is_some());
        let retained: Vec<_> = rows.iter().map(|row| row.top(cutoff)).filter(|list| !list.is_empty()).collect();
        let attempt_count = retained.iter().map(|list| list.len()).sum();
        let successes: Vec<_> = rows.iter().flat_map(|row| row.successes(cutoff)).collect();
        let trials = successes.len();
        let hits = successes.into_iter().filter(|&is_hit| is_hit).count();

        let revisions = best_of_each(&retained, |attempt| [attempt.exact.into(), attempt.refine_bleu.unwrap_or(0.0)]);
        let comments = if has_labels {
            retained.iter().copied().flatten().filter(|attempt| attempt.label.is_some()).collect()
        } else {
            best_of_each(&retained, |attempt| [attempt.bert_score.unwrap_or(0.0), attempt.review_bleu.unwrap_or(0.0)])
        };
        let reindented = revisions.iter().filter(|attempt| attempt.reindented_exact).count();
        let patched = revisions.iter().filter(|attempt| attempt.patch_exact).count();
        let exact_share = ratio(hits, if is_refining { trials } else { retained.len() });

        Self {
            cutoff: cutoff_name(cutoff),
            candidates: ratio(attempt_count, rows.len()),
            retained: retained.len(),
            exact_match: (!has_labels).then_some(hits),
            reindented_match: is_refining.then_some(reindented),
            patch_match: is_refining.then_some(patched),
            refine_em: (!has_labels).then_some(exact_share),
            refine_bleu: mean(&revisions, |attempt| attempt.refine_bleu),
            review_bleu: mean(&comments, |attempt| attempt.review_bleu),
            bert_score: mean(&comments, |attempt| attempt.bert_score),
            precision: (has_labels && attempt_count > 0).then(|| ratio(hits, attempt_count)),
            recall: has_labels.then(|| ratio(hits, trials)),
            success: ratio(hits, trials),
            success_interval: wilson_interval(hits, trials),
            ..Self::from_judgements(rows, cutoff)
        }
    }

    /// Returns only the judge's figures, over the rows that it has read.
    fn from_judgements(rows: &[&ScoredRow], cutoff: usize) -> Self {
        let judged: Vec<_> = rows.iter().filter(|row| row.is_judged).collect();
        if judged.is_empty() {
            return Self::default();
        }
        let points: Vec<_> = judged.iter().flat_map(|row| row.judged_successes(cutoff)).collect();
        let made = points.iter().filter(|&&is_made| is_made).count();
        let judgements: Vec<_> =
            judged.iter().flat_map(|row| row.top(cutoff)).flat_map(|attempt| &attempt.judgement).collect();
        let on_point = judgements.iter().filter(|judgement| judgement.point.is_some()).count();
        Self {
            judged_recall: Some(ratio(made, points.len())),
            judged_recall_interval: Some(wilson_interval(made, points.len())),
            judged_precision: (!judgements.is_empty()).then(|| ratio(on_point, judgements.len())),
            wrong_findings: Some(judgements.iter().filter(|judgement| judgement.verdict == Correctness::Wrong).count()),
            ..Self::default()
        }
    }
}

pub(crate) fn cutoff_name(cutoff: usize) -> String {
    if cutoff == NO_CUTOFF { "all".to_owned() } else { cutoff.to_string() }
}

/// Returns the best attempt of each list. `scores` gives the score that decides, and then one that breaks ties.
fn best_of_each<'a>(lists: &[&'a [Attempt]], scores: fn(&Attempt) -> [f64; 2]) -> Vec<&'a Attempt> {
    let compare = |a: &&Attempt, b: &&Attempt| {
        let [a_score, a_tie_break] = scores(a);
        let [b_score, b_tie_break] = scores(b);
        a_score.total_cmp(&b_score).then(a_tie_break.total_cmp(&b_tie_break))
    };
    lists.iter().filter_map(|list| list.iter().max_by(compare)).collect()
}

/// Returns the mean of a score, unless there are no attempts or one of them lacks it.
fn mean(attempts: &[&Attempt], score: fn(&Attempt) -> Option<f64>) -> Option<f64> {
    if attempts.is_empty() {
        return None;
    }
    let sum: Option<f64> = attempts.iter().copied().map(score).sum();
    Some(sum? / attempts.len() as f64)
}
