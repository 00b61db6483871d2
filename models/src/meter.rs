//! One model's metrics.

use std::sync::LazyLock;

use precedent_platform::telemetry::metrics::{
    self, Histogram, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, SECONDS,
};

use crate::Usage;
use crate::backend::PAGE;

static CALLS: LazyLock<IntGaugeVec> = LazyLock::new(|| {
    metrics::gauge("precedent_inference_calls", "Calls that a model has in each state.", &["model", "state"])
});
static QUEUE: LazyLock<HistogramVec> = LazyLock::new(|| {
    metrics::histogram("precedent_inference_queue_seconds", "A call's wait for a built-in model.", &["model"], SECONDS)
});
static COMPUTE: LazyLock<HistogramVec> = LazyLock::new(|| {
    metrics::histogram("precedent_inference_compute_seconds", "A model's work on one call.", &["model"], SECONDS)
});
static BATCH: LazyLock<HistogramVec> = LazyLock::new(|| {
    let sizes = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0];
    metrics::histogram("precedent_inference_batch_size", "Texts in one pass of a built-in model.", &["model"], &sizes)
});
static TOKENS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    metrics::counter("precedent_inference_tokens_total", "Tokens that a model read or wrote.", &["model", "direction"])
});
static CACHED: LazyLock<IntCounterVec> = LazyLock::new(|| {
    metrics::counter(
        "precedent_inference_cached_tokens_total",
        "Tokens of prompts that the prefix cache had.",
        &["model"],
    )
});
static DRAFTED: LazyLock<IntCounterVec> = LazyLock::new(|| {
    metrics::counter(
        "precedent_inference_draft_tokens_total",
        "Guessed tokens that were checked.",
        &["model", "outcome"],
    )
});
static KV: LazyLock<IntGaugeVec> = LazyLock::new(|| {
    metrics::gauge("precedent_inference_kv_tokens", "Room for keys and values, in tokens.", &["model", "state"])
});
static LOOKUPS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    metrics::counter(
        "precedent_inference_vector_lookups_total",
        "Looks for a text's cached vector.",
        &["model", "outcome"],
    )
});

#[derive(Clone)]
pub(crate) struct Meter {
    pub(crate) waiting: IntGauge,
    pub(crate) running: IntGauge,
    pub(crate) queue: Histogram,
    pub(crate) batch: Histogram,
    pub(crate) cached: IntCounter,
    pub(crate) accepted: IntCounter,
    pub(crate) rejected: IntCounter,
    hits: IntCounter,
    misses: IntCounter,
    reserved: IntGauge,
    available: IntGauge,
    compute: Histogram,
    input: IntCounter,
    output: IntCounter,
}

impl Meter {
    pub(crate) fn new(model: &str) -> Self {
        Self {
            waiting: CALLS.with_label_values(&[model, "waiting"]),
            running: CALLS.with_label_values(&[model, "running"]),
            queue: QUEUE.with_label_values(&[model]),
            batch: BATCH.with_label_values(&[model]),
            cached: CACHED.with_label_values(&[model]),
            accepted: DRAFTED.with_label_values(&[model, "accepted"]),
            rejected: DRAFTED.with_label_values(&[model, "rejected"]),
            hits: LOOKUPS.with_label_values(&[model, "hit"]),
            misses: LOOKUPS.with_label_values(&[model, "miss"]),
            reserved: KV.with_label_values(&[model, "reserved"]),
            available: KV.with_label_values(&[model, "available"]),
            compute: COMPUTE.with_label_values(&[model]),
            input: TOKENS.with_label_values(&[model, "input"]),
            output: TOKENS.with_label_values(&[model, "output"]),
        }
    }

    pub(crate) fn count_draft(&self, right: usize, all: usize) {
        self.accepted.inc_by(right as u64);
        self.rejected.inc_by((all - right) as u64);
    }

    pub(crate) fn count_lookups(&self, hits: usize, all: usize) {
        self.hits.inc_by(hits as u64);
        self.misses.inc_by((all - hits) as u64);
    }

    pub(crate) fn show_pages(&self, reserved: usize, all: usize) {
        self.reserved.set((reserved * PAGE) as i64);
        self.available.set(((all - reserved) * PAGE) as i64);
    }

    /// Counts a finished call, and hands its cost on.
    pub(crate) fn count(&self, usage: Usage) -> Usage {
        self.compute.observe(usage.compute.as_secs_f64());
        self.input.inc_by(usage.input_tokens.into());
        self.output.inc_by(usage.output_tokens.into());
        usage
    }
}
