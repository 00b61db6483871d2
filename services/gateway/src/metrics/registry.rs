//! Each metric's name, help text and labels.

use std::sync::LazyLock;

use precedent_domain::{Effort, Exclusion, Fate, Pass, Severity, SnippetKind, Stage};
use precedent_engine::{FixOutcome, ProofOutcome, QUEUE_STEP, UNKNOWN_TOOL};
use precedent_forge::ForgeKind;
use precedent_prompt::tool_names;
use precedent_store::Feedback;
use precedent_telemetry::metrics::{
    DURATION_BUCKETS, Histogram, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, counter, gauge,
    histogram, single_gauge,
};
use strum::VariantNames;

use super::refusal::REFUSALS;

/// The classes of review by size: the most hunks of each, and its label.
pub(super) const SIZE_CLASSES: [(usize, &str); 5] =
    [(0, "0"), (3, "1-3"), (10, "4-10"), (50, "11-50"), (usize::MAX, "51+")];
/// The status of a review that was dropped before it finished.
pub(super) const CANCELLED: &str = "cancelled";
/// The one label for all rules that repositories define.
pub(super) const TEAM_RULE: &str = "team";
/// The outcome of a file that was neither skipped nor failed.
pub(super) const REVIEWED: &str = "reviewed";

const SERVICE_STAGES: [Stage; 4] = [Stage::Embedding, Stage::Search, Stage::Generation, Stage::Refinement];
/// Both labels name the service that was called. The Prometheus operator overwrites the first with one of its own.
const PEER_LABELS: [&str; 2] = ["service", "peer"];
const OWN_STAGES: [Stage; 6] =
    [Stage::Analysis, Stage::Budget, Stage::Forge, Stage::Context, Stage::Store, Stage::Snapshot];

pub(crate) static METRICS: LazyLock<GatewayMetrics> = LazyLock::new(GatewayMetrics::new);

pub(crate) struct GatewayMetrics {
    pub(crate) reviews_running: IntGauge,
    pub(crate) reviews_limit: IntGauge,
    pub(crate) request_bytes: IntGauge,
    pub(crate) replicas: IntGaugeVec,
    pub(crate) lost_calls: IntCounterVec,
    pub(crate) webhooks: IntCounterVec,
    pub(crate) history_comments: IntCounterVec,
    pub(crate) indexed_threads: IntCounter,
    pub(crate) recalls: IntCounterVec,
    pub(crate) feedback: IntCounterVec,
    pub(super) redacted_secrets: IntCounter,
    pub(super) cache_lookups: IntCounterVec,
    pub(super) snippets: IntCounterVec,
    pub(super) fix_attempts: IntCounterVec,
    pub(super) proof_steps: IntCounterVec,
    pub(super) hunks_pending: IntGauge,
    pub(super) review_duration: HistogramVec,
    pub(super) first_finding: Histogram,
    pub(super) step_duration: HistogramVec,
    pub(super) candidates: IntCounterVec,
    pub(super) findings: IntCounterVec,
    pub(super) rule_findings: IntCounterVec,
    pub(super) files: IntCounterVec,
    pub(super) problems: IntCounterVec,
    pub(super) effort_duration: HistogramVec,
    pub(super) effort_tokens: IntCounterVec,
    pub(super) turns: IntCounterVec,
    pub(super) tool_calls: IntCounterVec,
    pub(super) refuted: IntCounterVec,
    pub(super) repo_tokens: IntCounterVec,
    pub(super) repo_feedback: IntCounterVec,
}

/// Returns the label for the outcome of a search.
pub(crate) fn hit_or_miss(is_hit: bool) -> &'static str {
    if is_hit { "hit" } else { "miss" }
}

