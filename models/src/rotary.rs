//! Rotary position embedding.

use candle_core::{Device, Result, Tensor};

use crate::backend::View;

pub(crate) struct Rotary {
    frequencies: Tensor,
}

/// The angles of each row of a batch.
pub(crate) struct Rotation {
    cos: Tensor,
    sin: Tensor,
}

/// Of each pair of a head's values, before any scaling.
pub(crate) fn frequencies(theta: f64, head_size: usize) -> Vec<f32> {
    (0..head_size).step_by(2).map(|pair| theta.powf(-(pair as f64) / head_size as f64) as f32).collect()
}

impl Rotary {
    pub(crate) fn new(frequencies: Vec<f32>, device: &Device) -> Result<Self> {
        Ok(Self { frequencies: Tensor::new(frequencies, device)?.unsqueeze(0)? })
    }

    pub(crate) fn at(&self, view: &View) -> Result<Rotation> {
        let positions = Tensor::from_iter(view.positions().map(|it| it as f32), self.frequencies.device())?;
        let angles = positions.unsqueeze(1)?.broadcast_mul(&self.frequencies)?;
        Ok(Rotation { cos: angles.cos()?, sin: angles.sin()? })
    }
}

impl Rotation {
    /// Each row has one head after another.
    pub(crate) fn apply(&self, rows: &Tensor) -> Result<Tensor> {
        let (count, pairs) = self.cos.dims2()?;
        candle_nn::rotary_emb::rope_thd(&rows.reshape((1, count, (), 2 * pairs))?, &self.cos, &self.sin)?
            .reshape((count, ()))
    }
}
