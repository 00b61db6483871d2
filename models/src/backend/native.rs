//! The backend on `precedent-kernels`. Tensors lend it their memory, so nothing is copied.

use std::sync::Arc;

use candle_core::quantized::GgmlDType;
use candle_core::{D, DType, Device, Result, Storage, Tensor, WithDType};
use half::{bf16, f16};
use precedent_kernels::{self as kernels, Blocks, Element, Kernels, Matrix, Pages};

use super::{Activation, Backend, Heads, Linear, Memory, Norm, PAGE, Stored, View};

const _: () = assert!(PAGE == kernels::PAGE);

pub(super) struct Native(pub(super) Kernels);

struct Packed {
    matrix: Box<dyn Matrix>,
    inputs: usize,
    bias: Option<Vec<f32>>,
}

fn lend<T: WithDType, R>(tensor: &Tensor, work: impl FnOnce(&[T]) -> Result<R>) -> Result<R> {
    let tensor = tensor.contiguous()?;
    let (storage, layout) = tensor.storage_and_layout();
    let Storage::Cpu(storage) = &*storage else { candle_core::bail!("a tensor is not on the CPU") };
    work(&storage.as_slice()?[layout.start_offset()..][..tensor.elem_count()])
}

fn lend_any<R>(tensor: Option<&Tensor>, work: impl FnOnce(Option<&[f32]>) -> Result<R>) -> Result<R> {
    match tensor {
        Some(tensor) => lend(tensor, |values| work(Some(values))),
        None => work(None),
    }
}

fn shaped_like(tensor: &Tensor, values: Vec<f32>) -> Result<Tensor> {
    Tensor::from_vec(values, tensor.shape(), &Device::Cpu)
}

impl Backend for Native {
    fn device(&self) -> &Device {
        &Device::Cpu
    }

    fn linear(&self, weights: Stored, bias: Option<Tensor>) -> Result<Arc<dyn Linear>> {
        let (matrix, inputs) = match &weights {
            Stored::Floats(tensor) => {
                let inputs = tensor.dims2()?.1;
                // Halves are widened as they are read, which loses nothing.
                let matrix = match tensor.dtype() {
                    DType::F16 => lend::<f16, _>(tensor, |it| Ok(self.0.dense(it, inputs))),
                    DType::BF16 => lend::<bf16, _>(tensor, |it| Ok(self.0.dense(it, inputs))),
                    _ => lend::<f32, _>(&tensor.to_dtype(DType::F32)?, |it| Ok(self.0.dense(it, inputs))),
                };
                (matrix?, inputs)
            }
            Stored::Blocks { format, shape, bytes } => {
                let (format, inputs) = match (format, shape.as_slice()) {
                    (GgmlDType::Q4K, &[_, inputs]) => (Blocks::Q4K, inputs),
                    (GgmlDType::Q6K, &[_, inputs]) => (Blocks::Q6K, inputs),
                    (GgmlDType::Q8_0, &[_, inputs]) => (Blocks::Q8, inputs),
                    _ => return super::on_device(Device::Cpu, DType::F32).linear(weights, bias),
                };
                (self.0.quantized(format, bytes, inputs), inputs)
            }
        };
        Ok(Arc::new(Packed { matrix, inputs, bias: bias.map(|it| it.to_vec1()).transpose()? }))
    }

    fn normalize(&self, rows: &Tensor, norm: &Norm) -> Result<Tensor> {
        if rows.dim(D::Minus1)? != norm.weights.elem_count() {
            candle_core::bail!("a norm of shape {:?} does not fit rows of {:?}", norm.weights.shape(), rows.shape());
        }
        let results = lend(rows, |rows| {
            lend(&norm.weights, |weights| {
                lend_any(norm.bias.as_ref(), |bias| Ok(self.0.normalize(rows, weights, bias, norm.epsilon)))
            })
        });
        shaped_like(rows, results?)
    }

    fn activate(&self, function: Activation, rows: &Tensor, gates: Option<&Tensor>) -> Result<Tensor> {
        let function = match function {
            Activation::Relu => kernels::Activation::Relu,
            Activation::Silu => kernels::Activation::Silu,
            Activation::Gelu => kernels::Activation::Gelu,
            Activation::GeluTanh => kernels::Activation::GeluTanh,
        };
        shaped_like(rows, lend(rows, |rows| lend_any(gates, |gates| Ok(self.0.activate(function, rows, gates))))?)
    }

    fn attend(&self, view: &View, queries: &Tensor, keys: &Tensor, values: &Tensor) -> Result<Tensor> {
        let lengths: Vec<_> = view.spans.iter().map(|span| span.length).collect();
        let attend = |rows: [&[f32]; 3]| Ok(self.0.attend(view.heads.into(), &lengths, sight(view), rows));
        shaped_like(queries, lend(queries, |q| lend(keys, |k| lend(values, |v| attend([q, k, v]))))?)
    }

    fn memory(&self, heads: Heads, pages: usize, precision: DType) -> Result<Box<dyn Memory>> {
        let refused = || candle_core::Error::msg("the system has no room for the keys and values");
        Ok(match precision {
            DType::F16 => Box::new(self.0.pages::<f16>(heads.into(), pages).ok_or_else(refused)?),
            _ => Box::new(self.0.pages::<f32>(heads.into(), pages).ok_or_else(refused)?),
        })
    }
}

impl Linear for Packed {
    fn apply(&self, rows: &Tensor) -> Result<Tensor> {
        let (count, width) = rows.dims2()?;
        if width != self.inputs {
            candle_core::bail!("a matrix with {} inputs does not fit rows of {width}", self.inputs);
        }
        let outputs = lend(rows, |rows| Ok(self.matrix.apply(rows, self.bias.as_deref())))?;
        Tensor::from_vec(outputs, (count, ()), &Device::Cpu)
    }

    fn look_up(&self, tokens: &[u32]) -> Result<Tensor> {
        let rows = tokens.iter().flat_map(|token| self.matrix.row(*token as usize));
        Tensor::from_vec(rows.collect(), (tokens.len(), self.inputs), &Device::Cpu)
    }
}

impl<T: Element> Memory for Pages<T> {
    fn write(&mut self, view: &View, keys: &Tensor, values: &Tensor) -> Result<()> {
        lend(keys, |keys| {
            lend(values, |values| {
                Pages::write(self, &spans(view), keys, values);
                Ok(())
            })
        })
    }

    fn attend(&self, view: &View, queries: &Tensor) -> Result<Tensor> {
        shaped_like(queries, lend(queries, |queries| Ok(Pages::attend(self, &spans(view), sight(view), queries)))?)
    }

    fn copy_page(&mut self, from: u32, to: u32) -> Result<()> {
        self.copy(from, to);
        Ok(())
    }
}

impl From<Heads> for kernels::Heads {
    fn from(Heads { queries, keys, size }: Heads) -> Self {
        Self { queries, keys, size }
    }
}

fn spans(view: &View) -> Vec<kernels::Span<'_>> {
    view.spans.iter().map(|it| kernels::Span { pages: &it.pages, length: it.length, rows: it.rows.clone() }).collect()
}

fn sight(View { sight, .. }: &View) -> kernels::Sight<'_> {
    let bias = sight.bias.as_ref().map(|bias| kernels::Bias { table: &bias.table, reach: bias.reach });
    kernels::Sight { scale: sight.scale, behind: sight.behind, ahead: sight.ahead, bias }
}
