//! Taking jobs from the store, and recording how each attempt ends.
//!
//! A failed attempt is repeated after `jobs.retry_delay`, which doubles each time, unless its error is permanent or it
//! was the last of `jobs.attempts`.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use futures::future::join_all;
use precedent_domain::{Error, ErrorKind};
use precedent_engine::{Deadline, catch_panic};
use precedent_store::{AttemptOutcome, Backlog, Claim, JobState, StoreError};
use precedent_text::abbreviate;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::lease::with_lease;
use super::queue::JobQueue;
use crate::metrics::METRICS;

const POLL_INTERVAL: Duration = Duration::from_secs(1);
const EXPIRY_INTERVAL: Duration = Duration::from_mins(1);
/// A job that is handed back waits this long, because the forge may still be acting on a request that was cut off.
const HAND_BACK_DELAY: Duration = Duration::from_secs(5);
const MAX_RETRY_DELAY: Duration = Duration::from_hours(1);
const MAX_NOTE_CHARS: usize = 500;

/// The code that knows what a job's payload means.
#[async_trait]
pub(crate) trait JobHandler: Send + Sync {
    /// Names the kind of a job, for logs and metrics.
    fn kind(&self, payload: &str) -> &'static str;

    /// Does a job, and returns a note on what came of it.
    async fn run(&self, claim: &Claim, deadline: &Deadline) -> Result<String, Error>;
}

#[derive(Clone)]
struct Worker {
    queue: Arc<JobQueue>,
    handler: Arc<dyn JobHandler>,
    drain: CancellationToken,
}

/// Runs each pool's jobs until `drain` is cancelled. Running jobs are then handed back, with their answers in the cache.
pub(crate) async fn run_workers(
    queue: &Arc<JobQueue>,
    pools: &[&str],
    handler: Arc<dyn JobHandler>,
    drain: &CancellationToken,
) {
    let worker = Worker { queue: queue.clone(), handler, drain: drain.clone() };
    let running_pools: Vec<_> = pools.iter().map(|pool| worker.run_pool(pool)).collect();
    tokio::join!(join_all(running_pools), drain.run_until_cancelled(watch_backlog(queue)));
}

impl Worker {
    /// Keeps up to `jobs.concurrency` of one pool's jobs running.
    async fn run_pool(&self, pool: &str) {
        let JobQueue { store, settings, wake_workers, .. } = &*self.queue;
        let mut wake = wake_workers.subscribe();
        let mut attempts = JoinSet::new();
        while !self.drain.is_cancelled() {
            // An error is dropped here, because `watch_backlog` reports a store that is down.
            if attempts.len() < settings.concurrency.get().into()
                && let Ok(Some(claim)) = store.claim_next(pool, settings.lease.0, SystemTime::now()).await
            {
                let span = tracing::info_span!("job", job.id = claim.id);
                attempts.spawn(self.clone().attempt(claim).instrument(span));
                continue;
            }
            tokio::select! {
                Some(_) = attempts.join_next() => {}
                _ = wake.changed() => {}
                () = sleep(POLL_INTERVAL) => {}
                () = self.drain.cancelled() => {}
            }
        }
        while attempts.join_next().await.is_some() {}
    }

    async fn attempt(self, claim: Claim) {
        let started = Instant::now();
        let work = with_lease(&self.queue, &claim, self.run_handler(&claim));
        let (outcome, note) = match self.drain.run_until_cancelled(work).await {
            None => (AttemptOutcome::HandedBack(HAND_BACK_DELAY), "its gateway was shut down".to_owned()),
            Some(Ok(note)) => (AttemptOutcome::Done, note),
            Some(Err(error)) => (self.outcome_of_failure(&claim, &error), error.to_string()),
        };
        let note = abbreviate(&note, MAX_NOTE_CHARS);
        observe_attempt(&claim, self.handler.kind(&claim.payload), outcome, &note, started.elapsed());
        if let Err(error) = self.queue.store.end_attempt(&claim, outcome, &note, SystemTime::now()).await {
            tracing::warn!(job_id = claim.id, %error, "the job's end was not recorded, so it will run again");
        }
    }

    async fn run_handler(&self, claim: &Claim) -> Result<String, Error> {
        // A job gets past its last attempt only if that was never ended.
        if claim.attempts > self.max_attempts() {
            return Err(Error::new(ErrorKind::Unavailable, "its gateway stopped during the last try"));
        }
        let deadline = Deadline::from_now(self.queue.attempt_timeout);
        let outcome = timeout_at(deadline.answer_due(), catch_panic(self.handler.run(claim, &deadline))).await;
        outcome.unwrap_or_else(|_| Err(deadline.error()))
    }

    fn outcome_of_failure(&self, claim: &Claim, error: &Error) -> AttemptOutcome {
        if error.is_permanent() || claim.attempts >= self.max_attempts() {
            return AttemptOutcome::Failed;
        }
        let factor = 2_u32.saturating_pow(claim.attempts - 1);
        AttemptOutcome::Retried(self.queue.settings.retry_delay.0.saturating_mul(factor).min(MAX_RETRY_DELAY))
    }

    fn max_attempts(&self) -> u32 {
        self.queue.settings.attempts.get().into()
    }
}

fn observe_attempt(claim: &Claim, kind: &str, ending: AttemptOutcome, note: &str, duration: Duration) {
    let Claim { id: job_id, pull_request, .. } = claim;
    let outcome: &str = ending.into();
    if matches!(ending, AttemptOutcome::Done | AttemptOutcome::HandedBack(_)) {
        tracing::info!(job_id, kind, pull_request, outcome, note, "ran a job");
    } else {
        tracing::warn!(job_id, kind, pull_request, outcome, note, "ran a job");
    }
    METRICS.job_attempts.with_label_values(&[kind, outcome]).inc();
    METRICS.job_wait.with_label_values(&[kind]).observe(claim.waited.as_secs_f64());
    METRICS.job_duration.with_label_values(&[kind]).observe(duration.as_secs_f64());
}

/// Keeps the counts of jobs up to date, and deletes expired jobs. It warns once for each outage of the store.
async fn watch_backlog(queue: &JobQueue) {
    let mut next_expiry = Instant::now();
    let mut was_down = false;
    loop {
        let refreshed = refresh_backlog(queue, &mut next_expiry).await;
        if let Err(error) = &refreshed
            && !was_down
        {
            tracing::warn!(%error, "no job can start");
        }
        was_down = refreshed.is_err();
        sleep(POLL_INTERVAL).await;
    }
}

async fn refresh_backlog(queue: &JobQueue, next_expiry: &mut Instant) -> Result<(), StoreError> {
    if Instant::now() >= *next_expiry {
        queue.store.expire_jobs(queue.settings.keep.0, SystemTime::now()).await?;
        *next_expiry = Instant::now() + EXPIRY_INTERVAL;
    }
    let Backlog { waiting, running, failed, overdue } = queue.store.backlog(SystemTime::now()).await?;
    queue.waiting.store(waiting, Ordering::Relaxed);
    for (state, jobs) in [(JobState::Waiting, waiting), (JobState::Running, running), (JobState::Failed, failed)] {
        METRICS.jobs.with_label_values(&[state.name()]).set(jobs);
    }
    METRICS.jobs_overdue.set(overdue.as_secs() as i64);
    Ok(())
}
