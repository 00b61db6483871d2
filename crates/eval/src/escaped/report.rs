//! The figures of a backtest. The names and the order of the fields are those of the JSON report.

use std::collections::BTreeMap;

use serde::Serialize;

use super::replay::Replay;
use super::rows::EscapedRow;
use crate::judgement::Correctness;
use crate::run::ConfigurationRun;
use crate::shown_change::ShownChange;
use crate::statistics::{Disagreements, ratio, wilson_interval};

/// A row with the code that a judge and a report show for it.
#[derive(Debug, Clone, Serialize)]
pub struct ShownRow {
    #[serde(flatten)]
    pub row: EscapedRow,
    #[serde(skip)]
    pub change: ShownChange,
    /// Each of the row's fixes, in order.
    #[serde(skip)]
    pub fixes: Vec<ShownChange>,
}

#[derive(Debug, Clone, Serialize)]
pub struct EscapedReport {
    task: &'static str,
    /// The name of the repository that was mined, or of the file of rows.
    pub(super) source: String,
    pub(super) is_mined: bool,
    /// Whether every configuration has done every row without a problem.
    pub complete: bool,
    pub(super) judge: String,
    /// The first configuration's figures.
    #[serde(flatten)]
    pub(super) headline: Figures,
    pub(super) configurations: Vec<Summary>,
    pub(super) comparisons: Vec<Comparison>,
    pub(super) rows: Vec<ReportedRow>,
    pub notes: Vec<String>,
}

/// The figures of one configuration, over the rows that it has done without a problem.
#[derive(Debug, Clone, Default, Serialize)]
pub(super) struct Figures {
    pub(super) bugs: usize,
    pub(super) caught: usize,
    /// The share of the bugs that were caught. It is absent without a bug, as the next is without a control.
    pub(super) recall: Option<f64>,
    pub(super) findings_per_control: Option<f64>,
    pub(super) recall_interval: [f64; 2],
    pub(super) controls: usize,
    pub(super) control_findings: usize,
    pub(super) findings: usize,
    pub(super) wrong_findings: usize,
    pub(super) unsure_findings: usize,
    pub(super) input_tokens: u64,
    pub(super) output_tokens: u64,
    /// The median of the input and output tokens of one review.
    pub(super) median_tokens: f64,
    pub(super) median_seconds: f64,
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct Summary {
    pub(super) name: String,
    pub(super) models: BTreeMap<String, String>,
    /// The number of reviews that ran at each effort.
    pub(super) efforts: BTreeMap<String, usize>,
    /// The number of rows that had a problem, or were not tried.
    pub(super) unfinished: usize,
    #[serde(flatten)]
    pub(super) figures: Figures,
}

/// A count of the bugs that only one of two configurations has caught.
#[derive(Debug, Clone, Serialize)]
pub(super) struct Comparison {
    pub(super) name: String,
    pub(super) baseline: String,
    pub(super) wins: usize,
    pub(super) losses: usize,
    pub(super) p_value: f64,
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct ReportedRow {
    #[serde(flatten)]
    pub(super) shown: ShownRow,
    /// The replay of each configuration, in their order. One that was not tried has a problem that says so.
    pub(super) replays: Vec<Replay>,
}

impl EscapedReport {
    /// Sums up `rows` for each named configuration. The first is the baseline.
    pub fn new(
        source: String,
        is_mined: bool,
        judge: String,
        rows: Vec<ShownRow>,
        configurations: &[(&str, &ConfigurationRun<Replay>)],
    ) -> Self {
        let not_tried = || Replay { problem: Some("it was not tried".to_owned()), ..Replay::default() };
        let with_replays = |shown: ShownRow| {
            let replays = configurations.iter().map(|(_, run)| run.rows.get(&shown.row.number()).cloned());
            ReportedRow { replays: replays.map(|replay| replay.unwrap_or_else(not_tried)).collect(), shown }
        };
        let rows: Vec<_> = rows.into_iter().map(with_replays).collect();
        let summaries: Vec<_> = configurations
            .iter()
            .enumerate()
            .map(|(index, (name, run))| Summary::new(name, run, &rows, index))
            .collect();
        let comparisons = (1..summaries.len()).filter_map(|index| Comparison::new(&summaries, &rows, index)).collect();
        Self {
            task: "escaped",
            source,
            is_mined,
            complete: summaries.iter().all(|summary| summary.unfinished == 0),
            judge,
            headline: summaries.first().map(|first| first.figures.clone()).unwrap_or_default(),
            configurations: summaries,
            comparisons,
            rows,
            notes: Vec::new(),
        }
    }
}

impl ReportedRow {
    /// Returns the replay of the configuration at `index`, unless it had a problem.
    pub(super) fn finished(&self, index: usize) -> Option<&Replay> {
        self.replays.get(index).filter(|replay| replay.problem.is_none())
    }

