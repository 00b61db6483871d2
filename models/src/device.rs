//! Choosing between the CPU and a GPU, and the precision that goes with each.

use std::path::Path;
use std::sync::Arc;

use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{DType, Device, Tensor};
use precedent_platform::Check;
use precedent_platform::settings::Device as Wanted;
use precedent_text::{count, first_line};

use crate::Error;
use crate::backend::{self, Backend, Stored};
use crate::error::Cause;

/// The driver's control file, which a container has only if it was given a GPU.
const NVIDIA_DRIVER: &str = "/dev/nvidiactl";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Processor {
    Cpu,
    Gpu,
}

/// How much work suits one pass.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pace {
    /// A decoder's tokens. They bound how long a cancelled call goes on.
    pub(crate) step_tokens: usize,
    pub(crate) encoder_tokens: usize,
    /// How many answers are written at once.
    pub(crate) sequences: usize,
    /// How many rows cost as much arithmetic as it costs to read the weights once.
    pub(crate) spare_rows: usize,
    /// For keys and values, unless a setting says otherwise.
    pub(crate) cache_bytes: usize,
}

impl Processor {
    pub(crate) fn choose(wanted: Wanted) -> Result<Self, Error> {
        if wanted == Wanted::Cpu {
            return Ok(Self::Cpu);
        }
        match try_gpu() {
            Ok(()) => Ok(Self::Gpu),
            Err(cause) if wanted == Wanted::Cuda => {
                Err(Error::Settings(format!("`models.device` is cuda, but {cause}")))
            }
            Err(cause) => {
                if cfg!(feature = "cuda") && Path::new(NVIDIA_DRIVER).exists() {
                    tracing::warn!("Using the CPU, because {cause}");
                }
                Ok(Self::Cpu)
            }
        }
    }

    /// Each model needs its own. candle keeps one scratch buffer for each `Device`, and two models that shared it
    /// from their two threads would overwrite each other's numbers.
    pub(crate) fn open(self) -> Result<Arc<dyn Backend>, Cause> {
        if self == Self::Cpu {
            return Ok(backend::for_cpu().0);
        }
        let device = Device::new_cuda_with_stream(0)?;
        #[cfg(feature = "cuda")]
        #[expect(unsafe_code, reason = "the tracking costs more than a small kernel does")]
        // SAFETY: events order work between streams, and this device's tensors are only ever used on its one stream.
        unsafe {
            device.as_cuda_device()?.disable_event_tracking();
        }
        // Tensor cores for attention scores. They are still summed and stored in 32 bits.
        candle_core::cuda::set_gemm_reduced_precision_f32(true);
        Ok(backend::on_device(device, DType::BF16))
    }

    /// The type of cached keys and values. Beside quantised weights, half precision costs nothing that shows.
    pub(crate) fn cache_precision(self, is_quantized: bool) -> DType {
        match self {
            Self::Gpu => DType::BF16,
            Self::Cpu if is_quantized => DType::F16,
            Self::Cpu => DType::F32,
        }
    }

    pub(crate) fn pace(self) -> Pace {
        match self {
            Self::Cpu => {
                Pace { step_tokens: 64, encoder_tokens: 512, sequences: 16, spare_rows: 2, cache_bytes: 2 << 30 }
            }
            Self::Gpu => {
                Pace { step_tokens: 1024, encoder_tokens: 8192, sequences: 64, spare_rows: 64, cache_bytes: 4 << 30 }
            }
        }
    }

    pub(crate) fn check(self) -> Check {
        if self == Self::Gpu {
            return Check::passed("device", "the GPU");
        }
        let cpu =
            format!("the CPU, with {} and {}", count(rayon::current_num_threads(), "thread"), backend::for_cpu().1);
        if !Path::new(NVIDIA_DRIVER).exists() {
            return Check::passed("device", format!("{cpu}; no GPU is visible"));
        }
        let cause = try_gpu().err().unwrap_or_else(|| "`models.device` is cpu".to_owned());
        Check::warning("device", format!("{cpu}, although a GPU is visible: {cause}"))
    }
}

fn try_gpu() -> Result<(), String> {
    if !cfg!(feature = "cuda") {
        return Err("this program was built without CUDA; use the CUDA image, or `--features cuda`".to_owned());
    }
    let backend = Processor::Gpu.open().map_err(|Cause(cause)| {
        format!("no GPU can be used ({cause}); check `nvidia-smi`, and a pod's GPU limit and runtime class")
    })?;
    multiply_known_numbers(&*backend).map_err(|error| {
        format!(
            "the GPU cannot run this program's kernels ({}); build with CUDA_COMPUTE_CAP set to the card's compute \
             capability, which must be 80 or more",
            first_line(error)
        )
    })
}

/// Quantised kernels are compiled for one kind of card. On another they do nothing, and report no error.
fn multiply_known_numbers(backend: &dyn Backend) -> candle_core::Result<()> {
    const SIDE: usize = 256;
    let weights = Tensor::full(0.5f32, (SIDE, SIDE), &Device::Cpu)?;
    let (format, input) = (GgmlDType::Q8_0, Tensor::from_slice(&[1f32; SIDE], (1, SIDE), backend.device())?);
    let bytes = QTensor::quantize(&weights, format)?.data()?.into();
    for weights in [Stored::Blocks { format, shape: vec![SIDE, SIDE], bytes }, Stored::Floats(weights)] {
        let sums: Vec<f32> = backend.linear(weights, None)?.apply(&input)?.squeeze(0)?.to_vec1()?;
        if !sums.iter().all(|sum| (sum - 0.5 * SIDE as f32).abs() < 1.0) {
            candle_core::bail!("a test product came out wrong");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sound_device_passes_the_test_product() {
        crate::reference::backends().iter().for_each(|(backend, _)| multiply_known_numbers(&**backend).unwrap());
    }
}
