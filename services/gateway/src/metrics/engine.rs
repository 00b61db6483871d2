//! Turning the engine's measurements and events into metrics.

use precedent_analysis::is_built_in_rule;
use precedent_domain::{Fate, Review, Stage};
use precedent_engine::{Event, Measurement, Metrics};
use tokio::time::Instant;

use super::registry::{CANCELLED, METRICS, REVIEWED, SIZE_CLASSES, TEAM_RULE, hit_or_miss};

/// The engine's port for metrics, on Prometheus.
pub(crate) struct EngineMetrics;

impl Metrics for EngineMetrics {
    fn record(&self, measurement: Measurement<'_>) {
        match measurement {
            Measurement::Step { name, duration } => {
                METRICS.step_duration.with_label_values(&[name]).observe(duration.as_secs_f64());
            }
            Measurement::CacheLookup { stage, is_hit } => {
                METRICS.cache_lookups.with_label_values(&[stage.name(), hit_or_miss(is_hit)]).inc();
            }
            Measurement::Snippet { kind } => METRICS.snippets.with_label_values(&[kind]).inc(),
            Measurement::RedactedSecrets(secrets) => METRICS.redacted_secrets.inc_by(secrets as u64),
            Measurement::FixAttempt(outcome) => METRICS.fix_attempts.with_label_values(&[<&str>::from(outcome)]).inc(),
            Measurement::ProofStep(outcome) => METRICS.proof_steps.with_label_values(&[<&str>::from(outcome)]).inc(),
            Measurement::Turn { effort, role } => METRICS.turns.with_label_values(&[effort.name(), role.name()]).inc(),
            Measurement::ToolCall { effort, tool } => {
                METRICS.tool_calls.with_label_values(&[effort.name(), tool]).inc()
            }
        }
    }
}

/// Follows one review's events. If it is dropped before the review has finished, that counts as cancelled.
pub(crate) struct ReviewMeter {
    arrived: Instant,
    size_class: &'static str,
    status: &'static str,
    pending_hunks: usize,
    has_finding: bool,
}

impl ReviewMeter {
    pub(crate) fn start(arrived: Instant, hunks: usize) -> Self {
        let size_class = SIZE_CLASSES.into_iter().find(|&(most, _)| hunks <= most).map_or("", |(_, label)| label);
        let mut meter = Self { arrived, size_class, status: CANCELLED, pending_hunks: 0, has_finding: false };
        meter.set_pending_hunks(hunks);
        meter
    }

    pub(crate) fn observe(&mut self, event: Event<'_>) {
        match event {
            Event::Progress { done, total } => self.set_pending_hunks(total - done),
            Event::Finding(_) if !self.has_finding => {
                self.has_finding = true;
                METRICS.first_finding.observe(self.arrived.elapsed().as_secs_f64());
            }
            Event::Finished(review) => {
                self.status = review.status.name();
                count_contents(review);
                count_by_effort(review, self.arrived);
            }
            Event::Finding(_)
            | Event::Reading(_)
            | Event::TokensUsed(_)
            | Event::HunkReviewed(_)
            | Event::Outage(_) => {}
        }
    }

    fn set_pending_hunks(&mut self, hunks: usize) {
        METRICS.hunks_pending.add(hunks as i64 - self.pending_hunks as i64);
        self.pending_hunks = hunks;
    }
}

impl Drop for ReviewMeter {
    fn drop(&mut self) {
        self.set_pending_hunks(0);
        let seconds = self.arrived.elapsed().as_secs_f64();
        METRICS.review_duration.with_label_values(&[self.status, self.size_class]).observe(seconds);
    }
}

/// Counts a review that the generator has had a part in.
fn count_by_effort(review: &Review, arrived: Instant) {
    let Some(usage) = review.usage.get(Stage::Generation.name()) else { return };
    let effort = review.effort.name();
    METRICS.effort_duration.with_label_values(&[effort]).observe(arrived.elapsed().as_secs_f64());
    METRICS.effort_tokens.with_label_values(&[effort, "input"]).inc_by(usage.input_tokens.into());
    METRICS.effort_tokens.with_label_values(&[effort, "output"]).inc_by(usage.output_tokens.into());
    let refuted = review.verdicts().filter(|verdict| verdict.has_fate(Fate::Refuted)).count();
    METRICS.refuted.with_label_values(&[effort]).inc_by(refuted as u64);
}

fn count_contents(review: &Review) {
    for finding in &review.findings {
        METRICS.findings.with_label_values(&[finding.severity.name()]).inc();
        if let Some(rule) = finding.rule_id.as_deref() {
            let label = if is_built_in_rule(rule) { rule } else { TEAM_RULE };
            METRICS.rule_findings.with_label_values(&[label]).inc();
        }
    }
    for file in &review.files {
        METRICS.files.with_label_values(&[file.reason.as_deref().unwrap_or(REVIEWED)]).inc();
    }
    for verdict in review.verdicts() {
        METRICS.candidates.with_label_values(&[&verdict.fate]).inc();
    }
    for problem in &review.problems {
        METRICS.problems.with_label_values(&[&problem.stage]).inc();
    }
}
