//! What all the steps of one review share.

use std::sync::Arc;

use precedent_domain::{Error, ErrorKind, Excerpt, FailureReason, Finding, HunkOutcome, Repo};
use precedent_settings::Settings;

use super::analyse::ChangeDetails;
use super::event::{Event, OnEvent};
use crate::cached_model::CachedModel;
use crate::deadline::Deadline;
use crate::engine::Engine;
use crate::fairness::Permit;
use crate::metrics::{QUEUE_STEP, timed_step};
use crate::request_context::{RequestContext, Tenant};
use crate::tracker::CallTracker;

/// One review in progress.
pub(super) struct ReviewRun<'a> {
    pub(super) engine: &'a Engine,
    pub(super) repo: Option<&'a Repo>,
    pub(super) calls: &'a CallTracker,
    pub(super) model: CachedModel<'a>,
    /// The details are shared with the steps that run on blocking threads.
    pub(super) change: Arc<ChangeDetails>,
    tenant: Tenant,
    on_event: OnEvent<'a>,
}

impl<'a> ReviewRun<'a> {
    pub(super) fn new(
        engine: &'a Engine,
        context: &'a RequestContext,
        calls: &'a CallTracker,
        change: ChangeDetails,
        on_event: OnEvent<'a>,
    ) -> Self {
        let repo = context.repo.as_ref();
        let model = CachedModel::new(engine, calls, repo.filter(|_| change.uses_cache), change.redactor.clone());
        Self { engine, repo, calls, model, change: Arc::new(change), tenant: context.tenant(), on_event }
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.engine.settings
    }

    pub(super) fn deadline(&self) -> &Deadline {
        self.calls.deadline()
    }

    /// Waits until it is this review's turn to give the models work.
    pub(super) async fn model_permit(&self) -> Result<Permit<'_>, Error> {
        self.engine.model_permit(&self.tenant, self.deadline()).await
    }

    /// Waits for a [`Self::model_permit`] on behalf of a hunk, and records how long that took.
    pub(super) async fn wait_in_queue(&self) -> Result<Permit<'_>, Error> {
        timed_step(&*self.engine.ports.metrics, QUEUE_STEP, self.model_permit()).await
    }

    pub(super) fn announce(&self, event: Event<'_>) {
        (self.on_event)(event);
    }

    /// Announces an excerpt whose findings are not yet weighed, if a later review can carry it over.
    pub(super) fn announce_reviewed(&self, excerpt: &Excerpt, outcome: &HunkOutcome) {
        if let Some(hunk) = self.change.reviewed_hunk(excerpt, outcome) {
            self.announce(Event::HunkReviewed(&hunk));
        }
    }

    pub(super) fn announce_findings(&self, findings: &[Finding]) {
        for finding in findings {
            self.announce(Event::Finding(finding));
        }
    }
}

/// Records that a hunk was not reviewed to the end, which fails its file.
pub(super) fn fail_hunk(outcome: &mut HunkOutcome, error: &Error) {
    let reason = if error.kind == ErrorKind::DeadlineExceeded { FailureReason::Deadline } else { FailureReason::Error };
    outcome.loss.get_or_insert(reason);
    outcome.problems.push(error.to_problem());
}
