//! The gateway's metrics. No label names a repository or a caller.

use std::sync::LazyLock;

use precedent_analysis::is_built_in_rule;
use precedent_history::Exclusion;
use precedent_platform::telemetry::metrics::{
    Histogram, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, SECONDS, counter, gauge, histogram,
    single_gauge,
};
use precedent_review::{Fate, Review, Severity, SnippetKind, Stage};
use tokio::time::Instant;
use tonic::{Code, Status};

/// The most hunks of each size class.
const SIZES: [(usize, &str); 5] = [(0, "0"), (3, "1-3"), (10, "4-10"), (50, "11-50"), (usize::MAX, "51+")];
const STATUSES: [&str; 4] = ["complete", "partial", "failed", CANCELLED];
const CANCELLED: &str = "cancelled";
/// The label of every rule that a repository defines.
const TEAM_RULE: &str = "team";
const REVIEWED: &str = "reviewed";
const REFUSALS: [(Refusal, &str, Code); 5] = [
    (Refusal::Overload, "overload", Code::ResourceExhausted),
    (Refusal::FairShare, "fair_share", Code::ResourceExhausted),
    (Refusal::RateLimit, "rate_limit", Code::ResourceExhausted),
    (Refusal::Token, "token", Code::Unauthenticated),
    (Refusal::Scope, "scope", Code::PermissionDenied),
];
const STAGES: [Stage; 9] = [
    Stage::Gateway,
    Stage::Budget,
    Stage::Forge,
    Stage::Context,
    Stage::Store,
    Stage::Embedding,
    Stage::Search,
    Stage::Generation,
    Stage::Refinement,
];
/// Steps that take time, and have no problems of their own.
pub(crate) const ANALYSIS: &str = "analysis";
pub(crate) const QUEUE: &str = "queue";

pub(crate) static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

pub(crate) struct Metrics {
    pub(crate) reviews_running: IntGauge,
    pub(crate) reviews_limit: IntGauge,
    pub(crate) replicas: IntGaugeVec,
    pub(crate) lost_calls: IntCounterVec,
    pub(crate) secrets: IntCounter,
    pub(crate) cache_lookups: IntCounterVec,
    pub(crate) snippets: IntCounterVec,
    pub(crate) comments: IntCounterVec,
    pub(crate) indexed_threads: IntCounter,
    pub(crate) feedback: IntCounterVec,
    pub(crate) fixes: IntCounterVec,
    recalls: IntCounterVec,
    candidates: IntCounterVec,
    hunks_pending: IntGauge,
    duration: HistogramVec,
    first_finding: Histogram,
    steps: HistogramVec,
    findings: IntCounterVec,
    rule_findings: IntCounterVec,
    files: IntCounterVec,
    problems: IntCounterVec,
    refusals: IntCounterVec,
}

/// Why a call was turned away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Refusal {
    Overload,
    FairShare,
    RateLimit,
    Token,
    Scope,
}

impl Metrics {
    fn new() -> Self {
        let seconds = |name, help, labels| histogram(name, help, labels, SECONDS);
        let metrics = Self {
            reviews_running: single_gauge("precedent_reviews_running", "Reviews that have been let in."),
            reviews_limit: single_gauge("precedent_reviews_limit", "The setting gateway.max_reviews."),
            hunks_pending: single_gauge("precedent_hunks_pending", "Hunks of running reviews that are not finished."),
            replicas: gauge("precedent_replicas", "Replicas that were known at the last call.", &["service"]),
            lost_calls: counter("precedent_lost_calls_total", "Calls that a replica never answered.", &["service"]),
            duration: seconds("precedent_review_duration_seconds", "From arrival to result.", &["status", "hunks"]),
            first_finding: seconds("precedent_review_first_finding_seconds", "From arrival to a first finding.", &[])
                .with_label_values::<&str>(&[]),
            steps: seconds("precedent_review_stage_seconds", "One step of a review, with any wait.", &["stage"]),
            findings: counter("precedent_findings_total", "Findings in results.", &["severity"]),
            rule_findings: counter("precedent_rule_findings_total", "Those of them that a rule raised.", &["rule"]),
            files: counter("precedent_files_total", "Files in results.", &["outcome"]),
            secrets: counter("precedent_redacted_secrets_total", "Secrets that were taken out of changes.", &[])
                .with_label_values::<&str>(&[]),
            cache_lookups: counter(
                "precedent_cache_lookups_total",
                "Looks for a stored answer.",
                &["stage", "outcome"],
            ),
            snippets: counter("precedent_context_snippets_total", "Pieces of context in prompts.", &["kind"]),
            comments: counter(
                "precedent_history_comments_total",
                "Past comments that were imported or deleted.",
                &["outcome"],
            ),
            indexed_threads: counter("precedent_history_indexed_total", "Threads that were put into the index.", &[])
                .with_label_values::<&str>(&[]),
            feedback: counter("precedent_feedback_total", "Decisions on findings.", &["feedback"]),
            fixes: counter("precedent_fix_attempts_total", "Attempts at repairing a bug.", &["outcome"]),
            recalls: counter("precedent_history_recalls_total", "Looks for precedents.", &["subject", "outcome"]),
            candidates: counter("precedent_candidates_total", "Problems that the generator raised.", &["fate"]),
            problems: counter("precedent_review_problems_total", "Problems in results.", &["stage"]),
            refusals: counter("precedent_refusals_total", "Calls that were turned away.", &["reason"]),
        };
        for status in STATUSES {
            SIZES.iter().for_each(|(_, size)| drop(metrics.duration.with_label_values(&[status, size])));
        }
        for stage in STAGES[1..].iter().map(|stage| stage.name()).chain([ANALYSIS, QUEUE]) {
            metrics.steps.with_label_values(&[stage]);
        }
        let start = |counter: &IntCounterVec, label: &str| drop(counter.with_label_values(&[label]));
        STAGES.iter().for_each(|stage| start(&metrics.problems, stage.name()));
        STAGES[5..].iter().for_each(|stage| start(&metrics.lost_calls, stage.name()));
        Severity::ALL.iter().for_each(|severity| start(&metrics.findings, severity.name()));
        Fate::ALL.iter().for_each(|fate| start(&metrics.candidates, fate.name()));
        SnippetKind::ALL.iter().for_each(|kind| start(&metrics.snippets, kind.name()));
        for stage in [Stage::Generation, Stage::Refinement] {
            ["hit", "miss"].iter().for_each(|it| drop(metrics.cache_lookups.with_label_values(&[stage.name(), it])));
        }
        for subject in ["hunk", "finding"] {
            ["hit", "miss"].iter().for_each(|it| drop(metrics.recalls.with_label_values(&[subject, it])));
        }
        let outcomes =
            ["added", "updated", "unchanged", "deleted"].into_iter().chain(Exclusion::ALL.map(Exclusion::name));
        outcomes.for_each(|outcome| start(&metrics.comments, outcome));
        ["accepted", "dismissed"].iter().for_each(|it| start(&metrics.feedback, it));
        ["patch", "withheld", "located"].iter().for_each(|it| start(&metrics.fixes, it));
        start(&metrics.rule_findings, TEAM_RULE);
        start(&metrics.files, REVIEWED);
        REFUSALS.iter().for_each(|(_, reason, _)| start(&metrics.refusals, reason));
        metrics
    }

