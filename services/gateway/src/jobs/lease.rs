//! Holding a job, and with it its lane.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, sleep, timeout_at};
use tonic::Status;

use crate::Gateway;
use crate::pulls::PullRequest;
use crate::setback::Setback;
use crate::store::{Claim, NewJob};

const LOOK_EVERY: Duration = Duration::from_millis(500);

/// Runs `work` for as long as the lease can be renewed. It stops before the lease ends, so no two holders ever post.
pub(super) async fn hold<T>(
    gateway: &Gateway,
    claim: &Claim,
    work: impl Future<Output = Result<T, Setback>>,
) -> Result<T, Setback> {
    let lease = gateway.settings.jobs.lease.0;
    let renewing = async {
        let mut renewed = Instant::now();
        loop {
            sleep(lease / 5).await;
            let asked = Instant::now();
            match timeout_at(renewed + lease * 4 / 5, gateway.store.renew(claim, lease, SystemTime::now())).await {
                Ok(Ok(true)) => renewed = asked,
                Ok(Err(error)) if renewed.elapsed() < lease * 3 / 5 => {
                    tracing::warn!(%error, "a lease was not renewed")
                }
                _ => return Status::unavailable("the lease could not be renewed; check the store"),
            }
        }
    };
    tokio::select! {
        biased;
        lost = renewing => Err(lost.into()),
        outcome = work => outcome,
    }
}

/// A call's turn to post on a pull request, among the jobs that do.
pub(crate) struct Lane {
    gateway: Arc<Gateway>,
    job: NewJob,
}

impl Lane {
    pub(crate) fn new(gateway: &Arc<Gateway>, id: &str, pull: &PullRequest) -> Self {
        let (id, repo, lane) = (id.to_owned(), pull.project.repo.to_string(), pull.link());
        let job =
            NewJob { id, kind: "call", repo, pull_request: lane.clone(), lane, pool: "call", task: String::new() };
        Self { gateway: gateway.clone(), job }
    }

    /// Waits until nothing else runs in the lane.
    pub(crate) async fn enter(&self) -> Result<Claim, Setback> {
        let (store, lease) = (&self.gateway.store, self.gateway.settings.jobs.lease.0);
        loop {
            let now = SystemTime::now();
            store.add_jobs(std::slice::from_ref(&self.job), now).await?;
            if let Some(claim) = store.claim(&self.job.id, lease, now).await? {
                return Ok(claim);
            }
            store.delete_job(&self.job.id).await?;
            sleep(LOOK_EVERY).await;
        }
    }

    /// Leaves the lane before it returns, because a command's private gateway ends with its answer.
    pub(crate) async fn hold<T>(
        &self,
        claim: &Claim,
        work: impl Future<Output = Result<T, Setback>>,
    ) -> Result<T, Setback> {
        let outcome = hold(&self.gateway, claim, work).await;
        drop(tokio::time::timeout(LOOK_EVERY, self.gateway.store.delete_job(&self.job.id)).await);
        outcome
    }
}

/// For a call that is cancelled. If this fails too, the lease runs out.
impl Drop for Lane {
    fn drop(&mut self) {
        let (gateway, id) = (self.gateway.clone(), std::mem::take(&mut self.job.id));
        tokio::spawn(async move { gateway.store.delete_job(&id).await });
    }
}
