//! Running a backtest, and its report. The names and the order of the fields are those of the JSON report.

use std::collections::BTreeMap;

use serde::Serialize;

use super::example::{self, Recall};
use super::figures::{HEADLINE_CUTOFF, SplitSummary, calibrate_floor};
use super::history::{Backtest, RepoHistory, Split};
use super::judging::{JudgeResults, JudgeTrial};
use super::ranking::{Embeddings, HIT_MODEL, Method, RankedQuery, rank_queries};
use crate::page::Example;

/// The result of `eval history`. The figures at the top level are those of the test split.
#[derive(Serialize)]
pub struct BacktestReport {
    task: &'static str,
    pub(super) file: String,
    /// Whether everything that was asked for has been measured.
    pub complete: bool,
    /// The name of the model that served each stage.
    pub(super) models: BTreeMap<&'static str, String>,
    pub(super) threads: usize,
    queries: usize,
    hit_at_5: f64,
    baseline_hit_at_5: f64,
    line_known_hit_at_5: f64,
    cold_start: f64,
    precision: f64,
    /// The value to use for `history.recall_floor`, if the tune split could give one.
    pub(super) recall_floor: Option<f64>,
    pub(super) test: SplitSummary,
    pub(super) tune: SplitSummary,
    pub(super) repos: Vec<RepoSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) judged: Option<JudgeResults>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(super) example: Option<Example>,
}

#[derive(Serialize)]
pub(super) struct RepoSummary {
    pub(super) repo: String,
    pub(super) threads: usize,
    /// The number of test queries.
    pub(super) queries: usize,
    /// The number of test queries with a hit, by the method's name.
    pub(super) hits_at_5: BTreeMap<&'static str, usize>,
}

impl RepoSummary {
    fn new(repo: &RepoHistory, test_queries: &[RankedQuery]) -> Self {
        let hits = |method| test_queries.iter().filter(|query| query.has_hit(method, HEADLINE_CUTOFF)).count();
        Self {
            repo: repo.name.clone(),
            threads: repo.threads.len(),
            queries: test_queries.len(),
            hits_at_5: Method::ALL.map(|method| (method.name(), hits(method))).into(),
        }
    }
}

impl Backtest {
    /// Replays the history that was read from `file`.
    ///
    /// `embeddings` are those of [`Self::texts_to_embed`] by `model`, and `hit_embeddings` those of
    /// [`Self::prose_to_embed`] by [`HIT_MODEL`]. `recall_floor` stands in for a floor that the tune split cannot give.
    pub fn run(
        &self,
        file: &str,
        model: &str,
        embeddings: &Embeddings,
        hit_embeddings: &Embeddings,
        recall_floor: f64,
    ) -> BacktestReport {
        let mut tune = Vec::new();
        let mut test = Vec::new();
        let mut repos = Vec::new();
        let mut recalls = Vec::new();
        for repo in &self.repos {
            let queries = rank_queries(repo, embeddings, hit_embeddings);
            let (test_queries, tune_queries): (Vec<_>, Vec<_>) =
                queries.into_iter().partition(|query| query.split == Split::Test);
            repos.push(RepoSummary::new(repo, &test_queries));
            recalls.extend(Recall::of_queries(repo, &test_queries));
            tune.extend(tune_queries);
            test.extend(test_queries);
        }

        let calibrated = Method::ALL.map(|method| calibrate_floor(&tune, method));
        let mut notes = self.notes.clone();
        notes.extend(uncalibrated_note(calibrated));
        let floors = calibrated.map(|floor| floor.unwrap_or(recall_floor));
        let test = SplitSummary::new(&test, floors);
        let [changed_lines, line_known, baseline] = &test.methods;
        BacktestReport {
            task: "history",
            file: file.to_owned(),
            complete: true,
            models: [("embedding", model.to_owned()), ("hits", HIT_MODEL.to_owned())].into(),
            threads: self.threads().count(),
            queries: test.queries,
            hit_at_5: changed_lines.headline_hits().share,
            baseline_hit_at_5: baseline.headline_hits().share,
            line_known_hit_at_5: line_known.headline_hits().share,
            cold_start: changed_lines.cold_start.share,
            precision: changed_lines.precision.share,
            recall_floor: calibrated[Method::ChangedLines as usize],
            test,
            tune: SplitSummary::new(&tune, floors),
            repos,
            judged: None,
            example: example::choose(recalls),
            notes,
        }
    }
}

/// Returns a note that names the methods without a calibrated floor, if there are any.
fn uncalibrated_note(floors: [Option<f64>; 3]) -> Option<String> {
    let uncalibrated = Method::ALL.into_iter().filter(|&method| floors[method as usize].is_none());
    let names: Vec<_> = uncalibrated.map(Method::name).collect();
    if names.is_empty() {
        return None;
    }
    let names = names.join(", ");
    Some(format!("The tune split has too few hits to find a floor for {names}. The present setting is used."))
}

impl BacktestReport {
    /// Adds the finished `trials`, with the names of the model that reviewed them and the model that judged them.
    pub fn add_judge_results(&mut self, generator: String, judge: String, trials: Vec<JudgeTrial>) {
        self.models.extend([("generation", generator), ("judge", judge)]);
        self.judged = Some(JudgeResults::new(trials));
    }
}
