//! Chooses tokens greedily from the logits of a forward pass.

use candle_core::{D, Tensor};

use crate::error::Error;

/// The logits of one forward pass. Only each row's best token leaves the device, unless a constraint rules it out.
pub(super) struct Logits {
    rows: Tensor,
    best_per_row: Vec<ScoredToken>,
}

#[derive(Clone, Copy)]
struct ScoredToken {
    token: u32,
    logit: f32,
}

impl Logits {
    pub(super) fn new(rows: Tensor) -> candle_core::Result<Self> {
        let argmax = rows.argmax_keepdim(D::Minus1)?;
        let logits: Vec<f32> = rows.gather(&argmax, D::Minus1)?.flatten_all()?.to_vec1()?;
        let tokens: Vec<u32> = argmax.flatten_all()?.to_vec1()?;
        let best_per_row = tokens.into_iter().zip(logits).map(|(token, logit)| ScoredToken { token, logit }).collect();
        Ok(Self { rows, best_per_row })
    }

    /// Returns the allowed token with the highest logit in `row`.
    pub(super) fn best_allowed(&self, row: usize, is_allowed: impl Fn(u32) -> bool) -> Result<u32, Error> {
        let mut best = self.best_per_row[row];
        if !is_allowed(best.token) {
            best = ScoredToken { token: 0, logit: f32::NEG_INFINITY };
            for (token, logit) in (0..).zip(self.rows.get(row)?.to_vec1::<f32>()?) {
                if is_allowed(token) && logit > best.logit {
                    best = ScoredToken { token, logit };
                }
            }
        }
        if !best.logit.is_finite() {
            return Err(Error::non_finite_output());
        }
        Ok(best.token)
    }
}
