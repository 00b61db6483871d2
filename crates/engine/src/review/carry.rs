//! Sparing the models the hunks that an earlier review of the same pull request has read.
//!
//! A hunk is carried over only if it would be reviewed in the same way now: by the same models, with the same settings
//! and guidance. Its findings are kept as the models made them, and are weighed again by each review.

use precedent_domain::{Excerpt, Finding, HunkOutcome, ReviewBuilder, Stage};
use precedent_review::{HunkSplit, ReviewedHunk, split_reviewed};
use sha2::{Digest, Sha256};

use super::analyse::{AnalysedChange, ChangeDetails};
use super::gather::ContextSources;
use super::run::ReviewRun;
use super::weigh;
use crate::blocking::run_blocking;
use crate::engine::Engine;
use crate::model_client::ModelClient;
use crate::request_context::RequestContext;
use crate::tracker::CallTracker;

impl Engine {
    /// Sets aside the hunks that the `earlier` ones cover, and has the review announce each hunk that a later one can
    /// carry over.
    ///
    /// If a service does not say which model it has, everything is read.
    pub async fn carry_over(
        &self,
        context: &RequestContext,
        mut change: AnalysedChange,
        earlier: Vec<ReviewedHunk>,
    ) -> AnalysedChange {
        if change.excerpts.is_empty() {
            return change;
        }
        change.details.reviewer_key = self.reviewer_key(context, &change.details).await;
        if change.details.reviewer_key.is_none() {
            return change;
        }
        run_blocking(move || {
            let excerpts = std::mem::take(&mut change.excerpts);
            let method_key = |path: &str| change.details.method_key(path).unwrap_or_default();
            let HunkSplit { new, known } = split_reviewed(&earlier, excerpts, method_key);
            AnalysedChange { excerpts: new, carried: known, ..change }
        })
        .await
    }

    /// Describes all that decides a hunk's findings, besides the hunk and its file's settings.
    ///
    /// The text is only compared, so a change to its form costs no more than a second reading.
    async fn reviewer_key(&self, context: &RequestContext, change: &ChangeDetails) -> Option<String> {
        let calls = CallTracker::new(&context.deadline, context.repo.as_ref());
        let models = ModelClient::new(&*self.ports.model, &calls, change.redactor.clone());
        models.identify_generator().await;
        let generator = &models.identity(Stage::Generation).await?.model_key;
        let refiner = &models.identity(Stage::Refinement).await?.model_key;
        let limits = self.settings.review.max_hunk_findings;
        let history = (change.may_be_posted, &self.settings.history.groups, &self.settings.history.post_groups);
        let key = format!("{:?}", (env!("CARGO_PKG_VERSION"), generator, refiner, change.method, limits, history));
        (!generator.is_empty() && !refiner.is_empty()).then_some(key)
    }
}

impl ChangeDetails {
    /// Returns the record by which a later review can carry this excerpt over, if it can.
    pub(super) fn reviewed_hunk(&self, excerpt: &Excerpt, outcome: &HunkOutcome) -> Option<ReviewedHunk> {
        let method_key = self.method_key(&excerpt.path).filter(|_| outcome.is_reusable())?;
        Some(ReviewedHunk::new(excerpt, outcome.findings.clone()).with_method_key(method_key))
    }

    fn method_key(&self, path: &str) -> Option<String> {
        let mut hasher = Sha256::new().chain_update(self.reviewer_key.as_ref()?);
        hasher.update(self.policy.min_severity_for(path).name());
        for guidance in self.policy.guidance(path) {
            hasher.update([0]);
            hasher.update(guidance);
        }
        Some(hex::encode(&hasher.finalize()[..8]))
    }
}

/// Weighs the carried findings by the team's past as it is now, and records their hunks as reviewed.
pub(super) async fn record_carried_hunks(
    run: &ReviewRun<'_>,
    sources: &ContextSources<'_>,
    carried: Vec<(Excerpt, Vec<Finding>)>,
    builder: &mut ReviewBuilder,
) {
    for (excerpt, findings) in carried {
        let mut outcome = HunkOutcome { read: true, findings, ..HunkOutcome::default() };
        run.announce_reviewed(&excerpt, &outcome);
        weigh::weigh_findings(run, sources, &excerpt, &mut outcome).await;
        run.announce_findings(&outcome.findings);
        builder.record(&excerpt, outcome);
    }
}
