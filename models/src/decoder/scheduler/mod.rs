//! Continuous batching. A request joins the batch at the next forward pass, and leaves it when its answer ends.
//!
//! - **Admission.** A request is admitted when the KV cache has room for its prompt and its longest possible answer,
//!   less the pages that it shares, so none is ever stopped for lack of memory. Others wait in order of arrival, and
//!   past prompts are evicted to make room. A request that could never fit is refused.
//! - **Chunked prefill.** Each pass advances every running answer. The oldest prompts fill what is left of the token
//!   budget, and always get half of it. So a long prompt holds up no answer, and a cancelled request is gone within
//!   one pass.
//! - **Prefix caching.** A prompt reuses the keys and values of any earlier one that starts the same, to the token,
//!   even if the two arrive together. A finished answer is cached too, for the next turn of its conversation.
//! - **Failures.** If a pass fails, each of its requests is tried alone, and only those that fail again get an error.

mod request;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::Instant;

use request::{Completion, DecoderRequest};

use super::logits::Logits;
use super::network::{DecoderNetwork, TokenChunk};
use super::prefix_cache::{PrefixCache, common_prefix_len};
use super::sequence::Sequence;
use crate::backend::PAGE_TOKENS;
use crate::device::{BatchLimits, verify_matmul};
use crate::error::{Error, ensure_fits_kv_cache};
use crate::metrics::ModelMetrics;
use crate::page_pool::{Page, PagePool, page_table};
use crate::worker::{RequestHandle, Scheduler, catch_panic, run_isolating_failures};

pub(super) struct DecoderScheduler {
    network: DecoderNetwork,
    limits: BatchLimits,
    metrics: ModelMetrics,
    pool: PagePool,
    total_pages: usize,
    prefix_cache: PrefixCache,
    waiting: VecDeque<DecoderRequest>,
    /// The admitted requests, with the oldest first.
    running: Vec<DecoderRequest>,
}

/// One request's part of a forward pass.
struct BatchEntry {
    /// The request's index in `running`.
    request: usize,
    /// The tokens that are not in the KV cache yet, and then the draft.
    tokens: Vec<u32>,
    /// The number of last tokens that need logits: the draft, and the token before it. It is zero while more of the
    /// prompt is to come.
    logit_rows: usize,
}

impl BatchEntry {
    fn draft(&self) -> &[u32] {
        &self.tokens[self.tokens.len() - self.logit_rows.saturating_sub(1)..]
    }
}

impl Scheduler for DecoderScheduler {
    type Input = Sequence;
    type Output = Completion;

    fn add(&mut self, sequence: Sequence, handle: RequestHandle<Completion>) {
        let mut request = DecoderRequest::new(sequence, handle);
        if let Err(error) = ensure_fits_kv_cache(request.pages_still_needed(), self.total_pages) {
            request.handle.finish(Err(error));
        }
        request.reply_if_finished();
        self.waiting.push_back(request);
    }

    fn step(&mut self) -> bool {
        self.remove_inactive();
        self.admit();
        let batch = self.plan_batch();
        for (entry, error) in run_isolating_failures(&batch, |batch| self.forward(batch)) {
            self.running[entry.request].handle.finish(Err(error));
        }
        self.remove_inactive();
        self.metrics.set_kv_pages(self.total_pages - self.available_pages(), self.total_pages);
        !self.running.is_empty() || !self.waiting.is_empty()
    }

    fn test_device(&self) -> candle_core::Result<()> {
        verify_matmul(&*self.network.backend)
    }

    fn clear(&mut self) {
        self.waiting.clear();
        self.running.clear();
        self.prefix_cache = PrefixCache::default();
    }
}

impl DecoderScheduler {
    pub(super) fn new(network: DecoderNetwork, total_pages: usize, limits: BatchLimits, metrics: ModelMetrics) -> Self {
        metrics.set_kv_pages(0, total_pages);
        Self {
            network,
            limits,
            metrics,
            pool: PagePool::new(total_pages),
            total_pages,
            prefix_cache: PrefixCache::default(),
            waiting: VecDeque::new(),
            running: Vec::new(),
        }
    }

