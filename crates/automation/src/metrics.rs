//! The metrics of jobs, posting, catching up, chat and the git cache.

use std::sync::LazyLock;

use precedent_chat::IntentKind;
use precedent_forge::StatusState;
use precedent_review::ReplyKind;
use precedent_store::{AttemptOutcome, JobState};
use precedent_telemetry::metrics::{
    DURATION_BUCKETS, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, counter, gauge, histogram,
    single_gauge,
};
use strum::VariantNames;

use crate::rollout::Skip;
use crate::task::Task;

pub(crate) static METRICS: LazyLock<AutomationMetrics> = LazyLock::new(AutomationMetrics::new);

pub(crate) struct AutomationMetrics {
    pub(crate) posted_findings: IntCounterVec,
    pub(crate) replies: IntCounterVec,
    pub(crate) commit_statuses: IntCounterVec,
    pub(crate) skips: IntCounterVec,
    pub(crate) sweeps: IntCounterVec,
    pub(crate) caught_up: IntCounterVec,
    pub(crate) chat_messages: IntCounterVec,
    pub(crate) chat_connected: IntGauge,
    pub(crate) jobs: IntGaugeVec,
    pub(crate) jobs_overdue: IntGauge,
    pub(crate) job_attempts: IntCounterVec,
    pub(crate) job_wait: HistogramVec,
    pub(crate) job_duration: HistogramVec,
    pub(crate) git_fetches: IntCounterVec,
    pub(crate) git_cache_bytes: IntGauge,
    pub(crate) git_evictions: IntCounter,
}

impl AutomationMetrics {
    fn new() -> Self {
        let seconds_by_kind = |name, help| histogram(name, help, &["kind"], DURATION_BUCKETS);
        let metrics = Self {
            posted_findings: counter("precedent_posted_findings_total", "New findings on pull requests.", &["outcome"]),
            replies: counter("precedent_replies_total", "Answers and closing lines on pull requests.", &["kind"]),
            commit_statuses: counter("precedent_commit_statuses_total", "Commit statuses that were set.", &["state"]),
            skips: counter("precedent_skips_total", "Reviews that `rollout.file` has skipped.", &["reason"]),
            sweeps: counter(
                "precedent_catch_up_sweeps_total",
                "Looks at a repository for missed webhooks.",
                &["outcome"],
            ),
            caught_up: counter("precedent_catch_up_jobs_total", "Jobs that such a look has queued.", &["kind"]),
            chat_messages: counter("precedent_chat_messages_total", "Chat messages that became jobs.", &["kind"]),
            chat_connected: single_gauge("precedent_chat_connected", "1 while the bot hears Mattermost."),
            jobs: gauge("precedent_jobs", "Jobs in the store, of all gateways.", &["state"]),
            jobs_overdue: single_gauge(
                "precedent_jobs_overdue_seconds",
                "How long the first waiting job has been due.",
            ),
            job_attempts: counter("precedent_job_attempts_total", "Tries at jobs.", &["kind", "outcome"]),
            job_wait: seconds_by_kind("precedent_job_wait_seconds", "From being due to being started."),
            job_duration: seconds_by_kind("precedent_job_duration_seconds", "One try at a job."),
            git_fetches: counter("precedent_git_fetches_total", "Repositories that reviews asked for.", &["outcome"]),
            git_cache_bytes: single_gauge("precedent_git_cache_bytes", "The size of this gateway's git cache."),
            git_evictions: counter("precedent_git_evictions_total", "Repositories that were deleted for room.", &[])
                .with_label_values::<&str>(&[]),
        };
        metrics.create_series();
        metrics
    }

    /// Creates each series at zero, because Prometheus's `rate` misses the event that creates one.
    fn create_series(&self) {
        for kind in Task::VARIANTS {
            for outcome in AttemptOutcome::VARIANTS {
                self.job_attempts.with_label_values(&[kind, outcome]);
            }
            self.job_wait.with_label_values(&[kind]);
            self.job_duration.with_label_values(&[kind]);
        }
        for state in [JobState::Waiting, JobState::Running, JobState::Failed] {
            self.jobs.with_label_values(&[state.name()]);
        }
        for outcome in ["inline", "refused"] {
            self.posted_findings.with_label_values(&[outcome]);
        }
        for outcome in ["fetched", "cached", "failed"] {
            self.git_fetches.with_label_values(&[outcome]);
        }
        for kind in ReplyKind::VARIANTS {
            self.replies.with_label_values(&[kind]);
        }
        for reason in Skip::VARIANTS {
            self.skips.with_label_values(&[reason]);
        }
        for state in StatusState::VARIANTS {
            self.commit_statuses.with_label_values(&[state]);
        }
        for outcome in ["complete", "postponed", "failed"] {
            self.sweeps.with_label_values(&[outcome]);
        }
        for task in [Task::Review, Task::Reconsider, Task::Discussion] {
            self.caught_up.with_label_values(&[task.kind()]);
        }
        for kind in IntentKind::VARIANTS {
            self.chat_messages.with_label_values(&[kind]);
        }
    }
}
