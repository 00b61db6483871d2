//! The process's Prometheus metrics. `docs/monitoring.md` lists them.
//!
//! A label's values must come from the program or its settings, never from a request. A series that alerts or
//! dashboards read should exist before its first event, because `rate` cannot see a series being born.

use std::sync::OnceLock;

use prometheus::core::Collector;
use prometheus::proto::LabelPair;
pub use prometheus::{Histogram, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec};
use prometheus::{HistogramOpts, Opts, TextEncoder};

/// From a call inside one host to a large review on a CPU.
pub const SECONDS: &[f64] = &[
    0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 15.0, 20.0, 30.0, 45.0, 60.0, 90.0, 120.0,
    180.0, 300.0, 450.0, 600.0, 900.0, 1200.0, 1800.0, 3600.0,
];

static ROLE: OnceLock<&str> = OnceLock::new();

pub fn counter(name: &str, help: &str, labels: &[&str]) -> IntCounterVec {
    register(IntCounterVec::new(Opts::new(name, help), labels))
}

pub fn gauge(name: &str, help: &str, labels: &[&str]) -> IntGaugeVec {
    register(IntGaugeVec::new(Opts::new(name, help), labels))
}

pub fn single_gauge(name: &str, help: &str) -> IntGauge {
    register(IntGauge::new(name, help))
}

pub fn histogram(name: &str, help: &str, labels: &[&str], buckets: &[f64]) -> HistogramVec {
    register(HistogramVec::new(HistogramOpts::new(name, help).buckets(buckets.to_vec()), labels))
}

fn register<M: Collector + Clone + 'static>(metric: prometheus::Result<M>) -> M {
    let registered = metric.and_then(|metric| prometheus::register(Box::new(metric.clone())).map(|()| metric));
    registered.expect("each metric has a valid name, and is a static")
}

/// Counts something in a gauge for as long as it lives, so that cancelled work is counted out too.
pub struct Counted(IntGauge);

impl Counted {
    pub fn new(gauge: &IntGauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}

pub(super) fn identify(role: &'static str) {
    ROLE.get_or_init(|| {
        let build = gauge("precedent_build_info", "Always 1, with the program's version.", &["version"]);
        build.with_label_values(&[env!("CARGO_PKG_VERSION")]).set(1);
        role
    });
}

/// Every series in Prometheus's text format. Each names the role, so that no query depends on how it is scraped.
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
