//! Fixtures and assertions for this crate's unit tests.
//!
//! The folder `reference` holds tiny checkpoints, and what Python's `transformers` computes from them.
//! `reference/make.py` writes both.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use candle_core::{DType, Device};
use precedent_settings::Sources;
use serde::de::DeserializeOwned;

use crate::backend::{self, Backend};
use crate::checkpoint::Checkpoint;
use crate::hub::{Hub, ModelSource};
use crate::metrics::ModelMetrics;
use crate::worker::Scheduler;

/// Returns the tiny checkpoint of an architecture.
pub(crate) fn reference_checkpoint(architecture: &str) -> Checkpoint {
    Checkpoint::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("reference").join(architecture))
}

/// Returns the inputs on which `transformers` ran a tiny checkpoint, with its outputs.
pub(crate) fn expected_outputs<T: DeserializeOwned>(checkpoint: &Checkpoint) -> T {
    checkpoint.json("expected.json").unwrap()
}

/// Fetches a real model through the machine's own cache and mirror, so that it is downloaded only once.
pub(crate) async fn download(name: &str) -> Checkpoint {
    let settings = Sources::from_process(None).load().unwrap();
    let source = ModelSource::resolve(Hub::new(&settings).unwrap(), name).unwrap();
    source.fetch().await.unwrap()
}

/// Returns each backend with the tolerance of its results. The last takes a GPU's code path, but in float16, because
/// candle cannot multiply bfloat16 on a CPU.
pub(crate) fn backends() -> [(Arc<dyn Backend>, f32); 3] {
    let candle = |dtype| backend::on_device(Device::Cpu, dtype);
    [(backend::for_cpu(), 1e-4), (candle(DType::F32), 1e-4), (candle(DType::F16), 0.02)]
}

/// Returns metrics that no other test changes.
pub(crate) fn isolated_metrics() -> ModelMetrics {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    ModelMetrics::new(&NEXT.fetch_add(1, Ordering::Relaxed).to_string())
}

/// Steps a scheduler until no request is left, and returns the number of steps.
pub(crate) fn run_until_idle(scheduler: &mut impl Scheduler) -> usize {
    const MAX_STEPS: usize = 10_000;
    (1..=MAX_STEPS).find(|_| !scheduler.step()).expect("the scheduler comes to an end")
}

#[track_caller]
pub(crate) fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() < tolerance, "value {index} is {found}, not {expected}");
    }
}
