//! Choosing between the CPU and a GPU.

use std::path::Path;

use candle_core::Device;
use precedent_platform::Check;
use precedent_platform::settings::Device as Wanted;
use precedent_text::{count, first_line};

use crate::Error;

/// The driver's control file, which a container has only if it was given a GPU.
const NVIDIA_DRIVER: &str = "/dev/nvidiactl";

pub(crate) fn open(wanted: Wanted) -> Result<Device, Error> {
    match wanted {
        Wanted::Cpu => Ok(Device::Cpu),
        Wanted::Auto => Ok(gpu().unwrap_or(Device::Cpu)),
        Wanted::Cuda => gpu().map_err(|cause| Error::Settings(format!("`models.device` is cuda, but {cause}"))),
    }
}

pub(crate) fn check(device: &Device) -> Check {
    if device.is_cuda() {
        return Check::passed("device", "the GPU");
    }
    let cpu = format!("the CPU, with {}", count(candle_core::utils::get_num_threads(), "thread"));
    if !Path::new(NVIDIA_DRIVER).exists() {
        return Check::passed("device", format!("{cpu}; no GPU is visible"));
    }
    let cause = gpu().err().unwrap_or_else(|| "`models.device` is cpu".to_owned());
    Check::warning("device", format!("{cpu}, although a GPU is visible: {cause}"))
}

fn gpu() -> Result<Device, String> {
    if !cfg!(feature = "cuda") {
        return Err("this program was built without CUDA; use the CUDA image, or `--features cuda`".to_owned());
    }
    Device::new_cuda(0).map_err(|error| {
        format!(
            "no GPU can be used ({}); check `nvidia-smi`, and a pod's GPU limit and runtime class",
            first_line(error)
        )
    })
}
