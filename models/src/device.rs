//! Choosing between the CPU and a GPU, and the precision that goes with each.

use std::path::Path;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{DType, Device, Module, Tensor};
use precedent_platform::Check;
use precedent_platform::settings::Device as Wanted;
use precedent_text::{count, first_line};

use crate::Error;
use crate::error::Cause;

/// The driver's control file, which a container has only if it was given a GPU.
const NVIDIA_DRIVER: &str = "/dev/nvidiactl";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Processor {
    Cpu,
    Gpu,
}

/// Where one model's tensors are.
#[derive(Debug, Clone)]
pub(crate) struct Placement {
    pub(crate) device: Device,
    /// Of matrices and of cached keys and values. Sums, norms and attention scores are always 32-bit.
    pub(crate) precision: DType,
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
    pub(crate) fn open(self) -> Result<Placement, Cause> {
        if self == Self::Cpu {
            return Ok(Placement::CPU);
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
        Ok(Placement { device, precision: DType::BF16 })
    }

    pub(crate) fn check(self) -> Check {
        if self == Self::Gpu {
            return Check::passed("device", "the GPU");
        }
        let cpu = format!("the CPU, with {}", count(candle_core::utils::get_num_threads(), "thread"));
        if !Path::new(NVIDIA_DRIVER).exists() {
            return Check::passed("device", format!("{cpu}; no GPU is visible"));
        }
        let cause = try_gpu().err().unwrap_or_else(|| "`models.device` is cpu".to_owned());
        Check::warning("device", format!("{cpu}, although a GPU is visible: {cause}"))
    }
}

impl Placement {
    pub(crate) const CPU: Self = Self { device: Device::Cpu, precision: DType::F32 };

    /// Takes the GPU's path through the code. The CPU multiplies no bfloat16.
    #[cfg(test)]
    pub(crate) const HALF_ON_CPU: Self = Self { device: Device::Cpu, precision: DType::F16 };
}

fn try_gpu() -> Result<(), String> {
    if !cfg!(feature = "cuda") {
        return Err("this program was built without CUDA; use the CUDA image, or `--features cuda`".to_owned());
    }
    let placement = Processor::Gpu.open().map_err(|Cause(cause)| {
        format!("no GPU can be used ({cause}); check `nvidia-smi`, and a pod's GPU limit and runtime class")
    })?;
    multiply_known_numbers(&placement).map_err(|error| {
        format!(
            "the GPU cannot run this program's kernels ({}); build with CUDA_COMPUTE_CAP set to the card's compute \
             capability, which must be 80 or more",
            first_line(error)
        )
    })
}

/// Quantised kernels are compiled for one kind of card. On another they do nothing, and report no error.
fn multiply_known_numbers(placement: &Placement) -> candle_core::Result<()> {
    const SIDE: usize = 256;
    let weights = Tensor::full(0.5f32, (SIDE, SIDE), &Device::Cpu)?;
    let weights = QMatMul::from_qtensor(QTensor::quantize_onto(&weights, GgmlDType::Q8_0, &placement.device)?)?;
    let input = Tensor::from_slice(&[1f32; SIDE], (1, SIDE), &placement.device)?;
    let input = input.to_dtype(placement.precision)?.to_dtype(DType::F32)?;
    if !weights.forward(&input)?.squeeze(0)?.to_vec1::<f32>()?.iter().all(|sum| (sum - 0.5 * SIDE as f32).abs() < 1.0) {
        candle_core::bail!("a test product came out wrong");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sound_device_passes_the_test_product() {
        multiply_known_numbers(&Placement::HALF_ON_CPU).unwrap();
    }
}
