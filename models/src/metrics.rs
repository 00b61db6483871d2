//! The Prometheus metrics of inference.

use std::sync::LazyLock;

use precedent_telemetry::metrics::{
    self, DURATION_BUCKETS, Histogram, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec,
};

use crate::backend::PAGE_TOKENS;
use crate::usage::Usage;

static REQUESTS: LazyLock<IntGaugeVec> = LazyLock::new(|| {
    metrics::gauge("precedent_inference_calls", "Calls that a model has in each state.", &["model", "state"])
});
static QUEUE_SECONDS: LazyLock<HistogramVec> = LazyLock::new(|| {
    metrics::histogram(
        "precedent_inference_queue_seconds",
        "A call's wait for a built-in model.",
        &["model"],
        DURATION_BUCKETS,
    )
});
static COMPUTE_SECONDS: LazyLock<HistogramVec> = LazyLock::new(|| {
    metrics::histogram(
        "precedent_inference_compute_seconds",
        "A model's work on one call.",
        &["model"],
        DURATION_BUCKETS,
    )
});
static BATCH_SIZE: LazyLock<HistogramVec> = LazyLock::new(|| {
    let sizes = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0];
    metrics::histogram("precedent_inference_batch_size", "Texts in one pass of a built-in model.", &["model"], &sizes)
});
static TOKENS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    metrics::counter("precedent_inference_tokens_total", "Tokens that a model read or wrote.", &["model", "direction"])
});
static CACHED_TOKENS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    metrics::counter(
        "precedent_inference_cached_tokens_total",
        "Tokens of prompts that the prefix cache had.",
        &["model"],
    )
});
static DRAFT_TOKENS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    metrics::counter(
        "precedent_inference_draft_tokens_total",
        "Guessed tokens that were checked.",
        &["model", "outcome"],
    )
});
static KV_TOKENS: LazyLock<IntGaugeVec> = LazyLock::new(|| {
    metrics::gauge("precedent_inference_kv_tokens", "Room for keys and values, in tokens.", &["model", "state"])
});
static VECTOR_LOOKUPS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    metrics::counter(
        "precedent_inference_vector_lookups_total",
        "Looks for a text's cached vector.",
        &["model", "outcome"],
    )
});

/// The series that carry one model's name as their label.
#[derive(Clone)]
pub(crate) struct ModelMetrics {
    pub(crate) waiting_requests: IntGauge,
    pub(crate) running_requests: IntGauge,
    pub(crate) queue_seconds: Histogram,
    pub(crate) batch_size: Histogram,
    pub(crate) cached_tokens: IntCounter,
    pub(crate) accepted_draft_tokens: IntCounter,
    pub(crate) rejected_draft_tokens: IntCounter,
    vector_hits: IntCounter,
    vector_misses: IntCounter,
    reserved_kv_tokens: IntGauge,
    available_kv_tokens: IntGauge,
    compute_seconds: Histogram,
    input_tokens: IntCounter,
    output_tokens: IntCounter,
}

impl ModelMetrics {
    pub(crate) fn new(model: &str) -> Self {
        Self {
            waiting_requests: REQUESTS.with_label_values(&[model, "waiting"]),
            running_requests: REQUESTS.with_label_values(&[model, "running"]),
            queue_seconds: QUEUE_SECONDS.with_label_values(&[model]),
            batch_size: BATCH_SIZE.with_label_values(&[model]),
            cached_tokens: CACHED_TOKENS.with_label_values(&[model]),
            accepted_draft_tokens: DRAFT_TOKENS.with_label_values(&[model, "accepted"]),
            rejected_draft_tokens: DRAFT_TOKENS.with_label_values(&[model, "rejected"]),
            vector_hits: VECTOR_LOOKUPS.with_label_values(&[model, "hit"]),
            vector_misses: VECTOR_LOOKUPS.with_label_values(&[model, "miss"]),
            reserved_kv_tokens: KV_TOKENS.with_label_values(&[model, "reserved"]),
            available_kv_tokens: KV_TOKENS.with_label_values(&[model, "available"]),
            compute_seconds: COMPUTE_SECONDS.with_label_values(&[model]),
            input_tokens: TOKENS.with_label_values(&[model, "input"]),
            output_tokens: TOKENS.with_label_values(&[model, "output"]),
        }
    }

    pub(crate) fn record_draft(&self, accepted: usize, total: usize) {
        self.accepted_draft_tokens.inc_by(accepted as u64);
        self.rejected_draft_tokens.inc_by((total - accepted) as u64);
    }

    pub(crate) fn record_vector_lookups(&self, hits: usize, total: usize) {
        self.vector_hits.inc_by(hits as u64);
        self.vector_misses.inc_by((total - hits) as u64);
    }

    pub(crate) fn set_kv_pages(&self, reserved: usize, total: usize) {
        self.reserved_kv_tokens.set((reserved * PAGE_TOKENS) as i64);
        self.available_kv_tokens.set(((total - reserved) * PAGE_TOKENS) as i64);
    }

    /// Records the cost of a finished request.
    pub(crate) fn record_usage(&self, usage: Usage) {
        self.compute_seconds.observe(usage.compute.as_secs_f64());
        self.input_tokens.inc_by(usage.input_tokens.into());
        self.output_tokens.inc_by(usage.output_tokens.into());
    }
}
