//! Holding a job by its lease, and with it the job's lane.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use precedent_domain::{Error, ErrorKind, Repo};
use precedent_store::{Claim, NewJob};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::queue::JobQueue;

const LANE_POLL_INTERVAL: Duration = Duration::from_millis(500);
const LANE_RELEASE_TIMEOUT: Duration = Duration::from_millis(500);

/// Runs `work` for as long as the lease can be renewed. It stops before the lease ends, so two holders never both post.
pub(super) async fn with_lease<T>(
    queue: &JobQueue,
    claim: &Claim,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    tokio::select! {
        biased;
        () = renew_until_lost(queue, claim) => {
            Err(Error::new(ErrorKind::Unavailable, "the lease could not be renewed; check the store"))
        }
        outcome = work => outcome,
    }
}

/// Renews a lease after each fifth of its length, and returns with at least a fifth to spare once that fails.
async fn renew_until_lost(queue: &JobQueue, claim: &Claim) {
    let lease = queue.settings.lease.0;
    let mut renewed_at = Instant::now();
    loop {
        sleep(lease / 5).await;
        let asked_at = Instant::now();
        let renewing = queue.store.renew_lease(claim, lease, SystemTime::now());
        match timeout_at(renewed_at + lease * 4 / 5, renewing).await {
            Ok(Ok(true)) => renewed_at = asked_at,
            Ok(Err(error)) if renewed_at.elapsed() < lease * 3 / 5 => tracing::warn!(%error, "a lease was not renewed"),
            _ => return,
        }
    }
}

/// A gRPC call's hold on a pull request's lane, so that it never posts while a job does.
///
/// It takes the form of a job that no worker picks up.
pub(crate) struct LaneLock {
    queue: Arc<JobQueue>,
    job: NewJob,
}

impl LaneLock {
    pub(crate) fn new(queue: &Arc<JobQueue>, id: &str, repo: &Repo, pull_request_url: String) -> Self {
        let job = NewJob {
            id: id.to_owned(),
            kind: "call",
            repo: repo.to_string(),
            lane: pull_request_url.clone(),
            pull_request: pull_request_url,
            pool: NewJob::CALL_POOL,
            payload: String::new(),
        };
        Self { queue: queue.clone(), job }
    }

    /// Waits until nothing else runs in the lane.
    pub(crate) async fn acquire(&self) -> Result<Claim, Error> {
        let store = &self.queue.store;
        loop {
            let now = SystemTime::now();
            store.add_jobs(std::slice::from_ref(&self.job), now).await?;
            if let Some(claim) = store.claim(&self.job.id, self.queue.settings.lease.0, now).await? {
                return Ok(claim);
            }
            store.delete_job(&self.job.id).await?;
            sleep(LANE_POLL_INTERVAL).await;
        }
    }

    /// Runs `work` in the lane, and frees the lane before returning, because a command's own gateway ends with its answer.
    pub(crate) async fn run<T>(&self, claim: &Claim, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let outcome = with_lease(&self.queue, claim, work).await;
        let _ = timeout(LANE_RELEASE_TIMEOUT, self.queue.store.delete_job(&self.job.id)).await;
        outcome
    }
}

/// Frees the lane of a call that is cancelled. If that fails too, the lease runs out.
impl Drop for LaneLock {
    fn drop(&mut self) {
        let store = self.queue.store.clone();
        let id = std::mem::take(&mut self.job.id);
        tokio::spawn(async move { store.delete_job(&id).await });
    }
}
