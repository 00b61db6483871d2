//! The limit on the tokens that one repository uses in a day (`review.daily_tokens`).

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::SystemTime;

use precedent_domain::{Repo, Stage, StageUsage};
use precedent_engine::{Event, RequestContext};
use precedent_store::Store;

/// One review's or one answer's account with its repository's budget. If it is dropped unsettled, what it has seen is still charged.
pub(crate) struct Account {
    store: Arc<Store>,
    repo: Repo,
    unsettled_tokens: AtomicU32,
    /// The note that says why the work must be `quick`, if the day's tokens are spent.
    pub(crate) spent_note: Option<String>,
}

impl Account {
    /// Returns `None` if the work is under no such limit.
    pub(crate) async fn open(store: &Arc<Store>, limit: Option<NonZeroU64>, context: &RequestContext) -> Option<Self> {
        let limit = limit?.get();
        let repo = context.repo.clone()?;
        // A store that is down is reported when the review reads its history.
        let used = context.deadline.run(store.used_tokens(&repo, SystemTime::now())).await;
        let spent_note = matches!(used, Ok(Ok(used)) if used >= limit).then(|| {
            format!(
                "This repository has used its {limit} tokens for today (`review.daily_tokens`), \
                 so its reviews are `quick` until midnight UTC."
            )
        });
        Some(Self { store: store.clone(), repo, unsettled_tokens: AtomicU32::new(0), spent_note })
    }

    pub(crate) fn observe(&self, event: Event<'_>) {
        if let Event::TokensUsed(tokens) = event {
            self.unsettled_tokens.update(Ordering::Relaxed, Ordering::Relaxed, |sum| sum.saturating_add(tokens));
        }
    }

    /// Charges all that the generator and the refiner have read and written for work that has ended.
    pub(crate) async fn settle(mut self, context: &RequestContext, usage: &BTreeMap<String, StageUsage>) {
        *self.unsettled_tokens.get_mut() = 0;
        let usages = [Stage::Generation, Stage::Refinement].into_iter().filter_map(|stage| usage.get(stage.name()));
        let tokens = usages.flat_map(|usage| [usage.input_tokens, usage.output_tokens]).fold(0, u32::saturating_add);
        let charging = tokio::spawn(charge(self.store.clone(), self.repo.clone(), tokens));
        // The charge goes on by itself if the answer cannot wait for it.
        let _ = context.deadline.run(charging).await;
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        let tokens = *self.unsettled_tokens.get_mut();
        if tokens > 0 {
            tokio::spawn(charge(self.store.clone(), self.repo.clone(), tokens));
        }
    }
}

async fn charge(store: Arc<Store>, repo: Repo, tokens: u32) {
    if let Err(error) = store.add_used_tokens(&repo, tokens, SystemTime::now()).await {
        tracing::warn!(%repo, %error, "a review's tokens were not counted");
    }
}
