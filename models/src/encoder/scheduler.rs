//! Fills each forward pass of an encoder with texts, up to a budget of tokens.
//!
//! The texts are taken from all requests in round-robin order, so a review never waits for a whole import.

use std::collections::VecDeque;
use std::time::Instant;

use super::network::{EncoderNetwork, l2_normalize};
use crate::device::verify_matmul;
use crate::error::Error;
use crate::metrics::ModelMetrics;
use crate::worker::{RequestHandle, Scheduler, run_isolating_failures};

pub(super) struct EncoderScheduler {
    network: EncoderNetwork,
    /// The most tokens in one pass, unless a single text has more.
    token_budget: usize,
    metrics: ModelMetrics,
    requests: VecDeque<EncoderRequest>,
}

pub(super) struct EncoderInput {
    /// The tokens of each text. There must be at least one text, and none may be empty.
    pub(super) texts: Vec<Vec<u32>>,
    pub(super) granularity: Granularity,
}

/// The number of vectors that a text gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Granularity {
    /// The text gets one pooled vector.
    PerText,
    /// The text gets a vector for each token, one after another.
    PerToken,
}

struct EncoderRequest {
    input: EncoderInput,
    handle: RequestHandle<Vec<Vec<f32>>>,
    /// The embeddings of the texts that are done.
    embeddings: Vec<Vec<f32>>,
}

/// One text of a forward pass.
struct TextIndex {
    /// The index of the text's request in `requests`.
    request: usize,
    /// The index of the text in its request.
    text: usize,
}

impl Scheduler for EncoderScheduler {
    type Input = EncoderInput;
    type Output = Vec<Vec<f32>>;

    fn add(&mut self, input: EncoderInput, handle: RequestHandle<Self::Output>) {
        self.requests.push_back(EncoderRequest { input, handle, embeddings: Vec::new() });
    }

    fn step(&mut self) -> bool {
        self.requests.retain(|request| request.handle.is_active());
        let batch = self.plan_batch();
        for (index, error) in run_isolating_failures(&batch, |batch| self.forward(batch)) {
            self.requests[index.request].handle.finish(Err(error));
        }
        // The requests that had a text in this pass go to the back of the queue.
        let served_requests = batch.iter().map(|index| index.request + 1).max().unwrap_or(0);
        self.requests.rotate_left(served_requests);
        self.requests.retain(|request| request.handle.is_active());
        !self.requests.is_empty()
    }

    fn test_device(&self) -> candle_core::Result<()> {
        verify_matmul(&*self.network.backend)
    }

    fn clear(&mut self) {
        self.requests.clear();
    }
}

impl EncoderScheduler {
    pub(super) fn new(network: EncoderNetwork, token_budget: usize, metrics: ModelMetrics) -> Self {
        Self { network, token_budget, metrics, requests: VecDeque::new() }
    }

    /// Takes the next text of each request, round after round, until the budget is spent or no text is left.
    fn plan_batch(&self) -> Vec<TextIndex> {
        let mut batch = Vec::new();
        let mut tokens = 0;
        for round in 0.. {
            let len_before_round = batch.len();
            for (request_index, request) in self.requests.iter().enumerate() {
                let text_index = request.embeddings.len() + round;
                let Some(text) = request.input.texts.get(text_index) else { continue };
                tokens += text.len();
                if tokens > self.token_budget && !batch.is_empty() {
                    return batch;
                }
                batch.push(TextIndex { request: request_index, text: text_index });
            }
            if batch.len() == len_before_round {
                break;
            }
        }
        batch
    }

    fn text(&self, index: &TextIndex) -> &[u32] {
        &self.requests[index.request].input.texts[index.text]
    }

    /// Makes one forward pass, and hands each embedding to its request.
    fn forward(&mut self, batch: &[TextIndex]) -> Result<(), Error> {
        let started = Instant::now();
        for index in batch {
            self.requests[index.request].handle.mark_running();
        }
        let embeddings = self.embed(batch)?;
        self.metrics.batch_size.observe(batch.len() as f64);

        let pass_time = started.elapsed();
        let batch_tokens = batch.iter().map(|index| self.text(index).len()).sum();
        for (index, embedding) in batch.iter().zip(embeddings) {
            let EncoderRequest { input, handle, embeddings } = &mut self.requests[index.request];
            handle.add_compute_time(pass_time, input.texts[index.text].len(), batch_tokens);
            embeddings.push(embedding);
            // After one text has failed, the request's later texts may still be tried alone. An embedding is then
            // missing, so the request does not finish here.
            if embeddings.len() == input.texts.len() {
                handle.finish(Ok(std::mem::take(embeddings)));
            }
        }
        Ok(())
    }

    fn embed(&self, batch: &[TextIndex]) -> Result<Vec<Vec<f32>>, Error> {
        let texts: Vec<_> = batch.iter().map(|index| self.text(index)).collect();
        let hidden_states = self.network.forward(&texts)?;
        let mut embeddings = self.network.pool(&hidden_states)?;
        for (position, index) in batch.iter().enumerate() {
            if self.requests[index.request].input.granularity == Granularity::PerToken {
                embeddings[position] = l2_normalize(&hidden_states[position])?.flatten_all()?.to_vec1()?;
            }
        }
        if embeddings.iter().any(|embedding| !embedding[0].is_finite()) {
            return Err(Error::non_finite_output());
        }
        Ok(embeddings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::{expected_outputs, isolated_metrics, reference_checkpoint, run_until_idle};

    #[test]
    fn requests_share_passes_and_a_small_one_overtakes_a_large_or_a_broken_one() {
        let checkpoint = reference_checkpoint("modernbert");
        let (tokens, _): (Vec<u32>, Vec<f32>) = expected_outputs(&checkpoint);
        let network = EncoderNetwork::for_test(&checkpoint, crate::backend::for_cpu_embedder());
        let texts: Vec<_> = (1..=20).map(|length| tokens[..length].to_vec()).collect();
        let alone: Vec<_> = texts.iter().flat_map(|text| network.embed(&[text])).collect();
        let mut scheduler = EncoderScheduler::new(network, 40, isolated_metrics());
        let mut submit = |texts: &[Vec<u32>]| {
            let (handle, reply) = RequestHandle::new(&scheduler.metrics);
            scheduler.add(EncoderInput { texts: texts.to_vec(), granularity: Granularity::PerText }, handle);
            reply
        };
        let mut large = submit(&texts);
        let cancelled = submit(&texts);
        let mut small = submit(&texts[7..8]);
        let mut broken = submit(&[vec![9999], vec![1]]);
        drop(cancelled);

        assert!(scheduler.step());
        assert_eq!(small.try_recv().unwrap().unwrap().0, alone[7..8]);
        assert!(matches!(broken.try_recv().unwrap(), Err(Error::Compute(_))));
        assert_eq!(run_until_idle(&mut scheduler), 5, "some 170 tokens are left, and a pass takes 40");
        assert_eq!(large.try_recv().unwrap().unwrap().0, alone);
    }
}