impl GatewayMetrics {
    fn new() -> Self {
        let seconds = |name, help, labels| histogram(name, help, labels, DURATION_BUCKETS);
        let single_counter = |name, help| counter(name, help, &[]).with_label_values::<&str>(&[]);
        let metrics = Self {
            reviews_running: single_gauge("precedent_reviews_running", "Reviews that have been let in."),
            reviews_limit: single_gauge("precedent_reviews_limit", "The setting gateway.max_reviews."),
            request_bytes: single_gauge("precedent_request_bytes", "The part of gateway.max_bytes that requests hold."),
            replicas: gauge("precedent_replicas", "Replicas that were known at the last call.", &PEER_LABELS),
            lost_calls: counter("precedent_lost_calls_total", "Calls that a replica never answered.", &PEER_LABELS),
            webhooks: counter("precedent_webhooks_total", "Webhooks that have arrived.", &["forge", "outcome"]),
            history_comments: counter(
                "precedent_history_comments_total",
                "Past comments that were imported or deleted.",
                &["outcome"],
            ),
            indexed_threads: single_counter("precedent_history_indexed_total", "Threads that were put into the index."),
            recalls: counter("precedent_history_recalls_total", "Looks for precedents.", &["subject", "outcome"]),
            feedback: counter("precedent_feedback_total", "Decisions on findings.", &["feedback"]),
            redacted_secrets: single_counter(
                "precedent_redacted_secrets_total",
                "Secrets that were taken out of changes.",
            ),
            cache_lookups: counter(
                "precedent_cache_lookups_total",
                "Looks for a stored answer.",
                &["stage", "outcome"],
            ),
            snippets: counter("precedent_context_snippets_total", "Pieces of context in prompts.", &["kind"]),
            fix_attempts: counter("precedent_fix_attempts_total", "Attempts at repairing a bug.", &["outcome"]),
            proof_steps: counter("precedent_proof_steps_total", "Steps in reproducing findings.", &["outcome"]),
            hunks_pending: single_gauge("precedent_hunks_pending", "Hunks of running reviews that are not finished."),
            review_duration: seconds(
                "precedent_review_duration_seconds",
                "From arrival to result.",
                &["status", "hunks"],
            ),
            first_finding: seconds("precedent_review_first_finding_seconds", "From arrival to a first finding.", &[])
                .with_label_values::<&str>(&[]),
            step_duration: seconds(
                "precedent_review_stage_seconds",
                "One step of a review, with any wait.",
                &["stage"],
            ),
            candidates: counter("precedent_candidates_total", "Problems that the generator raised.", &["fate"]),
            findings: counter("precedent_findings_total", "Findings in results.", &["severity"]),
            rule_findings: counter("precedent_rule_findings_total", "Those of them that a rule raised.", &["rule"]),
            files: counter("precedent_files_total", "Files in results.", &["outcome"]),
            problems: counter("precedent_review_problems_total", "Problems in results.", &["stage"]),
            effort_duration: seconds(
                "precedent_effort_duration_seconds",
                "From arrival to a model's result.",
                &["effort"],
            ),
            effort_tokens: counter(
                "precedent_effort_tokens_total",
                "The generator's tokens in reviews.",
                &["effort", "kind"],
            ),
            turns: counter(
                "precedent_turns_total",
                "Turns that the generator took in conversations.",
                &["effort", "conversation"],
            ),
            tool_calls: counter("precedent_tool_calls_total", "Calls of tools by the generator.", &["effort", "tool"]),
            refuted: counter("precedent_refuted_total", "Suspicions that a verifier refuted.", &["effort"]),
            repo_tokens: counter("precedent_repo_tokens_total", "The models' tokens in reviews.", &["repo", "kind"]),
            repo_feedback: counter("precedent_repo_feedback_total", "Decisions on findings.", &["repo", "feedback"]),
        };
        metrics.create_series();
        LazyLock::force(&REFUSALS);
        metrics
    }

    /// Creates each series at zero, because Prometheus's `rate` misses the event that creates one.
    fn create_series(&self) {
        let stages = OWN_STAGES.into_iter().chain(SERVICE_STAGES).map(Stage::name);
        for step in stages.clone().chain([QUEUE_STEP]) {
            self.step_duration.with_label_values(&[step]);
        }
        for status in ["complete", "partial", "failed", CANCELLED] {
            for (_, size) in SIZE_CLASSES {
                self.review_duration.with_label_values(&[status, size]);
            }
        }

        create(&self.problems, stages.chain([Stage::Gateway.name()]));
        for service in SERVICE_STAGES.map(Stage::name) {
            self.lost_calls.with_label_values(&[service, service]);
        }
        create(&self.findings, Severity::ALL.map(Severity::name));
        create(&self.candidates, <Fate as strum::VariantArray>::VARIANTS.iter().map(|fate| fate.name()));
        create(&self.snippets, SnippetKind::ALL.into_iter().chain([SnippetKind::Reported]).map(SnippetKind::name));
        create(&self.history_comments, ["added", "updated", "unchanged", "deleted"]);
        create(&self.history_comments, <Exclusion as strum::VariantArray>::VARIANTS.iter().map(|reason| reason.name()));
        create(&self.feedback, Feedback::VARIANTS.iter().copied());
        create(&self.fix_attempts, FixOutcome::VARIANTS.iter().copied());
        create(&self.proof_steps, ProofOutcome::VARIANTS.iter().copied());
        create(&self.rule_findings, [TEAM_RULE]);
        create(&self.files, [REVIEWED]);

        let efforts = Effort::ALL.map(Effort::name);
        for effort in efforts {
            self.effort_duration.with_label_values(&[effort]);
        }
        create_pairs(&self.effort_tokens, &efforts, &["input", "output"]);
        let with_tools = [Effort::Standard, Effort::Deep].map(Effort::name);
        create(&self.refuted, with_tools);
        create_pairs(
            &self.turns,
            &with_tools,
            &[Pass::Finder, Pass::Verifier, Pass::Answer, Pass::Recheck, Pass::Intent].map(Pass::name),
        );
        create_pairs(&self.tool_calls, &with_tools, &[&tool_names()[..], &[UNKNOWN_TOOL]].concat());

        let outcomes = [true, false].map(hit_or_miss);
        create_pairs(&self.cache_lookups, &[Stage::Generation.name(), Stage::Refinement.name()], &outcomes);
        create_pairs(&self.recalls, &["hunk", "finding"], &outcomes);
        let webhook_outcomes = ["queued", "duplicate", "ignored", "deferred", "rejected", "unavailable"];
        create_pairs(&self.webhooks, &ForgeKind::ALL.map(ForgeKind::name), &webhook_outcomes);
    }
}

fn create(counter: &IntCounterVec, labels: impl IntoIterator<Item = &'static str>) {
    for label in labels {
        counter.with_label_values(&[label]);
    }
}

fn create_pairs(counter: &IntCounterVec, first_labels: &[&str], second_labels: &[&str]) {
    for first in first_labels {
        for second in second_labels {
            counter.with_label_values(&[first, second]);
        }
    }
}
