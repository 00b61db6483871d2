//! Builds a backend's layers from a checkpoint's tensors.

use std::sync::Arc;

use candle_core::Tensor;

use super::tensors::TensorIndex;
use crate::backend::{AttentionProjections, Backend, Linear, Norm, StoredTensor};
use crate::error::LoadError;

/// Loads layers by name. The layer `name` has the tensor `name.weight`, and perhaps `name.bias`.
pub(crate) struct WeightLoader {
    pub(crate) tensors: TensorIndex,
    pub(crate) backend: Arc<dyn Backend>,
}

impl WeightLoader {
    /// Returns the name under which the checkpoint stores a layer's `weight` or `bias`.
    ///
    /// A checkpoint with a task head puts a prefix on its names, and the first BERT checkpoints call a norm's tensors
    /// gamma and beta.
    fn tensor_name(&self, layer: &str, parameter: &str) -> String {
        let name = format!("{layer}.{parameter}");
        let legacy = name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
        let spellings = ["", "bert.", "model."].map(|prefix| [format!("{prefix}{name}"), format!("{prefix}{legacy}")]);
        spellings.into_iter().flatten().find(|spelling| self.tensors.contains(spelling)).unwrap_or(name)
    }

    pub(crate) fn has_layer(&self, layer: &str) -> bool {
        self.tensors.contains(&self.tensor_name(layer, "weight"))
    }

    /// Loads a layer's weights as 32-bit floats on the backend's device.
    pub(crate) fn weight_f32(&self, layer: &str) -> Result<Tensor, LoadError> {
        self.read_to_device(&self.tensor_name(layer, "weight"))
    }

    fn read_to_device(&self, name: &str) -> Result<Tensor, LoadError> {
        Ok(self.tensors.read_f32(name)?.to_device(self.backend.device())?)
    }

    fn bias(&self, layer: &str) -> Result<Option<Tensor>, LoadError> {
        let name = self.tensor_name(layer, "bias");
        self.tensors.contains(&name).then(|| self.read_to_device(&name)).transpose()
    }

    pub(crate) fn rms_norm(&self, layer: &str, epsilon: f32) -> Result<Norm, LoadError> {
        Ok(Norm { weights: self.weight_f32(layer)?, bias: None, epsilon })
    }

    /// Loads a layer norm. If the checkpoint has no bias for it, the bias is zero.
    pub(crate) fn layer_norm(&self, layer: &str, epsilon: f32) -> Result<Norm, LoadError> {
        let weights = self.weight_f32(layer)?;
        let bias = match self.bias(layer)? {
            Some(bias) => bias,
            None => weights.zeros_like()?,
        };
        Ok(Norm { weights, bias: Some(bias), epsilon })
    }

    pub(crate) fn linear(&self, layer: &str) -> Result<Arc<dyn Linear>, LoadError> {
        let weights = self.tensors.read(&self.tensor_name(layer, "weight"))?;
        Ok(self.backend.linear(weights, self.bias(layer)?)?)
    }

    /// Loads one of `count` linear layers that are stored as one fused matrix.
    pub(crate) fn fused_linear(&self, layer: &str, index: usize, count: usize) -> Result<Arc<dyn Linear>, LoadError> {
        let slice = |fused: Tensor| {
            let rows = fused.dim(0)? / count;
            fused.narrow(0, index * rows, rows)?.force_contiguous()
        };
        let weights = slice(self.tensors.read_f32(&self.tensor_name(layer, "weight"))?)?;
        let bias = self.bias(layer)?.map(slice).transpose()?;
        Ok(self.backend.linear(StoredTensor::Float(weights), bias)?)
    }

    /// Loads the output layer `lm_head`. A checkpoint without one has it tied to the token embedding.
    pub(crate) fn lm_head(&self, embed_tokens: &Arc<dyn Linear>) -> Result<Arc<dyn Linear>, LoadError> {
        if self.has_layer("lm_head") { self.linear("lm_head") } else { Ok(embed_tokens.clone()) }
    }

    /// Loads the query, key, value and output projections, which have these names under `prefix`.
    pub(crate) fn attention(
        &self,
        prefix: &str,
        [query, key, value, output]: [&str; 4],
    ) -> Result<AttentionProjections, LoadError> {
        let linear = |name: &str| self.linear(&format!("{prefix}.{name}"));
        Ok(AttentionProjections {
            q_proj: linear(query)?,
            k_proj: linear(key)?,
            v_proj: linear(value)?,
            o_proj: linear(output)?,
        })
    }
}
