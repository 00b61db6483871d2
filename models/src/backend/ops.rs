//! The traits that a backend implements, and the types of their arguments.

use std::sync::Arc;

use candle_core::quantized::GgmlDType;
use candle_core::{DType, Device, Result, Tensor};

use super::layout::HeadLayout;
use super::metadata::AttentionMetadata;

/// An implementation of a transformer's arithmetic on one device.
pub(crate) trait Backend: Send + Sync {
    /// Returns the words by which `precedent doctor` names the backend.
    fn name(&self) -> &'static str;

    fn device(&self) -> &Device;

    /// Builds a linear layer. `bias` must be on the backend's device.
    fn linear(&self, weights: StoredTensor, bias: Option<Tensor>) -> Result<Arc<dyn Linear>>;

    /// Adds two tensors of one shape, as a residual connection does.
    fn add(&self, left: &Tensor, right: &Tensor) -> Result<Tensor> {
        left + right
    }

    fn normalize(&self, rows: &Tensor, norm: &Norm) -> Result<Tensor>;

    /// Applies `function` to each value, and multiplies the results by `factors` if there are any.
    fn activate(&self, function: Activation, rows: &Tensor, factors: Option<&Tensor>) -> Result<Tensor>;

    /// Computes self-attention within each sequence of a batch that [`AttentionMetadata::uncached`] describes.
    fn attend(&self, batch: &AttentionMetadata, queries: &Tensor, keys: &Tensor, values: &Tensor) -> Result<Tensor>;

    /// Allocates one layer's KV cache.
    fn kv_cache(&self, heads: HeadLayout, page_count: usize, dtype: DType) -> Result<Box<dyn KvCache>>;
}

/// A linear layer. An embedding table is one too, so that a model with tied weights holds them once.
pub(crate) trait Linear: Send + Sync {
    fn forward(&self, rows: &Tensor) -> Result<Tensor>;

    /// Uses the weights as an embedding table, and returns the row of each token.
    fn embed(&self, tokens: &[u32]) -> Result<Tensor>;
}

/// One layer's keys and values, in pages.
pub(crate) trait KvCache: Send {
    /// Stores each sequence's rows of `keys` and `values` as its last tokens.
    fn write(&mut self, batch: &AttentionMetadata, keys: &Tensor, values: &Tensor) -> Result<()>;

    /// Computes the attention of each sequence's queries to its cached keys and values.
    fn attend(&self, batch: &AttentionMetadata, queries: &Tensor) -> Result<Tensor>;

    fn copy_page(&mut self, from: u32, to: u32) -> Result<()>;
}

/// A tensor in the form in which its file stores it.
pub(crate) enum StoredTensor {
    /// A tensor of any float type, on the CPU.
    Float(Tensor),
    /// The blocks of one of GGUF's quantised formats.
    Quantized { format: GgmlDType, shape: Vec<usize>, bytes: Vec<u8> },
}

/// The parameters of a layer norm or an RMS norm.
pub(crate) struct Norm {
    pub(crate) weights: Tensor,
    /// The bias of a layer norm, which also subtracts each row's mean. An RMS norm has no bias.
    pub(crate) bias: Option<Tensor>,
    pub(crate) epsilon: f32,
}

/// An activation function, which deserialises from its name in `config.json`.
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
