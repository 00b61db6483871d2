//! One model's metrics.

use std::sync::LazyLock;

use precedent_platform::telemetry::metrics::{
    self, Histogram, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, SECONDS,
};

use crate::Usage;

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
    metrics::histogram(
        "precedent_inference_batch_size",
        "Texts that a built-in model takes at once.",
        &["model"],
        &sizes,
    )
});
static TOKENS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    metrics::counter("precedent_inference_tokens_total", "Tokens that a model read or wrote.", &["model", "direction"])
});

#[derive(Clone)]
pub(crate) struct Meter {
    pub(crate) waiting: IntGauge,
    pub(crate) running: IntGauge,
    pub(crate) queue: Histogram,
    pub(crate) batch: Histogram,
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
            compute: COMPUTE.with_label_values(&[model]),
            input: TOKENS.with_label_values(&[model, "input"]),
            output: TOKENS.with_label_values(&[model, "output"]),
        }
    }

    /// Counts a finished call, and hands its cost on.
    pub(crate) fn count(&self, usage: Usage) -> Usage {
        self.compute.observe(usage.compute.as_secs_f64());
        self.input.inc_by(usage.input_tokens.into());
        self.output.inc_by(usage.output_tokens.into());
        usage
    }
}
