//! Runs many beam searches as one batch. A search joins at the next step, and leaves as soon as it is over.
//!
//! A search is admitted, in order of arrival, when the KV cache has room for its input and for the longest output of
//! each beam. Its beams share the pages of their common past, and copy a page before they write to it.

use std::collections::VecDeque;
use std::time::Instant;

use rayon::prelude::*;

use super::beam_search::{BeamSearch, top_logprobs};
use super::config::T5Config;
use super::network::{BeamGroup, BeamToken, SourceText, T5Network};
use crate::backend::PAGE_TOKENS;
use crate::device::{BatchLimits, verify_matmul};
use crate::error::{Error, ensure_fits_kv_cache};
use crate::metrics::ModelMetrics;
use crate::page_pool::{Page, PagePool, page_table};
use crate::worker::{RequestHandle, Scheduler, run_isolating_failures};

pub(super) struct T5Scheduler {
    network: T5Network,
    config: T5Config,
    limits: BatchLimits,
    metrics: ModelMetrics,
    pool: PagePool,
    total_pages: usize,
    waiting: VecDeque<T5Request>,
    running: Vec<T5Request>,
}

pub(super) struct T5Input {
    pub(super) tokens: Vec<u32>,
    pub(super) num_beams: usize,
    /// The most tokens in the output, with its EOS token.
    pub(super) max_tokens: usize,
}

struct T5Request {
    input: T5Input,
    handle: RequestHandle<Vec<u32>>,
    /// The pages with the input's keys and values for cross-attention.
    input_pages: Vec<Page>,
    /// The search, in which each beam carries its pages.
    search: BeamSearch<Vec<Page>>,
}

impl T5Input {
    fn input_page_count(&self) -> usize {
        self.tokens.len().div_ceil(PAGE_TOKENS)
    }

    /// Returns the most pages that the search can hold at once.
    fn max_page_count(&self) -> usize {
        self.input_page_count() + self.num_beams * self.max_tokens.div_ceil(PAGE_TOKENS)
    }
}

impl Scheduler for T5Scheduler {
    type Input = T5Input;
    /// The tokens of the best beam, which lack the EOS token if they were cut off.
    type Output = Vec<u32>;

    fn add(&mut self, input: T5Input, mut handle: RequestHandle<Vec<u32>>) {
        if let Err(error) = ensure_fits_kv_cache(input.max_page_count(), self.total_pages) {
            handle.finish(Err(error));
            return;
        }
        let search = BeamSearch::new(input.num_beams, self.config.eos_token_id, input.max_tokens);
        self.waiting.push_back(T5Request { input, handle, input_pages: Vec::new(), search });
    }

    fn step(&mut self) -> bool {
        self.remove_inactive();
        let first_new = self.running.len();
        self.admit();
        self.run_pass(first_new, Self::encode);
        self.run_pass(0, Self::decode);
        self.metrics.set_kv_pages(self.reserved_pages(), self.total_pages);
        !self.running.is_empty() || !self.waiting.is_empty()
    }

    fn test_device(&self) -> candle_core::Result<()> {
        verify_matmul(&*self.network.backend)
    }

    fn clear(&mut self) {
        self.waiting.clear();
        self.running.clear();
    }
}

impl T5Scheduler {
    pub(super) fn new(
        network: T5Network,
        config: T5Config,
        total_pages: usize,
        limits: BatchLimits,
        metrics: ModelMetrics,
    ) -> Self {
        metrics.set_kv_pages(0, total_pages);
        let pool = PagePool::new(total_pages);
        Self { network, config, limits, metrics, pool, total_pages, waiting: VecDeque::new(), running: Vec::new() }
    }

    /// Drops the requests that have finished or been cancelled, which releases their pages.
    fn remove_inactive(&mut self) {
        self.waiting.retain(|request| request.handle.is_active());
        self.running.retain(|request| request.handle.is_active());
    }

    fn reserved_pages(&self) -> usize {
        self.running.iter().map(|request| request.input.max_page_count()).sum()
    }

