//! The parts of attention that encoders and decoders have in common.

use candle_core::{DType, Device, Result, Tensor};

/// Added to the score of what must not be seen. It is finite, so that a row of padding gives numbers, not NaN.
pub(crate) const HIDDEN: f32 = -1e30;

/// Each query's weighted mean of `values`. The queries must be scaled already.
///
/// Scores are 32-bit whatever the inputs are. Some models' reach the thousands, where half precision cannot tell
/// the best key from the rest.
pub(crate) fn mix(queries: &Tensor, keys: &Tensor, values: &Tensor, mask: Option<&Tensor>) -> Result<Tensor> {
    let mut scores = queries.to_dtype(DType::F32)?.matmul(&keys.to_dtype(DType::F32)?.t()?)?;
    if let Some(mask) = mask {
        scores = scores.broadcast_add(mask)?;
    }
    candle_nn::ops::softmax_last_dim(&scores)?.to_dtype(values.dtype())?.matmul(values)
}

/// Rotary position embedding.
pub(crate) struct Rotary {
    frequencies: Tensor,
}

/// The angles of some consecutive positions.
pub(crate) struct Rotation {
    cos: Tensor,
    sin: Tensor,
}

impl Rotary {
    pub(crate) fn new(theta: f64, head_dim: usize, device: &Device) -> Result<Self> {
        let frequencies = (0..head_dim).step_by(2).map(|pair| theta.powf(-(pair as f64) / head_dim as f64) as f32);
        Ok(Self { frequencies: Tensor::from_iter(frequencies, device)?.unsqueeze(0)? })
    }

    pub(crate) fn at(&self, positions: std::ops::Range<usize>) -> Result<Rotation> {
        let positions = Tensor::from_iter(positions.map(|it| it as f32), self.frequencies.device())?;
        let angles = positions.unsqueeze(1)?.broadcast_mul(&self.frequencies)?;
        Ok(Rotation { cos: angles.cos()?, sin: angles.sin()? })
    }
}

impl Rotation {
    /// `heads` is (texts, heads, tokens, head_dim).
    pub(crate) fn apply(&self, heads: &Tensor) -> Result<Tensor> {
        candle_nn::rotary_emb::rope(&heads.to_dtype(DType::F32)?, &self.cos, &self.sin)
    }
}
