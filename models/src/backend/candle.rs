//! The backend that runs candle's own operations, for a GPU and for processors that our kernels do not cover.

use std::sync::Arc;

use candle_core::quantized::{QMatMul, ggml_file};
use candle_core::{DType, Device, Module, Result, Tensor};

use super::layout::{HeadLayout, PAGE_TOKENS};
use super::metadata::AttentionMetadata;
use super::ops::{Activation, Backend, KvCache, Linear, Norm, StoredTensor};

pub(super) struct CandleBackend {
    pub(super) device: Device,
    /// The type in which float matrices are kept and multiplied.
    pub(super) dtype: DType,
}

struct CandleLinear {
    weights: QMatMul,
    bias: Option<Tensor>,
    /// The type that the product needs its input in. Quantised weights round their input themselves, from 32 bits.
    input_dtype: DType,
    device: Device,
}

/// A KV cache in two tensors of the shape (key heads, slots, head dimension).
struct CandleKvCache {
    keys: Tensor,
    values: Tensor,
}

impl Backend for CandleBackend {
    fn name(&self) -> &'static str {
        "candle's kernels"
    }

    fn device(&self) -> &Device {
        &self.device
    }

    fn linear(&self, weights: StoredTensor, bias: Option<Tensor>) -> Result<Arc<dyn Linear>> {
        let device = self.device.clone();
        let linear = match weights {
            StoredTensor::Float(tensor) => {
                let weights = QMatMul::Tensor(tensor.to_device(&device)?.to_dtype(self.dtype)?);
                CandleLinear { weights, bias, input_dtype: self.dtype, device }
            }
            StoredTensor::Quantized { format, shape, bytes } => {
                let weights = QMatMul::from_qtensor(ggml_file::qtensor_from_ggml(format, &bytes, shape, &device)?)?;
                CandleLinear { weights, bias, input_dtype: DType::F32, device }
            }
        };
        Ok(Arc::new(linear))
    }

    fn normalize(&self, rows: &Tensor, norm: &Norm) -> Result<Tensor> {
        match &norm.bias {
            Some(bias) => candle_nn::ops::layer_norm(rows, &norm.weights, bias, norm.epsilon),
            None => candle_nn::ops::rms_norm(rows, &norm.weights, norm.epsilon),
        }
    }

    fn activate(&self, function: Activation, rows: &Tensor, factors: Option<&Tensor>) -> Result<Tensor> {
        let activated = match function {
            Activation::Relu => rows.relu()?,
            Activation::Silu => rows.silu()?,
            Activation::Gelu => rows.gelu_erf()?,
            Activation::GeluTanh => rows.gelu()?,
        };
        match factors {
            Some(factors) => activated * factors,
            None => Ok(activated),
        }
    }

    fn attend(&self, batch: &AttentionMetadata, queries: &Tensor, keys: &Tensor, values: &Tensor) -> Result<Tensor> {
        let keys = split_heads(keys, batch.layout.heads, DType::F32)?;
        let values = split_heads(values, batch.layout.heads, self.dtype)?;
        batch.padded(&self.device)?.attend(&batch.layout, queries, &keys, &values)
    }

    fn kv_cache(&self, heads: HeadLayout, page_count: usize, dtype: DType) -> Result<Box<dyn KvCache>> {
        let zeros = || Tensor::zeros((heads.kv_heads, page_count * PAGE_TOKENS, heads.head_dim), dtype, &self.device);
        Ok(Box::new(CandleKvCache { keys: zeros()?, values: zeros()? }))
    }
}

/// Reshapes keys or values from (rows, width) to (key heads, rows, head dimension), and converts them to `dtype`.
fn split_heads(rows: &Tensor, heads: HeadLayout, dtype: DType) -> Result<Tensor> {
    rows.to_dtype(dtype)?.reshape(((), heads.kv_heads, heads.head_dim))?.transpose(0, 1)?.contiguous()
}

impl Linear for CandleLinear {
    fn forward(&self, rows: &Tensor) -> Result<Tensor> {
        let outputs = self.weights.forward(&rows.to_dtype(self.input_dtype)?)?.to_dtype(DType::F32)?;
        match &self.bias {
            Some(bias) => outputs.broadcast_add(bias),
            None => Ok(outputs),
        }
    }

    fn embed(&self, tokens: &[u32]) -> Result<Tensor> {
        self.weights.embedding(&Tensor::new(tokens, &self.device)?)?.to_dtype(DType::F32)
    }
}

impl KvCache for CandleKvCache {
    fn write(&mut self, batch: &AttentionMetadata, keys: &Tensor, values: &Tensor) -> Result<()> {
        let heads = batch.layout.heads;
        let slots = batch.padded(self.keys.device())?.slot_mapping(&batch.layout)?;
        self.keys.scatter_set(slots, &split_heads(keys, heads, self.keys.dtype())?, 1)?;
        self.values.scatter_set(slots, &split_heads(values, heads, self.values.dtype())?, 1)
    }

    fn attend(&self, batch: &AttentionMetadata, queries: &Tensor) -> Result<Tensor> {
        batch.padded(self.keys.device())?.attend(&batch.layout, queries, &self.keys, &self.values)
    }

    fn copy_page(&mut self, from: u32, to: u32) -> Result<()> {
        for cache in [&self.keys, &self.values] {
            let page = cache.narrow(1, from as usize * PAGE_TOKENS, PAGE_TOKENS)?.force_contiguous()?;
            cache.slice_set(&page, 1, to as usize * PAGE_TOKENS)?;
        }
        Ok(())
    }
}
