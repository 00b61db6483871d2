//! Turns a checkpoint's tensors into a backend's layers.

use std::sync::Arc;

use candle_core::Tensor;

use super::Tensors;
use crate::backend::{Backend, Linear, Norm, Projections, Stored};
use crate::error::Cause;

pub(crate) struct Weights {
    pub(crate) tensors: Tensors,
    pub(crate) backend: Arc<dyn Backend>,
}

impl Weights {
    /// A checkpoint with a head has a prefix, and the first BERT checkpoints call a norm's tensors gamma and beta.
    fn find(&self, name: &str) -> String {
        let original = name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
        let names = ["", "bert.", "model."].map(|prefix| [format!("{prefix}{name}"), format!("{prefix}{original}")]);
        names.into_iter().flatten().find(|name| self.tensors.has(name)).unwrap_or_else(|| name.to_owned())
    }

    /// Whether it has the layer of this name.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.tensors.has(&self.find(&format!("{name}.weight")))
    }

    /// A layer's weights as 32-bit floats.
    pub(crate) fn table(&self, name: &str) -> Result<Tensor, Cause> {
        self.floats(&self.find(&format!("{name}.weight")))
    }

    fn floats(&self, name: &str) -> Result<Tensor, Cause> {
        Ok(self.tensors.floats(name)?.to_device(self.backend.device())?)
    }

    fn bias(&self, name: &str) -> Result<Option<Tensor>, Cause> {
        let name = self.find(&format!("{name}.bias"));
        self.tensors.has(&name).then(|| self.floats(&name)).transpose()
    }

    pub(crate) fn rms_norm(&self, name: &str, epsilon: f32) -> Result<Norm, Cause> {
        Ok(Norm { weights: self.table(name)?, bias: None, epsilon })
    }

    pub(crate) fn layer_norm(&self, name: &str, epsilon: f32) -> Result<Norm, Cause> {
        let weights = self.table(name)?;
        let bias = self.bias(name)?.map_or_else(|| weights.zeros_like(), Ok)?;
        Ok(Norm { weights, bias: Some(bias), epsilon })
    }

    pub(crate) fn linear(&self, name: &str) -> Result<Arc<dyn Linear>, Cause> {
        Ok(self.backend.linear(self.tensors.read(&self.find(&format!("{name}.weight")))?, self.bias(name)?)?)
    }

    /// One of several layers that are stored as one matrix.
    pub(crate) fn part_of_linear(&self, name: &str, index: usize, parts: usize) -> Result<Arc<dyn Linear>, Cause> {
        let part = |whole: Tensor| {
            let rows = whole.dim(0)? / parts;
            whole.narrow(0, index * rows, rows)?.force_contiguous()
        };
        let weights = part(self.tensors.floats(&self.find(&format!("{name}.weight")))?)?;
        Ok(self.backend.linear(Stored::Floats(weights), self.bias(name)?.map(part).transpose()?)?)
    }

    /// Takes the names of the query, key, value and output layers, after `prefix`.
    pub(crate) fn projections(&self, prefix: &str, names: [&str; 4]) -> Result<Projections, Cause> {
        let [query, key, value, merge] = names.map(|name| self.linear(&format!("{prefix}.{name}")));
        Ok(Projections { query: query?, key: key?, value: value?, merge: merge? })
    }
}
