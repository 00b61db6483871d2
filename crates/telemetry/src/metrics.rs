//! The process's Prometheus metrics.
//!
//! Each metric is a `LazyLock` static, made by one of the functions here, which panic if a name is invalid or taken.
//!
//! A label's values must come from the program or its settings, never from a request. A series that alerts or
//! dashboards read should exist before its first event, because `rate` cannot see a series' first value.

use std::sync::OnceLock;

use prometheus::core::Collector;
use prometheus::proto::LabelPair;
pub use prometheus::{Histogram, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec};
use prometheus::{HistogramOpts, Opts, TextEncoder};

/// Histogram buckets in seconds, which range from a call inside one host to a large review on a CPU.
pub const DURATION_BUCKETS: &[f64] = &[
    0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 90.0, 120.0,
    180.0, 300.0, 450.0, 600.0, 900.0, 1200.0, 1800.0, 3600.0,
];

/// The media type of [`exposition`]'s text.
pub const CONTENT_TYPE: &str = prometheus::TEXT_FORMAT;

static ROLE: OnceLock<&str> = OnceLock::new();

/// Registers a counter with these labels.
pub fn counter(name: &str, help: &str, labels: &[&str]) -> IntCounterVec {
    register(IntCounterVec::new(Opts::new(name, help), labels))
}

/// Registers a gauge with these labels.
pub fn gauge(name: &str, help: &str, labels: &[&str]) -> IntGaugeVec {
    register(IntGaugeVec::new(Opts::new(name, help), labels))
}

/// Registers a gauge that has no labels, and so a single series.
pub fn single_gauge(name: &str, help: &str) -> IntGauge {
    register(IntGauge::new(name, help))
}

/// Registers a histogram with these labels, and these upper bounds for its buckets.
pub fn histogram(name: &str, help: &str, labels: &[&str], buckets: &[f64]) -> HistogramVec {
    register(HistogramVec::new(HistogramOpts::new(name, help).buckets(buckets.to_vec()), labels))
}

fn register<M: Collector + Clone + 'static>(metric: prometheus::Result<M>) -> M {
    let metric = metric.expect("each metric has a valid name");
    prometheus::register(Box::new(metric.clone())).expect("each metric is a static, and so is registered once");
    metric
}

/// A guard that adds one to a gauge until it is dropped, so that cancelled work is subtracted too.
pub struct GaugeGuard(IntGauge);

impl GaugeGuard {
    pub fn new(gauge: &IntGauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for GaugeGuard {
    fn drop(&mut self) {
        self.0.dec();
    }
}

/// Sets the `role` label of every series, and publishes the program's version. Only the first call counts.
pub fn set_role(role: &'static str) {
    ROLE.get_or_init(|| {
        let build = gauge("precedent_build_info", "Always 1, with the program's version.", &["version"]);
        build.with_label_values(&[env!("CARGO_PKG_VERSION")]).set(1);
        role
    });
}

/// Renders every series in Prometheus's text format.
///
/// Each series carries the `role` label itself, so that no query depends on how the process is scraped.
pub fn exposition() -> String {
    let mut role = LabelPair::default();
    role.set_name("role".to_owned());
    role.set_value(ROLE.get().copied().unwrap_or_default().to_owned());
    let mut families = prometheus::gather();
    for series in families.iter_mut().flat_map(|family| family.mut_metric()) {
        let mut labels = series.take_label();
        labels.push(role.clone());
        series.set_label(labels);
    }
    TextEncoder::new().encode_to_string(&families).unwrap_or_default()
}
