//! The backend that runs `precedent-kernels`. The kernels borrow the tensors' memory, so nothing is copied.

use std::sync::Arc;

use candle_core::quantized::GgmlDType;
use candle_core::{D, DType, Device, Result, Storage, Tensor, WithDType};
use half::{bf16, f16};
use precedent_kernels::{self as kernels, BlockFormat, Element, Kernels, Matrix, PagedKvCache};

use super::candle::CandleBackend;
use super::layout::{HeadLayout, PAGE_TOKENS, SequenceSpan};
use super::metadata::AttentionMetadata;
use super::ops::{Activation, Backend, KvCache, Linear, Norm, StoredTensor};

const _: () = assert!(PAGE_TOKENS == kernels::PAGE_TOKENS);

pub(super) struct NativeBackend {
    pub(super) kernels: Kernels,
    /// Whether float matrices are multiplied in 16-bit integers.
    pub(super) uses_int16: bool,
}

struct NativeLinear {
    matrix: Box<dyn Matrix>,
    in_features: usize,
    bias: Option<Vec<f32>>,
}

/// Calls `work` with the elements of a tensor on the CPU.
fn with_slice<T: WithDType, R>(tensor: &Tensor, work: impl FnOnce(&[T]) -> Result<R>) -> Result<R> {
    let tensor = tensor.contiguous()?;
    let (storage, layout) = tensor.storage_and_layout();
    let Storage::Cpu(storage) = &*storage else { candle_core::bail!("a tensor is not on the CPU") };
    work(&storage.as_slice()?[layout.start_offset()..][..tensor.elem_count()])
}

fn with_optional_slice<R>(tensor: Option<&Tensor>, work: impl FnOnce(Option<&[f32]>) -> Result<R>) -> Result<R> {
    match tensor {
        Some(tensor) => with_slice(tensor, |values| work(Some(values))),
        None => work(None),
    }
}

fn shaped_like(tensor: &Tensor, values: Vec<f32>) -> Result<Tensor> {
    Tensor::from_vec(values, tensor.shape(), &Device::Cpu)
}

impl NativeBackend {
    /// Packs float weights. Half-precision ones stay so, and are widened as they are read, which loses nothing.
    fn pack_floats(&self, tensor: &Tensor, in_features: usize) -> Result<Box<dyn Matrix>> {
        if self.uses_int16 {
            let floats = tensor.to_dtype(DType::F32)?;
            return with_slice(&floats, |weights| Ok(self.kernels.dense_int16(weights, in_features)));
        }
        match tensor.dtype() {
            DType::F16 => self.pack_as::<f16>(tensor, in_features),
            DType::BF16 => self.pack_as::<bf16>(tensor, in_features),
            _ => self.pack_as::<f32>(&tensor.to_dtype(DType::F32)?, in_features),
        }
    }

    fn pack_as<T: WithDType + Element>(&self, tensor: &Tensor, in_features: usize) -> Result<Box<dyn Matrix>> {
        with_slice(tensor, |weights: &[T]| Ok(self.kernels.dense(weights, in_features)))
    }
}

impl Backend for NativeBackend {
    fn name(&self) -> &'static str {
        "AVX2 kernels"
    }

    fn device(&self) -> &Device {
        &Device::Cpu
    }

    fn linear(&self, weights: StoredTensor, bias: Option<Tensor>) -> Result<Arc<dyn Linear>> {
        let (matrix, in_features) = match &weights {
            StoredTensor::Float(tensor) => {
                let (_, in_features) = tensor.dims2()?;
                (self.pack_floats(tensor, in_features)?, in_features)
            }
            StoredTensor::Quantized { format, shape, bytes } => match (kernel_format(*format), shape.as_slice()) {
                (Some(format), &[_, in_features]) => (self.kernels.quantized(format, bytes, in_features), in_features),
                _ => return CandleBackend { device: Device::Cpu, dtype: DType::F32 }.linear(weights, bias),
            },
        };
        let bias = bias.map(|bias| bias.to_vec1()).transpose()?;
        Ok(Arc::new(NativeLinear { matrix, in_features, bias }))
    }

    /// candle would add on threads of its own, which then spin, and take the cores from the kernels.
    fn add(&self, left: &Tensor, right: &Tensor) -> Result<Tensor> {
        if left.shape() != right.shape() {
            candle_core::bail!("tensors of the shapes {:?} and {:?} cannot be added", left.shape(), right.shape());
        }
        let sums = with_slice(left, |left: &[f32]| {
            with_slice(right, |right: &[f32]| Ok(left.iter().zip(right).map(|(left, right)| left + right).collect()))
        })?;
        shaped_like(left, sums)
    }

    fn normalize(&self, rows: &Tensor, norm: &Norm) -> Result<Tensor> {
        if rows.dim(D::Minus1)? != norm.weights.elem_count() {
            candle_core::bail!("a norm of shape {:?} does not fit rows of {:?}", norm.weights.shape(), rows.shape());
        }
        let normalized = with_slice(rows, |rows| {
            with_slice(&norm.weights, |weights| {
                with_optional_slice(norm.bias.as_ref(), |bias| {
                    Ok(self.kernels.normalize(rows, weights, bias, norm.epsilon))
                })
            })
        })?;
        shaped_like(rows, normalized)
    }

    fn activate(&self, function: Activation, rows: &Tensor, factors: Option<&Tensor>) -> Result<Tensor> {
        let function = match function {
            Activation::Relu => kernels::Activation::Relu,
            Activation::Silu => kernels::Activation::Silu,
            Activation::Gelu => kernels::Activation::Gelu,
            Activation::GeluTanh => kernels::Activation::GeluTanh,
        };
        let activated = with_slice(rows, |rows| {
            with_optional_slice(factors, |factors| Ok(self.kernels.activate(function, rows, factors)))
        })?;
        shaped_like(rows, activated)
    }

    fn attend(&self, batch: &AttentionMetadata, queries: &Tensor, keys: &Tensor, values: &Tensor) -> Result<Tensor> {
        let heads = batch.layout.heads.into();
        let lengths: Vec<_> = batch.layout.spans.iter().map(|span| span.kv_len).collect();
        let outputs = with_slice(queries, |queries| {
            with_slice(keys, |keys| {
                with_slice(values, |values| {
                    Ok(self.kernels.attend(heads, &lengths, kernel_params(batch), [queries, keys, values]))
                })
            })
        })?;
        shaped_like(queries, outputs)
    }

    fn kv_cache(&self, heads: HeadLayout, page_count: usize, dtype: DType) -> Result<Box<dyn KvCache>> {
        let out_of_memory = || candle_core::Error::msg("the system has no room for the keys and values");
        Ok(match dtype {
            DType::F16 => Box::new(self.kernels.kv_cache::<f16>(heads.into(), page_count).ok_or_else(out_of_memory)?),
            _ => Box::new(self.kernels.kv_cache::<f32>(heads.into(), page_count).ok_or_else(out_of_memory)?),
        })
    }
}

