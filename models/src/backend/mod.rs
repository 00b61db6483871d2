//! The operations that the networks are made of. Rows go in and come out as 32-bit tensors, one row for each token.
//!
//! [`portable`] does them with candle's operations, on any device. [`native`] does them with our own kernels.

#[cfg(target_arch = "x86_64")]
mod native;
mod padded;
mod portable;
mod view;

use std::sync::Arc;

use candle_core::quantized::GgmlDType;
use candle_core::{DType, Device, Result, Tensor};
pub(crate) use view::{Bias, Heads, PAGE, Sight, Span, View};

pub(crate) trait Backend: Send + Sync {
    fn device(&self) -> &Device;

    /// `bias` is on the device.
    fn linear(&self, weights: Stored, bias: Option<Tensor>) -> Result<Arc<dyn Linear>>;

    fn normalize(&self, rows: &Tensor, norm: &Norm) -> Result<Tensor>;

    /// The function of each value, times its gate if there is one.
    fn activate(&self, function: Activation, rows: &Tensor, gates: Option<&Tensor>) -> Result<Tensor>;

    /// Attention within each text of a view that [`View::of_texts`] made.
    fn attend(&self, view: &View, queries: &Tensor, keys: &Tensor, values: &Tensor) -> Result<Tensor>;

    fn memory(&self, heads: Heads, pages: usize, precision: DType) -> Result<Box<dyn Memory>>;
}

pub(crate) trait Linear: Send + Sync {
    fn apply(&self, rows: &Tensor) -> Result<Tensor>;

    /// Rows of the weights, for a matrix that is also the table of tokens.
    fn look_up(&self, tokens: &[u32]) -> Result<Tensor>;
}

/// One layer's keys and values, in pages.
pub(crate) trait Memory: Send {
    /// Each span's rows become its last tokens.
    fn write(&mut self, view: &View, keys: &Tensor, values: &Tensor) -> Result<()>;

    fn attend(&self, view: &View, queries: &Tensor) -> Result<Tensor>;

    fn copy_page(&mut self, from: u32, to: u32) -> Result<()>;
}

/// A tensor as its file has it.
pub(crate) enum Stored {
    /// On the CPU.
    Floats(Tensor),
    Blocks {
        format: GgmlDType,
        shape: Vec<usize>,
        bytes: Vec<u8>,
    },
}

pub(crate) struct Norm {
    pub(crate) weights: Tensor,
    /// A layer norm has one, and takes off each row's mean. An RMS norm does neither.
    pub(crate) bias: Option<Tensor>,
    pub(crate) epsilon: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Activation {
    Relu,
    #[serde(alias = "swish")]
    Silu,
    Gelu,
    #[serde(rename = "gelu_new", alias = "gelu_pytorch_tanh")]
    GeluTanh,
}

/// The second half of a layer.
pub(crate) struct FeedForward {
    pub(crate) activation: Activation,
    /// The activation is taken of this one.
    pub(crate) up: Arc<dyn Linear>,
    pub(crate) gate: Option<Arc<dyn Linear>>,
    pub(crate) down: Arc<dyn Linear>,
}

impl FeedForward {
    pub(crate) fn apply(&self, backend: &dyn Backend, rows: &Tensor) -> Result<Tensor> {
        let gates = self.gate.as_ref().map(|gate| gate.apply(rows)).transpose()?;
        self.down.apply(&backend.activate(self.activation, &self.up.apply(rows)?, gates.as_ref())?)
    }
}

/// The four matrices around attention.
pub(crate) struct Projections {
    pub(crate) query: Arc<dyn Linear>,
    pub(crate) key: Arc<dyn Linear>,
    pub(crate) value: Arc<dyn Linear>,
    pub(crate) merge: Arc<dyn Linear>,
}

/// The fastest backend that this processor can run, and its name.
pub(crate) fn for_cpu() -> (Arc<dyn Backend>, &'static str) {
    #[cfg(target_arch = "x86_64")]
    if let Some(kernels) = precedent_kernels::Kernels::detect() {
        return (Arc::new(native::Native(kernels)), "AVX2 kernels");
    }
    (on_device(Device::Cpu, DType::F32), "candle's kernels")
}

/// Matrices that are not quantised are kept and multiplied in `precision`.
pub(crate) fn on_device(device: Device, precision: DType) -> Arc<dyn Backend> {
    Arc::new(portable::Portable { device, precision })
}

#[cfg(test)]
mod tests;