    /// Drops the requests that have finished or been cancelled, which releases their pages.
    fn remove_inactive(&mut self) {
        self.waiting.retain(|request| request.handle.is_active());
        for request in self.running.extract_if(.., |request| !request.handle.is_active()) {
            self.prefix_cache.touch(&request.sequence.page_keys);
        }
    }

    /// Counts the pages that no running request holds or may still need.
    fn available_pages(&self) -> usize {
        let promised: usize = self.running.iter().map(DecoderRequest::pages_still_needed).sum();
        (self.pool.free_count() + self.prefix_cache.evictable_count()).saturating_sub(promised)
    }

    /// Admits waiting requests strictly in order of arrival, so that small ones cannot starve a large one.
    fn admit(&mut self) {
        while self.running.len() < self.limits.max_sequences
            && let Some(mut request) = self.waiting.pop_front()
        {
            let reused_tokens = request.reuse_cached_pages(&self.prefix_cache);
            if request.pages_still_needed() > self.available_pages() {
                request.release_pages();
                self.waiting.push_front(request);
                break;
            }
            self.metrics.cached_tokens.inc_by(reused_tokens as u64);
            self.running.push(request);
        }
    }

    /// Chooses the tokens of the next pass: those of every decoding request, and then chunks of the oldest prompts.
    fn plan_batch(&mut self) -> Vec<BatchEntry> {
        let (prefilling, decoding): (Vec<_>, Vec<_>) =
            (0..self.running.len()).partition(|&index| self.running[index].is_prefilling());
        let token_budget = self.limits.decoder_tokens;
        let spare_rows = self.limits.memory_bound_rows as f32 / decoding.len().max(1) as f32;
        let mut batch: Vec<_> =
            decoding.into_iter().map(|index| self.next_entry(index, token_budget, spare_rows)).collect();

        let decode_tokens: usize = batch.iter().map(|entry| entry.tokens.len()).sum();
        let mut prefill_budget = token_budget.saturating_sub(decode_tokens).max(token_budget / 2);
        for index in prefilling {
            if prefill_budget == 0 {
                break;
            }
            let reused_tokens = self.running[index].reuse_cached_pages(&self.prefix_cache);
            self.metrics.cached_tokens.inc_by(reused_tokens as u64);
            if self.is_next_page_in_flight(index, &batch) {
                continue;
            }
            self.reuse_partial_page(index);
            let entry = self.next_entry(index, prefill_budget, spare_rows);
            prefill_budget = prefill_budget.saturating_sub(entry.tokens.len());
            batch.push(entry);
        }
        batch
    }

    /// Returns whether a request in `batch` is about to compute the next page of this request's prompt. This request
    /// then waits, so that the page is computed once.
    fn is_next_page_in_flight(&self, index: usize, batch: &[BatchEntry]) -> bool {
        let request = &self.running[index];
        let Some(page_index) = request.next_prompt_page() else { return false };
        let page_end = (page_index + 1) * PAGE_TOKENS;
        let key = &request.sequence.page_keys[page_index];
        let will_compute_page = |other: &DecoderRequest| {
            other.cached_len < page_end && other.sequence.page_keys.get(page_index) == Some(key)
        };
        page_end < request.sequence.prompt_len
            && batch.iter().any(|entry| will_compute_page(&self.running[entry.request]))
    }

    /// Copies the cached page that starts like the next page of a request's prompt, if there is one. Where two prompts
    /// diverge in the middle of a page, copying it is cheaper than computing its first tokens.
    fn reuse_partial_page(&mut self, index: usize) {
        let Some(page_index) = self.running[index].next_prompt_page() else { return };
        let key = &self.running[index].sequence.page_keys[page_index];
        let Some((source, shared_tokens @ 1..)) = self.prefix_cache.longest_match(key) else { return };
        // Holding the source keeps the allocation from evicting it.
        let source = source.clone();
        let Some(copy) = self.allocate_page() else { return };
        if self.network.copy_page(source.number(), copy.number()).is_err() {
            return;
        }
        let request = &mut self.running[index];
        // The prompt's last token is always computed, for its logits.
        let reused_tokens = shared_tokens.min(request.sequence.prompt_len - page_index * PAGE_TOKENS - 1);
        request.pages.push(copy);
        request.cached_len += reused_tokens;
        request.reused_tokens += reused_tokens;
        self.metrics.cached_tokens.inc_by(reused_tokens as u64);
    }