impl Linear for NativeLinear {
    fn forward(&self, rows: &Tensor) -> Result<Tensor> {
        let (row_count, width) = rows.dims2()?;
        if width != self.in_features {
            candle_core::bail!("a matrix with {} inputs does not fit rows of {width}", self.in_features);
        }
        let outputs = with_slice(rows, |rows| Ok(self.matrix.apply(rows, self.bias.as_deref())))?;
        Tensor::from_vec(outputs, (row_count, ()), &Device::Cpu)
    }

    fn embed(&self, tokens: &[u32]) -> Result<Tensor> {
        let rows = tokens.iter().flat_map(|token| self.matrix.row(*token as usize));
        Tensor::from_vec(rows.collect(), (tokens.len(), self.in_features), &Device::Cpu)
    }
}

impl<T: Element> KvCache for PagedKvCache<T> {
    fn write(&mut self, batch: &AttentionMetadata, keys: &Tensor, values: &Tensor) -> Result<()> {
        with_slice(keys, |keys| {
            with_slice(values, |values| {
                PagedKvCache::write(self, &kernel_spans(batch), keys, values);
                Ok(())
            })
        })
    }

    fn attend(&self, batch: &AttentionMetadata, queries: &Tensor) -> Result<Tensor> {
        let spans = kernel_spans(batch);
        let outputs =
            with_slice(queries, |queries| Ok(PagedKvCache::attend(self, &spans, kernel_params(batch), queries)))?;
        shaped_like(queries, outputs)
    }

    fn copy_page(&mut self, from: u32, to: u32) -> Result<()> {
        PagedKvCache::copy_page(self, from, to);
        Ok(())
    }
}

impl From<HeadLayout> for kernels::HeadLayout {
    fn from(heads: HeadLayout) -> Self {
        Self { queries: heads.query_heads, keys: heads.kv_heads, size: heads.head_dim }
    }
}

impl<'a> From<&'a SequenceSpan> for kernels::SequenceSpan<'a> {
    fn from(span: &'a SequenceSpan) -> Self {
        Self { pages: &span.page_table, length: span.kv_len, rows: span.rows.clone() }
    }
}

/// Returns `None` for a format that the kernels lack, which candle then multiplies.
fn kernel_format(format: GgmlDType) -> Option<BlockFormat> {
    match format {
        GgmlDType::Q4K => Some(BlockFormat::Q4K),
        GgmlDType::Q6K => Some(BlockFormat::Q6K),
        GgmlDType::Q8_0 => Some(BlockFormat::Q8),
        _ => None,
    }
}

fn kernel_spans(batch: &AttentionMetadata) -> Vec<kernels::SequenceSpan<'_>> {
    batch.layout.spans.iter().map(Into::into).collect()
}

fn kernel_params(batch: &AttentionMetadata) -> kernels::AttentionParams<'_> {
    let params = &batch.layout.params;
    let bias = params.bias.as_ref().map(|bias| kernels::PositionBias { table: &bias.table, reach: bias.max_distance });
    kernels::AttentionParams { scale: params.scale, behind: params.window_left, ahead: params.window_right, bias }
}