    /// Admits waiting requests until their inputs fill one pass of the encoder.
    fn admit(&mut self) {
        let mut admitted_tokens = 0;
        while self.running.len() < self.limits.max_sequences && admitted_tokens < self.limits.encoder_tokens {
            let free_pages = self.total_pages - self.reserved_pages();
            let fits = |request: &mut T5Request| request.input.max_page_count() <= free_pages;
            let Some(mut request) = self.waiting.pop_front_if(fits) else { break };
            admitted_tokens += request.input.tokens.len();
            let pages = std::iter::from_fn(|| self.pool.allocate());
            request.input_pages = pages.take(request.input.input_page_count()).collect();
            request.handle.mark_running();
            self.running.push(request);
        }
    }

    /// Makes a pass over the running requests from the index `first` on. `pass` is given their indices.
    fn run_pass(&mut self, first: usize, pass: fn(&mut Self, &[usize]) -> Result<(), Error>) {
        let batch: Vec<_> = (first..self.running.len()).collect();
        for (&index, error) in run_isolating_failures(&batch, |batch| pass(self, batch)) {
            self.running[index].handle.finish(Err(error));
        }
        self.remove_inactive();
    }

    fn encode(&mut self, batch: &[usize]) -> Result<(), Error> {
        let started = Instant::now();
        let requests = batch.iter().map(|&index| &self.running[index]);
        let inputs: Vec<_> = requests
            .map(|request| SourceText { tokens: &request.input.tokens, page_table: page_table(&request.input_pages) })
            .collect();
        self.network.encode(&inputs)?;
        let pass_time = started.elapsed();
        for &index in batch {
            self.running[index].handle.add_compute_time(pass_time, 1, batch.len());
        }
        Ok(())
    }

    fn decode(&mut self, batch: &[usize]) -> Result<(), Error> {
        let started = Instant::now();
        let groups = batch.iter().map(|&index| self.prepare_beams(index)).collect::<Result<Vec<_>, _>>()?;
        let logits: Vec<Vec<f32>> = self.network.decode(&groups)?.to_vec2()?;
        let top_k = batch.iter().map(|&index| self.running[index].search.candidates_per_beam()).max().unwrap_or(1);
        let candidates = logits.par_iter().map(|row| top_logprobs(row, top_k)).collect::<Result<Vec<_>, _>>()?;
        self.metrics.batch_size.observe(batch.len() as f64);

        let pass_time = started.elapsed();
        let mut first_row = 0;
        for (&index, group) in batch.iter().zip(groups) {
            let T5Request { handle, search, .. } = &mut self.running[index];
            let rows = first_row..first_row + group.beams.len();
            first_row = rows.end;
            handle.add_compute_time(pass_time, rows.len(), candidates.len());
            if let Some(output) = search.advance(&candidates[rows]) {
                handle.finish(Ok(output));
            }
        }
        Ok(())
    }

