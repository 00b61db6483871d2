//! The gateway's metrics. No label names a caller.

mod engine;
mod refusal;
mod registry;
mod repos;

pub(crate) use engine::{EngineMetrics, ReviewMeter};
pub(crate) use refusal::Refusal;
pub(crate) use registry::{METRICS, hit_or_miss};
pub(crate) use repos::RepoMetrics;
