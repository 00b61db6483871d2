//! The prefix cache, which lets a prompt reuse the keys and values of any earlier prompt that starts the same.
//!
//! The cache holds the pages of past prompts and answers. A page is found by its tokens, all tokens before them, and the
//! prompt's cache scope, so nothing is shared between scopes. The least recently used page is evicted first.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use crate::backend::PAGE_TOKENS;
use crate::page_pool::Page;

/// The filler of a prompt's last page, which is a token that no vocabulary has.
const PADDING_TOKEN: u32 = u32::MAX;

/// The identity of a page's contents. In the keys' order, pages that start alike after the same prefix are neighbours.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PageKey {
    /// A digest of the scope, and of every earlier token.
    prefix_digest: [u8; 32],
    tokens: [u32; PAGE_TOKENS],
}

/// Returns the key of each page of `prompt`.
pub(super) fn page_keys(scope: &str, prompt: &[u32]) -> Vec<PageKey> {
    let mut digest = Sha256::new().chain_update(Sha256::digest(scope));
    let mut keys = Vec::new();
    for page in prompt.chunks(PAGE_TOKENS) {
        let tokens = std::array::from_fn(|index| page.get(index).copied().unwrap_or(PADDING_TOKEN));
        keys.push(PageKey { prefix_digest: digest.clone().finalize().into(), tokens });
        digest.update(tokens.map(u32::to_le_bytes).as_flattened());
    }
    keys
}

/// Counts the first tokens that two slices share.
pub(super) fn common_prefix_len(left: &[u32], right: &[u32]) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}

#[derive(Default)]
pub(super) struct PrefixCache {
    pages: BTreeMap<PageKey, CachedPage>,
    keys_by_last_use: BTreeMap<u64, PageKey>,
    /// A counter that rises with each use of a page.
    clock: u64,
}

struct CachedPage {
    page: Page,
    last_use: u64,
}

impl PrefixCache {
    pub(super) fn get(&self, key: &PageKey) -> Option<&Page> {
        self.pages.get(key).map(|cached| &cached.page)
    }

    /// Returns the page after the same prefix that starts most like `key`, and the number of tokens that they share.
    pub(super) fn longest_match(&self, key: &PageKey) -> Option<(&Page, usize)> {
        let neighbours = [self.pages.range(..*key).next_back(), self.pages.range(*key..).next()];
        neighbours
            .into_iter()
            .flatten()
            .filter(|(other, _)| other.prefix_digest == key.prefix_digest)
            .map(|(other, cached)| (&cached.page, common_prefix_len(&other.tokens, &key.tokens)))
            .max_by_key(|(_, shared_tokens)| *shared_tokens)
    }

    pub(super) fn insert(&mut self, key: PageKey, page: &Page) {
        self.pages.entry(key).or_insert_with(|| CachedPage { page: page.clone(), last_use: 0 });
        self.touch(&[key]);
    }

    /// Marks a prompt's pages as just used. Its end will be evicted first, because its start serves more prompts.
    pub(super) fn touch(&mut self, keys: &[PageKey]) {
        for key in keys.iter().rev() {
            if let Some(cached) = self.pages.get_mut(key) {
                self.keys_by_last_use.remove(&cached.last_use);
                self.clock += 1;
                cached.last_use = self.clock;
                self.keys_by_last_use.insert(self.clock, *key);
            }
        }
    }

    /// Counts the pages that no sequence holds.
    pub(super) fn evictable_count(&self) -> usize {
        self.pages.values().filter(|cached| !cached.page.is_shared()).count()
    }

    /// Frees the least recently used page that no sequence holds, if there is one.
    pub(super) fn evict_one(&mut self) {
        let oldest = self.keys_by_last_use.iter().find(|(_, key)| !self.pages[key].page.is_shared());
        if let Some((&last_use, &key)) = oldest {
            self.keys_by_last_use.remove(&last_use);
            self.pages.remove(&key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::page_pool::PagePool;

    #[test]
    fn a_page_is_found_only_after_the_same_tokens_in_the_same_scope() {
        let pool = PagePool::new(2);
        let mut cache = PrefixCache::default();
        let prompt: Vec<_> = (0..32).collect();
        for key in page_keys("a", &prompt) {
            cache.insert(key, &pool.allocate().unwrap());
        }
        let shared_tokens = |scope, changed_position: usize| -> Vec<_> {
            let mut other = prompt.clone();
            other[changed_position] = 99;
            page_keys(scope, &other).iter().map(|key| cache.longest_match(key).map(|(_, shared)| shared)).collect()
        };
        assert_eq!(shared_tokens("a", 21), [Some(16), Some(5)]);
        assert_eq!(shared_tokens("a", 3), [Some(3), None]);
        assert_eq!(shared_tokens("b", 21), [None, None]);
    }

    #[test]
    fn the_end_of_the_oldest_prompt_is_evicted_first_and_a_page_in_use_never_is() {
        let pool = PagePool::new(4);
        let mut cache = PrefixCache::default();
        let old = page_keys("", &[1; 32]);
        let new = page_keys("", &[2; 32]);
        for keys in [&old, &new] {
            for key in keys {
                cache.insert(*key, &pool.allocate().unwrap());
            }
            cache.touch(keys);
        }
        cache.evict_one();
        assert!(cache.get(&old[1]).is_none());
        assert_eq!(pool.free_count(), 1);

        let _held = cache.get(&old[0]).unwrap().clone();
        assert_eq!(cache.evictable_count(), 2);
        for _ in 0..4 {
            cache.evict_one();
        }
        assert!(cache.get(&old[0]).is_some());
        assert_eq!(pool.free_count(), 3);
    }
}
