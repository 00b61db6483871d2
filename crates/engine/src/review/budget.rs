//! The tokens of `review.max_tokens`, as groups and their conversations share them out.

use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};

/// Some tokens that may still be spent.
pub(super) struct TokenBudget(AtomicU32);

/// A part of another budget. What is left of it goes back when it is dropped.
pub(super) struct Share<'a> {
    parent: &'a TokenBudget,
    budget: TokenBudget,
}

impl TokenBudget {
    pub(super) fn new(tokens: u32) -> Self {
        Self(AtomicU32::new(tokens))
    }

    pub(super) fn left(&self) -> u32 {
        self.0.load(Ordering::Relaxed)
    }

    /// Spends `tokens` if that many are left, and returns whether it did.
    pub(super) fn try_spend(&self, tokens: u32) -> bool {
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(tokens)).is_ok()
    }

    /// Records tokens that have been used, even if they were more than was left.
    pub(super) fn charge(&self, tokens: u32) {
        self.0.update(Ordering::Relaxed, Ordering::Relaxed, |left| left.saturating_sub(tokens));
    }

    pub(super) fn refund(&self, tokens: u32) {
        self.0.fetch_add(tokens, Ordering::Relaxed);
    }

    /// Sets aside `wanted` tokens or as many as are left, but no fewer than `least`.
    pub(super) fn share(&self, wanted: u32, least: u32) -> Option<Share<'_>> {
        let tokens = wanted.min(self.left()).max(least);
        self.try_spend(tokens).then(|| Share { parent: self, budget: Self::new(tokens) })
    }
}

impl Deref for Share<'_> {
    type Target = TokenBudget;

    fn deref(&self) -> &TokenBudget {
        &self.budget
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.parent.refund(self.budget.left());
    }
}
