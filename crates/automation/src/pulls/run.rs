//! One job's or one call's work on a pull request.

use std::time::SystemTime;

use precedent_domain::{Error, Stage};
use precedent_engine::{Deadline, RequestContext, timed_step};
use precedent_review::ReviewedHunk;
use precedent_store::{PullRequestRecord, StoreError};

use crate::dependencies::Dependencies;
use crate::pull_request::PullRequestHandle;
use crate::rollout::Mode;
use crate::task::Task;

pub(crate) struct PullRun<'a> {
    pub(crate) deps: &'a Dependencies,
    /// The id of the job or the call. It is also the id of its review.
    pub(crate) id: &'a str,
    pub(crate) pull: PullRequestHandle,
    pub(crate) context: RequestContext,
    /// Whether the work gets another attempt if it fails for a reason that may pass.
    pub(crate) may_retry: bool,
}

/// What earlier reviews have left of a pull request. Only the holder of its lane may load it, as it is written back.
#[derive(Default)]
pub(super) struct PullState {
    pub(super) record: PullRequestRecord,
    pub(super) reviewed_hunks: Vec<ReviewedHunk>,
}

impl PullRun<'_> {
    pub(super) fn deadline(&self) -> &Deadline {
        &self.context.deadline
    }

    pub(crate) fn mode(&self) -> Mode {
        self.deps.rollout.mode(self.pull.repo())
    }

    /// Whether nothing may be posted on the pull request, whoever asks.
    pub(super) fn is_shadow(&self) -> bool {
        self.mode() == Mode::Shadow
    }

    pub(super) async fn load_state(&self) -> Result<PullState, Error> {
        let (record, reviewed_hunks) = self.deps.store.pull_request(self.pull.repo(), self.pull.number).await?;
        Ok(PullState { record, reviewed_hunks })
    }

    /// Saves the record and, if they are given, the reviewed hunks.
    pub(super) async fn save_state(
        &self,
        record: &PullRequestRecord,
        reviewed_hunks: Option<Vec<ReviewedHunk>>,
    ) -> Result<(), StoreError> {
        let now = SystemTime::now();
        self.deps.store.save_pull_request(self.pull.repo(), self.pull.number, record, reviewed_hunks, now).await
    }

    /// Queues another job for the same pull request.
    pub(super) async fn queue_follow_up(&self, task: &Task) -> Result<(), Error> {
        self.deps.queue.insert(&[task.to_job(self.id, Some(&self.pull))]).await?;
        Ok(())
    }

    /// Runs `work` as a review's step on the forge, for traces and metrics.
    pub(super) async fn forge_step<T>(&self, work: impl Future<Output = T>) -> T {
        timed_step(&*self.deps.review_metrics, Stage::Forge.name(), work).await
    }
}
