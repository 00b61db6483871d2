//! An encoder's tensors, under whichever names its checkpoint has.

use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Result, Tensor};
use candle_nn::{LayerNorm, Linear};

use crate::device::Placement;
use crate::error::Cause;
use crate::hub::Folder;

pub(super) struct Weights {
    tensors: MmapedSafetensors,
    pub(super) placement: Placement,
}

impl Weights {
    pub(super) fn open(folder: &Folder, placement: Placement) -> std::result::Result<Self, Cause> {
        Ok(Self { tensors: folder.weights()?, placement })
    }

    pub(super) fn floats(&self, name: &str) -> Result<Tensor> {
        self.required(name, DType::F32)
    }

    pub(super) fn norm(&self, name: &str, epsilon: f64) -> Result<LayerNorm> {
        let weight = self.floats(&format!("{name}.weight"))?;
        // candle's fused kernel needs a bias.
        let bias = self.optional(&format!("{name}.bias"), DType::F32)?.map_or_else(|| weight.zeros_like(), Ok)?;
        Ok(LayerNorm::new(weight, bias, epsilon))
    }

    pub(super) fn linear(&self, name: &str) -> Result<Linear> {
        self.part_of_linear(name, 0, 1)
    }

    /// One of several layers that are stored as one matrix.
    pub(super) fn part_of_linear(&self, name: &str, index: usize, parts: usize) -> Result<Linear> {
        let part = |whole: Tensor| {
            let rows = whole.dim(0)? / parts;
            whole.narrow(0, index * rows, rows)?.force_contiguous()
        };
        let weight = part(self.required(&format!("{name}.weight"), self.placement.precision)?)?;
        let bias = self.optional(&format!("{name}.bias"), self.placement.precision)?;
        Ok(Linear::new(weight, bias.map(part).transpose()?))
    }

    fn required(&self, name: &str, kind: DType) -> Result<Tensor> {
        self.optional(name, kind)?.ok_or_else(|| candle_core::Error::CannotFindTensor { path: name.to_owned() })
    }

    /// A checkpoint with a head has a prefix, and the first BERT checkpoints call a norm's tensors gamma and beta.
    fn optional(&self, name: &str, kind: DType) -> Result<Option<Tensor>> {
        let original = name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
        let names = ["", "bert.", "model."].map(|prefix| [format!("{prefix}{name}"), format!("{prefix}{original}")]);
        let found = names.as_flattened().iter().find(|name| self.tensors.get(name).is_ok());
        found.map(|name| self.tensors.load(name, &self.placement.device)?.to_dtype(kind)).transpose()
    }
}
