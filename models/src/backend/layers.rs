//! The parts of a transformer layer that all architectures share, under the names that Llama gives them.

use std::sync::Arc;

use candle_core::{Result, Tensor};

use super::ops::{Activation, Backend, Linear};

/// The four linear layers of attention: for queries, keys, values and the output.
pub(crate) struct AttentionProjections {
    pub(crate) q_proj: Arc<dyn Linear>,
    pub(crate) k_proj: Arc<dyn Linear>,
    pub(crate) v_proj: Arc<dyn Linear>,
    pub(crate) o_proj: Arc<dyn Linear>,
}

/// The feed-forward half of a layer.
///
/// A gated one computes `down_proj(activation(gate_proj(x)) * up_proj(x))`, and a plain one computes
/// `down_proj(activation(up_proj(x)))`.
pub(crate) struct Mlp {
    pub(crate) activation: Activation,
    pub(crate) gate_proj: Option<Arc<dyn Linear>>,
    pub(crate) up_proj: Arc<dyn Linear>,
    pub(crate) down_proj: Arc<dyn Linear>,
}

impl Mlp {
    pub(crate) fn forward(&self, backend: &dyn Backend, hidden_states: &Tensor) -> Result<Tensor> {
        let up = self.up_proj.forward(hidden_states)?;
        let activated = match &self.gate_proj {
            Some(gate_proj) => backend.activate(self.activation, &gate_proj.forward(hidden_states)?, Some(&up))?,
            None => backend.activate(self.activation, &up, None)?,
        };
        self.down_proj.forward(&activated)
    }
}