    /// Gives each beam of a request a last page of its own with room for one more token, and describes the beams to
    /// the network.
    fn prepare_beams(&mut self, index: usize) -> Result<BeamGroup, Error> {
        let T5Request { input, input_pages, search, .. } = &mut self.running[index];
        let output_len = search.next_len();
        let mut beams = Vec::new();
        for beam in &mut search.beams {
            let pages = &mut beam.state;
            if pages.len() * PAGE_TOKENS < output_len {
                pages.push(self.pool.allocate().ok_or_else(Error::out_of_pages)?);
            } else if let Some(last) = pages.last_mut()
                && last.is_shared()
            {
                let copy = self.pool.allocate().ok_or_else(Error::out_of_pages)?;
                self.network.copy_page(last.number(), copy.number())?;
                *last = copy;
            }
            let token = beam.tokens.last().copied().unwrap_or(self.config.decoder_start_token_id);
            beams.push(BeamToken { token, page_table: page_table(pages) });
        }
        Ok(BeamGroup { input_page_table: page_table(input_pages), input_len: input.tokens.len(), beams, output_len })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::sync::Arc;

    use candle_core::DType;
    use serde::Deserialize;

    use super::*;
    use crate::backend::{self, Backend};
    use crate::checkpoint::{Checkpoint, WeightLoader};
    use crate::device::DeviceKind;
    use crate::kv_cache::KvCacheConfig;
    use crate::test_support::{
        backends, download, expected_outputs, isolated_metrics, reference_checkpoint, run_until_idle,
    };
    use crate::worker::Reply;

    /// A search, with the output that `transformers` gives for it.
    #[derive(Deserialize)]
    struct Case {
        input: Vec<u32>,
        beams: usize,
        max_tokens: usize,
        output: Vec<u32>,
    }

    impl Case {
        fn to_input(&self) -> T5Input {
            T5Input { tokens: self.input.clone(), num_beams: self.beams, max_tokens: self.max_tokens }
        }
    }

    /// Submits all cases at once, and returns their replies and the number of steps that they took.
    fn run(
        checkpoint: &Checkpoint,
        backend: Arc<dyn Backend>,
        page_count: usize,
        cases: &[Case],
    ) -> (Vec<Reply<Vec<u32>>>, usize) {
        let config = T5Config::read(checkpoint).unwrap();
        let layer_count = config.decoder_layer_count();
        let kv_cache = KvCacheConfig { heads: config.heads(), layer_count, dtype: DType::F32, page_count };
        let weights = WeightLoader { tensors: checkpoint.tensors().unwrap(), backend };
        let network = T5Network::load(&config, &weights, kv_cache).unwrap();
        let limits = DeviceKind::Cpu.batch_limits();
        let mut scheduler = T5Scheduler::new(network, config, page_count, limits, isolated_metrics());
        let mut replies = Vec::new();
        for case in cases {
            let (handle, reply) = RequestHandle::new(&scheduler.metrics);
            scheduler.add(case.to_input(), handle);
            replies.push(reply);
        }
        let steps = run_until_idle(&mut scheduler);
        assert_eq!(scheduler.pool.free_count(), page_count);
        (replies.into_iter().map(|mut reply| reply.try_recv().unwrap()).collect(), steps)
    }

    fn assert_outputs(replies: Vec<Reply<Vec<u32>>>, cases: &[Case]) {
        for (reply, case) in replies.into_iter().zip(cases) {
            assert_eq!(reply.unwrap().0, case.output);
        }
    }

    #[tokio::test]
    async fn tied_and_untied_real_weights_give_the_greedy_and_beam_tokens_of_transformers_in_one_batch() {
        let models: BTreeMap<String, Vec<Case>> =
            serde_json::from_str(include_str!("../../reference/t5.json")).unwrap();
        assert_eq!(models.len(), 2);
        for (name, cases) in models {
            assert!(cases.iter().all(|case| case.output.len() > 16));
            let (replies, steps) = run(&download(&name).await, backend::for_cpu(), 400, &cases);
            assert!(steps <= 2 + cases.iter().map(|case| case.max_tokens).max().unwrap());
            assert_outputs(replies, &cases);
        }
    }

    #[test]
    fn every_backend_gives_the_same_tokens_in_one_batch_and_one_at_a_time() {
        let checkpoint = reference_checkpoint("codereviewer");
        let cases: Vec<Case> = expected_outputs(&checkpoint);
        let fewest_pages = cases.iter().map(|case| case.to_input().max_page_count()).max().unwrap();
        for page_count in [fewest_pages, 1000] {
            for (backend, _) in backends() {
                let (replies, _) = run(&checkpoint, backend, page_count, &cases);
                assert_outputs(replies, &cases);
            }
        }
    }

    #[test]
    fn a_search_that_cannot_fit_or_that_fails_does_not_affect_the_others() {
        let checkpoint = reference_checkpoint("codereviewer");
        let mut cases: Vec<Case> = expected_outputs(&checkpoint);
        cases[0].max_tokens = 100_000;
        cases[1].input[1] = 99_999;
        let (mut replies, _) = run(&checkpoint, backend::for_cpu(), 1000, &cases);
        assert_outputs(replies.split_off(2), &cases[2..]);
        assert!(matches!(replies[..], [Err(Error::Invalid(_)), Err(Error::Compute(_))]));
    }
}
