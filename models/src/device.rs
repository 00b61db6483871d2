//! Chooses between the CPU and a GPU, and gives the precision and the batch sizes that suit each.
//!
//! On a GPU, float matrices and the KV cache are bfloat16, while sums, norms and attention scores stay 32-bit.

use std::path::Path;
use std::sync::Arc;

use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{DType, Device, Tensor};
use precedent_settings::{Check, Device as DeviceSetting};
use precedent_text::{count, first_line};

use crate::backend::{self, Backend, StoredTensor};
use crate::error::{Error, LoadError};

/// The driver's control file, which a container has only if it was given a GPU.
const NVIDIA_CONTROL_FILE: &str = "/dev/nvidiactl";

/// The kind of processor that the built-in models run on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DeviceKind {
    Cpu,
    Gpu,
}

/// The memory of a GPU at one moment.
#[derive(Debug, Clone, Copy)]
pub(crate) struct GpuMemory {
    pub(crate) free_bytes: usize,
    pub(crate) total_bytes: usize,
}

/// The amount of work that suits one forward pass.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BatchLimits {
    /// The token budget of a decoder's pass, which bounds how long a cancelled request goes on.
    pub(crate) decoder_tokens: usize,
    /// The token budget of an encoder's pass.
    pub(crate) encoder_tokens: usize,
    /// The most sequences that are decoded at once.
    pub(crate) max_sequences: usize,
    /// The number of rows whose arithmetic takes as long as reading the weights once. A smaller batch is bound by
    /// memory bandwidth, so draft tokens cost it little.
    pub(crate) memory_bound_rows: usize,
}

impl DeviceKind {
    /// Chooses the GPU if the setting allows it and it works. A GPU that fails is an error only if it was demanded.
    pub(crate) fn choose(setting: DeviceSetting) -> Result<Self, Error> {
        if setting == DeviceSetting::Cpu {
            return Ok(Self::Cpu);
        }
        match probe_gpu() {
            Ok(()) => Ok(Self::Gpu),
            Err(cause) if setting == DeviceSetting::Cuda => {
                Err(Error::Settings(format!("`models.device` is cuda, but {cause}")))
            }
            Err(cause) => {
                if cfg!(feature = "cuda") && Path::new(NVIDIA_CONTROL_FILE).exists() {
                    tracing::warn!("Using the CPU, because {cause}");
                }
                Ok(Self::Cpu)
            }
        }
    }

    /// Creates a backend, which on a GPU has a CUDA stream of its own.
    ///
    /// Each model needs its own backend. candle keeps one scratch buffer for each `Device`, and two models that shared
    /// it from their two threads would overwrite each other's numbers.
    pub(crate) fn create_backend(self) -> Result<Arc<dyn Backend>, LoadError> {
        if self == Self::Cpu {
            return Ok(backend::for_cpu());
        }
        let device = Device::new_cuda_with_stream(0)?;
        #[cfg(feature = "cuda")]
        #[expect(unsafe_code, reason = "the tracking costs more than a small kernel does")]
        // SAFETY: events order work between streams, and this device's tensors are only ever used on its one stream.
        unsafe {
            device.as_cuda_device()?.disable_event_tracking();
        }
        // This lets attention scores use the tensor cores. The scores are still summed and stored in 32 bits.
        candle_core::cuda::set_gemm_reduced_precision_f32(true);
        Ok(backend::on_device(device, DType::BF16))
    }

    /// Does as [`Self::create_backend`], for an embedder.
    pub(crate) fn create_embedder_backend(self) -> Result<Arc<dyn Backend>, LoadError> {
        match self {
            Self::Cpu => Ok(backend::for_cpu_embedder()),
            Self::Gpu => self.create_backend(),
        }
    }

    /// Reads the GPU's memory. A CPU has none.
    #[cfg(feature = "cuda")]
    pub(crate) fn gpu_memory(self) -> Result<Option<GpuMemory>, Error> {
        if self == Self::Cpu {
            return Ok(None);
        }
        let stream = Device::new_cuda_with_stream(0)?.as_cuda_device()?.cuda_stream();
        let (free_bytes, total_bytes) = stream.context().mem_get_info().map_err(Error::compute)?;
        Ok(Some(GpuMemory { free_bytes, total_bytes }))
    }

    #[cfg(not(feature = "cuda"))]
    pub(crate) fn gpu_memory(self) -> Result<Option<GpuMemory>, Error> {
        Ok(None)
    }

