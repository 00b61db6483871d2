//! The state that the scheduler keeps for one request.

use crate::backend::PAGE_TOKENS;
use crate::decoder::prefix_cache::{PrefixCache, page_keys};
use crate::decoder::sequence::{FinishReason, Sequence};
use crate::page_pool::Page;
use crate::worker::RequestHandle;

/// The answer to a finished request.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::decoder) struct Completion {
    /// The answer's tokens, without the prompt and the stop token.
    pub(in crate::decoder) tokens: Vec<u32>,
    pub(in crate::decoder) finish_reason: FinishReason,
    /// The number of the prompt's tokens that the prefix cache had.
    pub(in crate::decoder) reused_tokens: usize,
}

/// A sequence, its caller, and its pages in the KV cache.
pub(super) struct DecoderRequest {
    pub(super) sequence: Sequence,
    pub(super) handle: RequestHandle<Completion>,
    pub(super) pages: Vec<Page>,
    /// The number of the sequence's tokens whose keys and values the pages hold.
    pub(super) cached_len: usize,
    /// The part of `cached_len` that came from the prefix cache.
    pub(super) reused_tokens: usize,
}

impl DecoderRequest {
    pub(super) fn new(sequence: Sequence, handle: RequestHandle<Completion>) -> Self {
        Self { sequence, handle, pages: Vec::new(), cached_len: 0, reused_tokens: 0 }
    }

    /// Returns the number of further pages that the longest possible answer needs.
    pub(super) fn pages_still_needed(&self) -> usize {
        self.sequence.max_len.div_ceil(PAGE_TOKENS) - self.pages.len()
    }

    /// Returns whether part of the prompt has yet to go through the network.
    pub(super) fn is_prefilling(&self) -> bool {
        self.cached_len < self.sequence.prompt_len
    }

    /// Returns the index of the prompt's next page, if prefill stands exactly at its start.
    pub(super) fn next_prompt_page(&self) -> Option<usize> {
        let is_at_page_start = self.cached_len == self.pages.len() * PAGE_TOKENS;
        (self.is_prefilling() && is_at_page_start).then_some(self.pages.len())
    }

    /// Takes the prompt's next whole pages from the prefix cache, and returns the number of tokens in them.
    ///
    /// The page with the prompt's last token is never taken, because that token's logits are needed.
    pub(super) fn reuse_cached_pages(&mut self, cache: &PrefixCache) -> usize {
        let start = self.cached_len;
        while let Some(index) = self.next_prompt_page()
            && self.cached_len + PAGE_TOKENS < self.sequence.prompt_len
            && let Some(page) = cache.get(&self.sequence.page_keys[index])
        {
            self.pages.push(page.clone());
            self.cached_len += PAGE_TOKENS;
        }
        self.reused_tokens += self.cached_len - start;
        self.cached_len - start
    }

    pub(super) fn release_pages(&mut self) {
        self.pages.clear();
        self.cached_len = 0;
        self.reused_tokens = 0;
    }

    /// Puts all computed tokens into the prefix cache, the answer's too, for the conversation's next turn.
    pub(super) fn cache_whole_sequence(&mut self, cache: &mut PrefixCache) {
        self.sequence.page_keys = page_keys(&self.sequence.cache_scope, &self.sequence.tokens[..self.cached_len]);
        for (key, page) in self.sequence.page_keys.iter().zip(&self.pages) {
            cache.insert(*key, page);
        }
    }

    /// Sends the answer to the caller, if it has ended.
    pub(super) fn reply_if_finished(&mut self) {
        if let Some(finish_reason) = self.sequence.finish_reason {
            let tokens = self.sequence.tokens[self.sequence.prompt_len..].to_vec();
            self.handle.finish(Ok(Completion { tokens, finish_reason, reused_tokens: self.reused_tokens }));
        }
    }
}
