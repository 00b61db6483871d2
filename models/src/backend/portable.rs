//! The backend on candle's own operations: for a GPU, and for processors that our kernels do not cover.

use std::sync::Arc;

use candle_core::quantized::{QMatMul, ggml_file};
use candle_core::{DType, Device, Module, Result, Tensor};

use super::padded::Padded;
use super::{Activation, Backend, Heads, Linear, Memory, Norm, PAGE, Stored, View};

pub(super) struct Portable {
    pub(super) device: Device,
    pub(super) precision: DType,
}

struct Matrix {
    weights: QMatMul,
    bias: Option<Tensor>,
    /// Quantised weights round their input themselves, from 32 bits.
    input_type: DType,
    device: Device,
}

/// Each is (key heads, slots, head size).
struct Slots {
    keys: Tensor,
    values: Tensor,
}

impl Backend for Portable {
    fn device(&self) -> &Device {
        &self.device
    }

    fn linear(&self, weights: Stored, bias: Option<Tensor>) -> Result<Arc<dyn Linear>> {
        let device = self.device.clone();
        let (weights, input_type) = match weights {
            Stored::Floats(tensor) => {
                (QMatMul::Tensor(tensor.to_device(&device)?.to_dtype(self.precision)?), self.precision)
            }
            Stored::Blocks { format, shape, bytes } => {
                (QMatMul::from_qtensor(ggml_file::qtensor_from_ggml(format, &bytes, shape, &device)?)?, DType::F32)
            }
        };
        Ok(Arc::new(Matrix { weights, bias, input_type, device }))
    }

    fn normalize(&self, rows: &Tensor, norm: &Norm) -> Result<Tensor> {
        match &norm.bias {
            Some(bias) => candle_nn::ops::layer_norm(rows, &norm.weights, bias, norm.epsilon),
            None => candle_nn::ops::rms_norm(rows, &norm.weights, norm.epsilon),
        }
    }

    fn activate(&self, function: Activation, rows: &Tensor, gates: Option<&Tensor>) -> Result<Tensor> {
        let results = match function {
            Activation::Relu => rows.relu(),
            Activation::Silu => rows.silu(),
            Activation::Gelu => rows.gelu_erf(),
            Activation::GeluTanh => rows.gelu(),
        }?;
        gates.map_or_else(|| Ok(results.clone()), |gates| &results * gates)
    }

    fn attend(&self, view: &View, queries: &Tensor, keys: &Tensor, values: &Tensor) -> Result<Tensor> {
        let (keys, values) = (by_head(keys, view.heads, DType::F32)?, by_head(values, view.heads, self.precision)?);
        Padded::of(view, &self.device)?.attend(view, queries, &keys, &values)
    }

    fn memory(&self, heads: Heads, pages: usize, precision: DType) -> Result<Box<dyn Memory>> {
        let empty = || Tensor::zeros((heads.keys, pages * PAGE, heads.size), precision, &self.device);
        Ok(Box::new(Slots { keys: empty()?, values: empty()? }))
    }
}

/// From (rows, width) to (key heads, rows, head size).
fn by_head(rows: &Tensor, heads: Heads, precision: DType) -> Result<Tensor> {
    rows.to_dtype(precision)?.reshape(((), heads.keys, heads.size))?.transpose(0, 1)?.contiguous()
}

impl Linear for Matrix {
    fn apply(&self, rows: &Tensor) -> Result<Tensor> {
        let outputs = self.weights.forward(&rows.to_dtype(self.input_type)?)?.to_dtype(DType::F32)?;
        self.bias.as_ref().map_or_else(|| Ok(outputs.clone()), |bias| outputs.broadcast_add(bias))
    }

    fn look_up(&self, tokens: &[u32]) -> Result<Tensor> {
        self.weights.embedding(&Tensor::new(tokens, &self.device)?)?.to_dtype(DType::F32)
    }
}

impl Memory for Slots {
    fn write(&mut self, view: &View, keys: &Tensor, values: &Tensor) -> Result<()> {
        let slots = Padded::of(view, self.keys.device())?.slots(view)?;
        self.keys.scatter_set(slots, &by_head(keys, view.heads, self.keys.dtype())?, 1)?;
        self.values.scatter_set(slots, &by_head(values, view.heads, self.values.dtype())?, 1)
    }

    fn attend(&self, view: &View, queries: &Tensor) -> Result<Tensor> {
        Padded::of(view, self.keys.device())?.attend(view, queries, &self.keys, &self.values)
    }

    fn copy_page(&mut self, from: u32, to: u32) -> Result<()> {
        [&self.keys, &self.values].into_iter().try_for_each(|slots| {
            slots.slice_set(&slots.narrow(1, from as usize * PAGE, PAGE)?.force_contiguous()?, 1, to as usize * PAGE)
        })
    }
}