    pub(super) fn is_control(&self) -> bool {
        self.shown.row.is_control()
    }
}

impl Summary {
    fn new(name: &str, run: &ConfigurationRun<Replay>, rows: &[ReportedRow], index: usize) -> Self {
        let finished = |is_control| {
            rows.iter().filter(move |row| row.is_control() == is_control).filter_map(move |row| row.finished(index))
        };
        let replays: Vec<_> = finished(false).chain(finished(true)).collect();
        let findings = || replays.iter().flat_map(|replay| &replay.findings);
        let bugs = finished(false).count();
        let caught = finished(false).filter(|replay| replay.has_caught()).count();
        let controls = finished(true).count();
        let control_findings = finished(true).map(|replay| replay.findings.len()).sum();
        let figures = Figures {
            bugs,
            caught,
            recall: (bugs > 0).then(|| ratio(caught, bugs)),
            findings_per_control: (controls > 0).then(|| ratio(control_findings, controls)),
            recall_interval: wilson_interval(caught, bugs),
            controls,
            control_findings,
            findings: findings().count(),
            wrong_findings: findings().filter(|finding| finding.is_judged(Correctness::Wrong)).count(),
            unsure_findings: findings().filter(|finding| finding.is_judged(Correctness::Unsure)).count(),
            input_tokens: replays.iter().map(|replay| replay.input_tokens).sum(),
            output_tokens: replays.iter().map(|replay| replay.output_tokens).sum(),
            median_tokens: median(replays.iter().map(|replay| (replay.input_tokens + replay.output_tokens) as f64)),
            median_seconds: median(replays.iter().map(|replay| replay.seconds)),
        };
        let mut efforts = BTreeMap::new();
        for replay in &replays {
            *efforts.entry(replay.effort.clone()).or_default() += 1;
        }
        Self {
            name: name.to_owned(),
            models: run.models.clone(),
            efforts,
            unfinished: rows.len() - replays.len(),
            figures,
        }
    }
}

impl Comparison {
    /// Compares the configuration at `index` with the first, on the bugs that both have done, if there are any.
    fn new(summaries: &[Summary], rows: &[ReportedRow], index: usize) -> Option<Self> {
        let bugs = rows.iter().filter(|row| !row.is_control());
        let outcomes: Vec<_> =
            bugs.filter_map(|row| Some((row.finished(index)?.has_caught(), row.finished(0)?.has_caught()))).collect();
        let disagreements = Disagreements::count(outcomes.iter().copied());
        (!outcomes.is_empty()).then(|| Self {
            name: summaries[index].name.clone(),
            baseline: summaries[0].name.clone(),
            wins: disagreements.wins,
            losses: disagreements.losses,
            p_value: disagreements.mcnemar(),
        })
    }
}

/// Returns 0 if there are no values.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let middle = values.get(values.len().saturating_sub(1) / 2).zip(values.get(values.len() / 2));
    middle.map_or(0.0, |(low, high)| low.midpoint(*high))
}
