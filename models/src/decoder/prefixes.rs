//! The prefix cache: whole pages of past prompts, found by their tokens and all that came before them.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use crate::backend::PAGE;
use crate::pages::Page;

/// Names a page's contents.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    /// A digest of the scope, and of every earlier token.
    before: [u8; 32],
    tokens: [u32; PAGE],
}

/// One for each page of `prompt`. The last is filled up with a token that no vocabulary has.
pub(super) fn keys(scope: &str, prompt: &[u32]) -> Vec<Key> {
    let mut digest = Sha256::new().chain_update(Sha256::digest(scope));
    let key = |page: &[u32]| {
        let tokens = std::array::from_fn(|index| page.get(index).copied().unwrap_or(u32::MAX));
        let before = digest.clone().finalize().into();
        digest.update(tokens.map(u32::to_le_bytes).as_flattened());
        Key { before, tokens }
    };
    prompt.chunks(PAGE).map(key).collect()
}

#[derive(Default)]
pub(super) struct Prefixes {
    /// Each page, and when it was last used.
    pages: BTreeMap<Key, (Page, u64)>,
    by_age: BTreeMap<u64, Key>,
    clock: u64,
}

impl Prefixes {
    pub(super) fn get(&self, key: &Key) -> Option<&Page> {
        self.pages.get(key).map(|(page, _)| page)
    }

    /// The page that starts most like the one of `key`, and how many tokens they have in common.
    pub(super) fn nearest(&self, key: &Key) -> Option<(&Page, usize)> {
        let neighbours = [self.pages.range(..*key).next_back(), self.pages.range(*key..).next()];
        let siblings = neighbours.into_iter().flatten().filter(|(other, _)| other.before == key.before);
        let common = |other: &Key| other.tokens.iter().zip(key.tokens).take_while(|(a, b)| **a == *b).count();
        siblings.map(|(other, (page, _))| (page, common(other))).max_by_key(|(_, common)| *common)
    }

    pub(super) fn insert(&mut self, key: Key, page: &Page) {
        self.pages.entry(key).or_insert_with(|| (page.clone(), 0));
        self.touch(&[key]);
    }

    /// Makes a prompt's pages the newest. Its end is evicted first, because its start serves more prompts.
    pub(super) fn touch(&mut self, keys: &[Key]) {
        for key in keys.iter().rev() {
            if let Some((_, used)) = self.pages.get_mut(key) {
                self.clock += 1;
                self.by_age.remove(&std::mem::replace(used, self.clock));
                self.by_age.insert(self.clock, *key);
            }
        }
    }

    /// How many pages could be evicted.
    pub(super) fn idle(&self) -> usize {
        self.pages.values().filter(|(page, _)| !page.is_shared()).count()
    }

    /// Frees the oldest page that no sequence holds, if there is one.
    pub(super) fn evict(&mut self) {
        if let Some((&used, &key)) = self.by_age.iter().find(|(_, key)| !self.pages[key].0.is_shared()) {
            self.by_age.remove(&used);
            self.pages.remove(&key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pages::Pool;

    #[test]
    fn a_page_is_found_only_after_the_same_tokens_in_the_same_scope() {
        let (pool, mut prefixes, prompt) = (Pool::new(2), Prefixes::default(), (0..32).collect::<Vec<_>>());
        keys("a", &prompt).into_iter().for_each(|key| prefixes.insert(key, &pool.take().unwrap()));
        let common = |scope, changed: usize| {
            let mut other = prompt.clone();
            other[changed] = 99;
            keys(scope, &other).iter().map(|key| prefixes.nearest(key).map(|(_, common)| common)).collect::<Vec<_>>()
        };
        assert_eq!(common("a", 21), [Some(16), Some(5)]);
        assert_eq!(common("a", 3), [Some(3), None]);
        assert_eq!(common("b", 21), [None, None]);
    }

    #[test]
    fn the_end_of_the_oldest_prompt_goes_first_and_a_page_in_use_never_does() {
        let (pool, mut prefixes) = (Pool::new(4), Prefixes::default());
        let [old, new] = [keys("", &[1; 32]), keys("", &[2; 32])];
        for keys in [&old, &new] {
            keys.iter().for_each(|key| prefixes.insert(*key, &pool.take().unwrap()));
            prefixes.touch(keys);
        }
        prefixes.evict();
        assert!(prefixes.get(&old[1]).is_none() && pool.free() == 1);
        let _held = prefixes.get(&old[0]).unwrap().clone();
        assert_eq!(prefixes.idle(), 2);
        (0..4).for_each(|_| prefixes.evict());
        assert!(prefixes.get(&old[0]).is_some() && pool.free() == 3);
    }
}
