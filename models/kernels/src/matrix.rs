//! The interface that float and quantised weight matrices share.

/// The weights of a linear layer, packed for fast multiplication. The matrix has one row for each output feature.
pub trait Matrix: Send + Sync {
    /// Multiplies each row of `inputs` by the transposed weights, and adds `bias`. Both `inputs` and the result are
    /// row-major.
    fn apply(&self, inputs: &[f32], bias: Option<&[f32]>) -> Vec<f32>;

    /// Returns the weights of one output feature as floats. In an embedding table, they are a token's vector.
    fn row(&self, index: usize) -> Vec<f32>;
}
