//! BERTScore, which compares two texts by matching each token of one with the most similar token of the other.

use candle_core::{Device, Result, Tensor};
use tokenizers::Encoding;

/// A text's tokens, and what the encoder made of them.
pub(super) struct EmbeddedText {
    pub(super) encoding: Encoding,
    /// One vector of unit length for the text, or one for each token, one after another.
    pub(super) embedding: Vec<f32>,
}

impl EmbeddedText {
    fn token_vectors(&self) -> Result<Tensor> {
        Tensor::from_slice(&self.embedding, (self.encoding.len(), ()), &Device::Cpu)
    }

    /// Averages a score for each token, leaving out the special tokens.
    fn mean_over_tokens(&self, scores: Vec<f32>) -> f32 {
        let with_mask = scores.into_iter().zip(self.encoding.get_special_tokens_mask());
        let scores: Vec<_> = with_mask.filter(|(_, is_special)| **is_special == 0).map(|(score, _)| score).collect();
        scores.iter().sum::<f32>() / scores.len().max(1) as f32
    }
}

/// Returns the F1 of two texts that have a vector for each token. A special token can be another token's best match,
/// but is not scored itself.
pub(super) fn bert_score(reference: &EmbeddedText, candidate: &EmbeddedText) -> Result<f32> {
    let cosines = candidate.token_vectors()?.matmul(&reference.token_vectors()?.t()?)?;
    let precision = candidate.mean_over_tokens(cosines.max(1)?.to_vec1()?);
    let recall = reference.mean_over_tokens(cosines.max(0)?.to_vec1()?);
    Ok(if precision + recall > 0.0 { 2.0 * precision * recall / (precision + recall) } else { 0.0 })
}
