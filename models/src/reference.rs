//! Tiny checkpoints for tests, with what Python's `transformers` computes from them. `reference/make.py` writes them.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use candle_core::{DType, Device};
use precedent_platform::settings::Sources;
use serde::de::DeserializeOwned;

use crate::backend::{self, Backend};
use crate::checkpoint::Checkpoint;
use crate::hub::Hub;
use crate::meter::Meter;

pub(crate) fn checkpoint<T: DeserializeOwned>(architecture: &str) -> (Checkpoint, T) {
    let folder = Checkpoint(Path::new(env!("CARGO_MANIFEST_DIR")).join("reference").join(architecture));
    let expected = folder.json("expected.json").unwrap();
    (folder, expected)
}

/// From the machine's own cache and mirror, so that real weights are downloaded once.
pub(crate) async fn download(name: &str) -> Checkpoint {
    Hub::new(&Sources::of_process(None).load().unwrap()).unwrap().source(name).unwrap().fetch().await.unwrap()
}

/// Each with how far its results may be off. The last takes a GPU's path, in float16: the CPU multiplies no bfloat16.
pub(crate) fn backends() -> [(Arc<dyn Backend>, f32); 3] {
    let portable = |precision| backend::on_device(Device::Cpu, precision);
    [(backend::for_cpu().0, 1e-4), (portable(DType::F32), 1e-4), (portable(DType::F16), 0.02)]
}

/// One whose counts no other test changes.
pub(crate) fn fresh_meter() -> Meter {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    Meter::new(&NEXT.fetch_add(1, Ordering::Relaxed).to_string())
}

#[track_caller]
pub(crate) fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() < tolerance, "value {index} is {found}, not {expected}");
    }
}
