//! Holding a job by its lease, and with it the job's lane.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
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
    let lease = queue.settings.lease.0;
    // The last fifth of a lease is left for requests that are on their way.
    let usable_time = (lease * 4 / 5).saturating_sub(claim.leased_at.elapsed().unwrap_or_default());
    let stop_at = Mutex::new(Instant::now() + usable_time);
    let outcome = tokio::select! {
        biased;
        () = renew_until_lost(queue, claim, &stop_at) => None,
        outcome = run_until(&stop_at, work) => outcome,
    };
    outcome
        .unwrap_or_else(|| Err(Error::new(ErrorKind::Unavailable, "the lease could not be renewed; check the store")))
}

/// Runs `work`, and reads the clock before each of its steps.
///
/// A timer would not do. When a frozen process is thawed, an answer that has waited may wake the work before timers fire.
async fn run_until<T>(stop_at: &Mutex<Instant>, work: impl Future<Output = T>) -> Option<T> {
    let mut work = pin!(work);
    poll_fn(|context| {
        if Instant::now() >= *stop_at.lock() {
            return Poll::Ready(None);
        }
        work.as_mut().poll(context).map(Some)
    })
    .await
}

/// Renews a lease after each fifth of its length, and moves `stop_at` on. Returns by `stop_at` once that fails.
async fn renew_until_lost(queue: &JobQueue, claim: &Claim, stop_at: &Mutex<Instant>) {
    let lease = queue.settings.lease.0;
    let mut deadline = *stop_at.lock();
    sleep(deadline.saturating_duration_since(Instant::now() + lease * 3 / 5)).await;
    loop {
        let asked_at = Instant::now();
        match timeout_at(deadline, queue.store.renew_lease(claim, lease, SystemTime::now())).await {
            Ok(Ok(true)) => deadline = asked_at + lease * 4 / 5,
            Ok(Err(error)) if Instant::now() + lease / 5 < deadline => {
                tracing::warn!(%error, "a lease was not renewed")
            }
            _ => return,
        }
        *stop_at.lock() = deadline;
        sleep(lease / 5).await;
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

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn work_that_wakes_after_its_time_takes_no_further_step() {
        let has_posted = Cell::new(false);
        let work = async {
            sleep(Duration::from_secs(60)).await;
            has_posted.set(true);
        };
        let stop_at = Mutex::new(Instant::now() + Duration::from_secs(24));
        assert_eq!(run_until(&stop_at, work).await, None);
        assert!(!has_posted.get());
    }
}
