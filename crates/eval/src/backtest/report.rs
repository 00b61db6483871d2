//! A backtest's figures. `docs/backtest.md` explains each.

use std::collections::BTreeMap;

use precedent_history::MAX_PRECEDENTS;
use serde::Serialize;

use super::ranking::{CUTOFFS, Method, Query};
use super::{Backtest, Embeddings, HIT_MODEL, JudgeResults, Split};
use crate::statistics::{interval, mcnemar};

/// A floor is the highest that loses one in so many of the tune split's hits.
const HITS_PER_LOSS: usize = 10;

#[derive(Serialize)]
pub struct BacktestReport {
    task: &'static str,
    pub(super) file: String,
    pub complete: bool,
    pub(super) models: BTreeMap<&'static str, String>,
    pub(super) threads: usize,
    queries: usize,
    hit_at_5: f64,
    baseline_hit_at_5: f64,
    line_known_hit_at_5: f64,
    cold_start: f64,
    precision: f64,
    pub(super) recall_floor: Option<f64>,
    pub(super) test: Summary,
    pub(super) tune: Summary,
    pub(super) repos: Vec<RepoSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) judged: Option<JudgeResults>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Summary {
    pub(super) queries: usize,
    pub(super) best_possible: Share,
    pub(super) methods: [Figures; 3],
    /// Of hit@5.
    pub(super) comparisons: [Comparison; 2],
}

#[derive(Serialize)]
pub(super) struct Figures {
    pub(super) name: &'static str,
    pub(super) hit_at: BTreeMap<usize, Share>,
    pub(super) floor: f64,
    pub(super) cold_start: Share,
    pub(super) precision: Share,
}

#[derive(Clone, Copy, Serialize)]
pub(super) struct Share {
    pub(super) count: usize,
    pub(super) of: usize,
    pub(super) share: f64,
    pub(super) interval: [f64; 2],
}

#[derive(Serialize)]
pub(super) struct Comparison {
    pub(super) name: &'static str,
    pub(super) baseline: &'static str,
    pub(super) wins: usize,
    pub(super) losses: usize,
    pub(super) p_value: f64,
}

#[derive(Serialize)]
pub(super) struct RepoSummary {
    pub(super) repo: String,
    pub(super) threads: usize,
    pub(super) queries: usize,
    /// By method, in the test split.
    pub(super) hits_at_5: BTreeMap<&'static str, usize>,
}

impl FromIterator<bool> for Share {
    fn from_iter<I: IntoIterator<Item = bool>>(cases: I) -> Self {
        let (count, of) = cases.into_iter().fold((0, 0), |(count, of), is_one| (count + usize::from(is_one), of + 1));
        Self { count, of, share: count as f64 / of.max(1) as f64, interval: interval(count, of) }
    }
}

impl Comparison {
    pub(super) fn new(name: &'static str, baseline: &'static str, pairs: impl Iterator<Item = (bool, bool)>) -> Self {
        let (wins, losses) =
            pairs.fold((0, 0), |(wins, losses), (a, b)| (wins + usize::from(a & !b), losses + usize::from(b & !a)));
        Self { name, baseline, wins, losses, p_value: mcnemar(wins, losses) }
    }
}

/// None if there are too few hits to tell.
fn calibrate(tune: &[Query], method: Method) -> Option<f64> {
    let first_hit =
        |query: &Query| query.top(method, MAX_PRECEDENTS).find(|(_, is_hit)| *is_hit).map(|(score, _)| score);
    let mut scores: Vec<_> = tune.iter().filter_map(first_hit).collect();
    scores.sort_by(f32::total_cmp);
    (scores.len() >= HITS_PER_LOSS).then(|| (f64::from(scores[scores.len() / HITS_PER_LOSS]) * 100.0).floor() / 100.0)
}

fn summarise(queries: &[Query], floors: [f64; 3]) -> Summary {
    let figures = |method: Method| {
        let floor = floors[method as usize];
        let offered =
            |query| Query::top(query, method, MAX_PRECEDENTS).filter(move |(score, _)| f64::from(*score) >= floor);
        Figures {
            name: method.name(),
            hit_at: CUTOFFS.map(|cutoff| (cutoff, queries.iter().map(|it| it.is_hit(method, cutoff)).collect())).into(),
            cold_start: queries.iter().map(|it| offered(it).next().is_none()).collect(),
            precision: queries.iter().flat_map(offered).map(|(_, is_hit)| is_hit).collect(),
            floor,
        }
    };
    let compare = |method: Method| {
        let pairs = queries.iter().map(|it| (it.is_hit(method, 5), it.is_hit(Method::Baseline, 5)));
        Comparison::new(method.name(), Method::Baseline.name(), pairs)
    };
    Summary {
        queries: queries.len(),
        best_possible: queries.iter().map(|it| it.is_possible).collect(),
        methods: Method::ALL.map(figures),
        comparisons: [Method::ChangedLines, Method::LineKnown].map(compare),
    }
}

impl Backtest {
    /// `vectors` are `model`'s of [`Self::texts_to_embed`], and `ruler` has those of [`Self::proses`].
    ///
    /// `recall_floor` stands in for a floor that the tune split cannot give.
    pub fn run(
        &self,
        file: &str,
        model: &str,
        vectors: &Embeddings,
        ruler: &Embeddings,
        recall_floor: f64,
    ) -> BacktestReport {
        let (mut tune, mut test, mut repos, mut notes) = (Vec::new(), Vec::new(), Vec::new(), self.notes.clone());
        for repo in &self.repos {
            let (tested, tuned): (Vec<_>, Vec<_>) =
                repo.rank(vectors, ruler).into_iter().partition(|it| it.split == Split::Test);
            let hits_at_5 = Method::ALL
                .map(|method| (method.name(), tested.iter().filter(|it| it.is_hit(method, 5)).count()))
                .into();
            repos.push(RepoSummary {
                repo: repo.name.clone(),
                threads: repo.threads.len(),
                queries: tested.len(),
                hits_at_5,
            });
            tune.extend(tuned);
            test.extend(tested);
        }
        let floors = Method::ALL.map(|method| calibrate(&tune, method));
        let lacking: Vec<_> =
            Method::ALL.into_iter().filter(|&it| floors[it as usize].is_none()).map(Method::name).collect();
        if !lacking.is_empty() {
            let names = lacking.join(", ");
            notes.push(format!(
                "The tune split has too few hits to find a floor for {names}. The present setting is used."
            ));
        }
        let (is_calibrated, floors) = (floors[0].is_some(), floors.map(|floor| floor.unwrap_or(recall_floor)));
        let (tune, test) = (summarise(&tune, floors), summarise(&test, floors));
        let [ours, known, baseline] = &test.methods;
        BacktestReport {
            task: "history",
            file: file.to_owned(),
            complete: true,
            models: [("embedding", model.to_owned()), ("hits", HIT_MODEL.to_owned())].into(),
            threads: self.threads().count(),
            queries: test.queries,
            hit_at_5: ours.hit_at[&5].share,
            baseline_hit_at_5: baseline.hit_at[&5].share,
            line_known_hit_at_5: known.hit_at[&5].share,
            cold_start: ours.cold_start.share,
            precision: ours.precision.share,
            recall_floor: is_calibrated.then_some(ours.floor),
            judged: None,
            test,
            tune,
            repos,
            notes,
        }
    }
}