    pub(crate) fn recalled(&self, subject: &str, threads: usize) {
        self.recalls.with_label_values(&[subject, if threads > 0 { "hit" } else { "miss" }]).inc();
    }
}

/// Runs one step of a review under a span and a clock.
pub(crate) async fn step<T>(stage: &'static str, work: impl Future<Output = T>) -> T {
    let started = Instant::now();
    let outcome = tracing::Instrument::instrument(work, tracing::info_span!("step", otel.name = stage)).await;
    METRICS.steps.with_label_values(&[stage]).observe(started.elapsed().as_secs_f64());
    outcome
}

impl Refusal {
    /// Counts the refusal, and gives the status to answer with.
    pub(crate) fn answer(self, message: impl Into<String>) -> Status {
        let (_, reason, code) = REFUSALS.into_iter().find(|(known, ..)| *known == self).expect("every one is listed");
        METRICS.refusals.with_label_values(&[reason]).inc();
        Status::new(code, message)
    }
}

/// Follows one review. If it is dropped before it is finished, the review counts as cancelled.
pub(crate) struct ReviewMeter {
    arrived: Instant,
    size: &'static str,
    status: &'static str,
    pending: usize,
    has_finding: bool,
}

impl ReviewMeter {
    pub(crate) fn start(arrived: Instant, hunks: usize) -> Self {
        METRICS.hunks_pending.add(hunks as i64);
        let size = SIZES.into_iter().find(|(most, _)| hunks <= *most).map_or("", |(_, size)| size);
        Self { arrived, size, status: CANCELLED, pending: hunks, has_finding: false }
    }

    /// Says how many hunks the models still have to read.
    pub(crate) fn pending(&mut self, hunks: usize) {
        METRICS.hunks_pending.add(hunks as i64 - std::mem::replace(&mut self.pending, hunks) as i64);
    }

    pub(crate) fn found(&mut self) {
        if !std::mem::replace(&mut self.has_finding, true) {
            METRICS.first_finding.observe(self.arrived.elapsed().as_secs_f64());
        }
    }

    pub(crate) fn finish(mut self, review: &Review) {
        self.status = review.status.name();
        review.findings.iter().for_each(|it| METRICS.findings.with_label_values(&[it.severity.name()]).inc());
        for id in review.findings.iter().filter_map(|it| it.rule_id.as_deref()) {
            METRICS.rule_findings.with_label_values(&[if is_built_in_rule(id) { id } else { TEAM_RULE }]).inc();
        }
        review
            .files
            .iter()
            .for_each(|it| METRICS.files.with_label_values(&[it.reason.as_deref().unwrap_or(REVIEWED)]).inc());
        review.verdicts().for_each(|it| METRICS.candidates.with_label_values(&[&it.fate]).inc());
        review.problems.iter().for_each(|problem| METRICS.problems.with_label_values(&[&problem.stage]).inc());
    }
}

impl Drop for ReviewMeter {
    fn drop(&mut self) {
        METRICS.hunks_pending.sub(self.pending as i64);
        METRICS.duration.with_label_values(&[self.status, self.size]).observe(self.arrived.elapsed().as_secs_f64());
    }
}
