//! The metrics of webhooks, jobs, posting and chat.

use std::sync::LazyLock;

use precedent_forge::Kind;
use precedent_platform::telemetry::metrics::{
    HistogramVec, IntCounterVec, IntGauge, IntGaugeVec, SECONDS, counter, gauge, histogram, single_gauge,
};
use precedent_proto::v1::JobState;

use super::task::KINDS;
use crate::store::state_name;

pub(super) const BACKLOG: [JobState; 3] = [JobState::Waiting, JobState::Running, JobState::Failed];

pub(crate) static DELIVERY: LazyLock<Delivery> = LazyLock::new(Delivery::new);

pub(crate) struct Delivery {
    pub(crate) webhooks: IntCounterVec,
    pub(crate) posted: IntCounterVec,
    pub(crate) messages: IntCounterVec,
    pub(crate) connected: IntGauge,
    pub(super) jobs: IntGaugeVec,
    pub(super) oldest: IntGauge,
    pub(super) runs: IntCounterVec,
    pub(super) wait: HistogramVec,
    pub(super) duration: HistogramVec,
}

impl Delivery {
    fn new() -> Self {
        let metrics = Self {
            webhooks: counter("precedent_webhooks_total", "Webhooks that have arrived.", &["forge", "outcome"]),
            posted: counter("precedent_posted_findings_total", "New findings on pull requests.", &["outcome"]),
            messages: counter("precedent_chat_messages_total", "Chat messages that became jobs.", &["kind"]),
            connected: single_gauge("precedent_chat_connected", "1 while the bot hears Mattermost."),
            jobs: gauge("precedent_jobs", "Jobs in the store, of all gateways.", &["state"]),
            oldest: single_gauge("precedent_jobs_overdue_seconds", "How long the first waiting job has been due."),
            runs: counter("precedent_job_attempts_total", "Tries at jobs.", &["kind", "outcome"]),
            wait: histogram("precedent_job_wait_seconds", "From being due to being started.", &["kind"], SECONDS),
            duration: histogram("precedent_job_duration_seconds", "One try at a job.", &["kind"], SECONDS),
        };
        for forge in Kind::ALL.map(Kind::name) {
            for outcome in ["queued", "duplicate", "ignored", "rejected", "unavailable"] {
                metrics.webhooks.with_label_values(&[forge, outcome]);
            }
        }
        for kind in KINDS {
            ["done", "retried", "failed", "handed_back"]
                .iter()
                .for_each(|it| drop(metrics.runs.with_label_values(&[kind, it])));
            [&metrics.wait, &metrics.duration].iter().for_each(|it| drop(it.with_label_values(&[kind])));
        }
        BACKLOG.iter().for_each(|&state| drop(metrics.jobs.with_label_values(&[state_name(state)])));
        ["inline", "refused"].iter().for_each(|it| drop(metrics.posted.with_label_values(&[it])));
        ["teaser", "review", "change", "help"].iter().for_each(|it| drop(metrics.messages.with_label_values(&[it])));
        metrics
    }
}