    /// Returns the type of cached keys and values. Beside quantised weights, half precision loses nothing that shows.
    pub(crate) fn kv_cache_dtype(self, has_quantized_weights: bool) -> DType {
        match self {
            Self::Gpu => DType::BF16,
            Self::Cpu if has_quantized_weights => DType::F16,
            Self::Cpu => DType::F32,
        }
    }

    /// Returns the least size of the KV cache of a role whose `kv_cache` is not set.
    pub(crate) fn default_kv_cache_bytes(self) -> usize {
        match self {
            Self::Cpu => 2 << 30,
            Self::Gpu => 4 << 30,
        }
    }

    pub(crate) fn batch_limits(self) -> BatchLimits {
        match self {
            Self::Cpu => {
                BatchLimits { decoder_tokens: 64, encoder_tokens: 512, max_sequences: 16, memory_bound_rows: 2 }
            }
            Self::Gpu => {
                BatchLimits { decoder_tokens: 1024, encoder_tokens: 8192, max_sequences: 64, memory_bound_rows: 64 }
            }
        }
    }

    /// Describes the device for `precedent doctor`, and warns if a visible GPU goes unused.
    pub(crate) fn check(self) -> Check {
        if self == Self::Gpu {
            return Check::passed("device", "the GPU");
        }
        let threads = count(rayon::current_num_threads(), "thread");
        let cpu = format!("the CPU, with {threads} and {}", backend::for_cpu().name());
        if !Path::new(NVIDIA_CONTROL_FILE).exists() {
            return Check::passed("device", format!("{cpu}; no GPU is visible"));
        }
        let cause = probe_gpu().err().unwrap_or_else(|| "`models.device` is cpu".to_owned());
        Check::warning("device", format!("{cpu}, although a GPU is visible: {cause}"))
    }
}

/// Tries the GPU, and returns the reason if it cannot be used.
fn probe_gpu() -> Result<(), String> {
    if !cfg!(feature = "cuda") {
        return Err("this program was built without CUDA; use the CUDA image, or `--features cuda`".to_owned());
    }
    let backend = DeviceKind::Gpu.create_backend().map_err(|LoadError(cause)| {
        format!("no GPU can be used ({cause}); check `nvidia-smi`, and a pod's GPU limit and runtime class")
    })?;
    verify_matmul(&*backend).map_err(|error| explain_kernel_failure(&first_line(error)))
}

/// Says what to change when the GPU can be opened, but fails the test product for this cause.
fn explain_kernel_failure(cause: &str) -> String {
    let advice = if cause.contains("UNSUPPORTED_PTX_VERSION") {
        "its driver is older than the CUDA that this program was built with; the CUDA image needs driver 570 or later"
    } else {
        "build with CUDA_COMPUTE_CAP set to the card's compute capability, which must be 80 or more"
    };
    format!("the GPU cannot run this program's kernels ({cause}); {advice}")
}

/// Computes a quantised and a float matrix product whose results are known.
///
/// Quantised kernels are compiled for one kind of card. On another they do nothing, and report no error.
pub(crate) fn verify_matmul(backend: &dyn Backend) -> candle_core::Result<()> {
    const SIDE: usize = 256;
    let input = Tensor::from_slice(&[1f32; SIDE], (1, SIDE), backend.device())?;
    let floats = Tensor::full(0.5f32, (SIDE, SIDE), &Device::Cpu)?;
    let format = GgmlDType::Q8_0;
    let bytes = QTensor::quantize(&floats, format)?.data()?.into();
    for weights in [StoredTensor::Quantized { format, shape: vec![SIDE, SIDE], bytes }, StoredTensor::Float(floats)] {
        let sums: Vec<f32> = backend.linear(weights, None)?.forward(&input)?.squeeze(0)?.to_vec1()?;
        if !sums.iter().all(|sum| (sum - 0.5 * SIDE as f32).abs() < 1.0) {
            candle_core::bail!("a test product came out wrong");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::backends;

    #[test]
    fn an_old_driver_is_not_taken_for_another_kind_of_card() {
        assert!(explain_kernel_failure("DriverError(CUDA_ERROR_UNSUPPORTED_PTX_VERSION)").contains("driver 570"));
        assert!(explain_kernel_failure("a test product came out wrong").contains("CUDA_COMPUTE_CAP"));
    }

    #[test]
    fn a_working_device_passes_the_test_product() {
        for (backend, _) in backends() {
            verify_matmul(&*backend).unwrap();
        }
    }
}
