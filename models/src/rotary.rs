//! Rotary position embedding (RoPE).

use candle_core::{Device, Result, Tensor};

use crate::backend::AttentionMetadata;

/// The rotary embedding of one model, or of one kind of its layers.
pub(crate) struct RotaryEmbedding {
    frequencies: Tensor,
}

/// The cosines and sines by which each row of one batch is rotated.
pub(crate) struct BatchRotation {
    cos: Tensor,
    sin: Tensor,
}

/// Returns the frequency of each pair of a head's dimensions, before any scaling.
pub(crate) fn base_frequencies(theta: f64, head_dim: usize) -> Vec<f32> {
    (0..head_dim).step_by(2).map(|dimension| theta.powf(-(dimension as f64) / head_dim as f64) as f32).collect()
}

impl RotaryEmbedding {
    pub(crate) fn new(frequencies: Vec<f32>, device: &Device) -> Result<Self> {
        Ok(Self { frequencies: Tensor::new(frequencies, device)?.unsqueeze(0)? })
    }

    /// Computes the rotation for the positions of a batch's rows.
    pub(crate) fn for_batch(&self, batch: &AttentionMetadata) -> Result<BatchRotation> {
        let positions = batch.positions().map(|position| position as f32);
        let positions = Tensor::from_iter(positions, self.frequencies.device())?;
        let angles = positions.unsqueeze(1)?.broadcast_mul(&self.frequencies)?;
        Ok(BatchRotation { cos: angles.cos()?, sin: angles.sin()? })
    }
}

impl BatchRotation {
    /// Rotates queries or keys. The result has a row for each token, with one head after another.
    pub(crate) fn apply(&self, rows: &Tensor) -> Result<Tensor> {
        let (row_count, pairs) = self.cos.dims2()?;
        let by_head = rows.reshape((1, row_count, (), 2 * pairs))?;
        candle_nn::rotary_emb::rope_thd(&by_head, &self.cos, &self.sin)?.reshape((row_count, ()))
    }
}