    /// Takes up to `max_tokens` of a request's uncached tokens. If those are all of them, a draft is added.
    fn next_entry(&mut self, index: usize, max_tokens: usize, spare_rows: f32) -> BatchEntry {
        let DecoderRequest { sequence, cached_len, handle, .. } = &mut self.running[index];
        handle.mark_running();
        let uncached = &sequence.tokens[*cached_len..];
        if uncached.len() > max_tokens {
            return BatchEntry { request: index, tokens: uncached[..max_tokens].to_vec(), logit_rows: 0 };
        }
        let draft = &sequence.tokens[sequence.drafter.draft(&sequence.tokens, spare_rows)];
        let max_draft_len = sequence.max_len - sequence.tokens.len() - 1;
        let draft = &draft[..draft.len().min(max_draft_len)];
        BatchEntry { request: index, tokens: [uncached, draft].concat(), logit_rows: 1 + draft.len() }
    }

    fn allocate_page(&mut self) -> Option<Page> {
        if self.pool.free_count() == 0 {
            self.prefix_cache.evict_one();
        }
        self.pool.allocate()
    }

    /// Gives an entry's request the pages that the entry's tokens need.
    fn allocate_pages_for(&mut self, entry: &BatchEntry) -> Result<(), Error> {
        let needed = (self.running[entry.request].cached_len + entry.tokens.len()).div_ceil(PAGE_TOKENS);
        while self.running[entry.request].pages.len() < needed {
            let page = self.allocate_page().ok_or_else(Error::out_of_pages)?;
            self.running[entry.request].pages.push(page);
        }
        Ok(())
    }

    /// Makes one forward pass. If it fails, no sequence has moved on, so it can be made again.
    fn forward(&mut self, batch: &[BatchEntry]) -> Result<(), Error> {
        let started = Instant::now();
        for entry in batch {
            self.allocate_pages_for(entry)?;
        }
        let chunks: Vec<_> = batch
            .iter()
            .map(|entry| TokenChunk {
                tokens: &entry.tokens,
                cached_len: self.running[entry.request].cached_len,
                page_table: page_table(&self.running[entry.request].pages),
                logit_rows: entry.logit_rows,
            })
            .collect();
        let logits = self.network.forward(&chunks)?.map(Logits::new).transpose()?;
        self.metrics.batch_size.observe(batch.len() as f64);

        let pass_time = started.elapsed();
        let batch_tokens = batch.iter().map(|entry| entry.tokens.len()).sum();
        let mut first_row = 0;
        for entry in batch {
            self.running[entry.request].handle.add_compute_time(pass_time, entry.tokens.len(), batch_tokens);
            if let Err(error) = catch_panic(|| self.advance(entry, logits.as_ref(), first_row)) {
                self.running[entry.request].handle.finish(Err(error));
            }
            first_row += entry.logit_rows;
        }
        Ok(())
    }

    /// Applies the result of a pass to one request, whose logits start at `first_row`.
    fn advance(&mut self, entry: &BatchEntry, logits: Option<&Logits>, first_row: usize) -> Result<(), Error> {
        let request = &mut self.running[entry.request];
        let first_written_page = request.cached_len / PAGE_TOKENS;
        let draft = entry.draft();
        request.cached_len += entry.tokens.len() - draft.len();
        if let Some(logits) = logits
            && entry.logit_rows > 0
        {
            request.sequence.extend(logits, first_row, draft)?;
            let accepted = common_prefix_len(draft, &request.sequence.tokens[request.cached_len..]);
            // The next pass overwrites the keys and values of the rejected draft tokens.
            request.cached_len += accepted;
            self.metrics.record_draft(accepted, draft.len());
        }
        let whole_prompt_pages = request.cached_len.min(request.sequence.prompt_len) / PAGE_TOKENS;
        for page_index in first_written_page..whole_prompt_pages {
            self.prefix_cache.insert(request.sequence.page_keys[page_index], &request.pages[page_index]);
        }
        if request.sequence.finish_reason.is_some() {
            request.cache_whole_sequence(&mut self.prefix_cache);
        }
        request.reply_if_finished();
        Ok(())
    }
}
