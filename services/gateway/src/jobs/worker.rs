//! Taking jobs from the store, and recording how each try ends.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use precedent_proto::v1::JobState;
use precedent_text::abbreviate;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tracing::Instrument;

use super::metrics::{BACKLOG, DELIVERY};
use super::task::POOLS;
use super::{Task, lease};
use crate::Gateway;
use crate::deadline::Deadline;
use crate::setback::Setback;
use crate::store::{self, Claim, Ending, state_name};

const LOOK_EVERY: Duration = Duration::from_secs(1);
const EXPIRE_EVERY: Duration = Duration::from_mins(1);
/// A request that was cut off may still be at work in the forge, and the next try must see what it has done.
const SETTLING: Duration = Duration::from_secs(5);
const MAX_RETRY_DELAY: Duration = Duration::from_hours(1);
const MAX_NOTE_CHARS: usize = 500;

/// At the drain, running jobs are handed back. Their finished hunks are in the cache.
pub(crate) async fn work(gateway: &Arc<Gateway>, drain: &CancellationToken) {
    let pools = futures::future::join_all(POOLS.map(|pool| run_pool(gateway, pool, drain)));
    tokio::join!(pools, drain.run_until_cancelled(watch_backlog(gateway)));
}

async fn run_pool(gateway: &Arc<Gateway>, pool: &str, drain: &CancellationToken) {
    let (settings, mut bell, mut running) = (&gateway.settings.jobs, gateway.queue.bell.subscribe(), JoinSet::new());
    while !drain.is_cancelled() {
        // `watch_backlog` reports a store that is down.
        if running.len() < settings.concurrency.get().into()
            && let Ok(Some(claim)) = gateway.store.claim_next(pool, settings.lease.0, SystemTime::now()).await
        {
            let span = tracing::info_span!("job", job.id = claim.id);
            running.spawn(attempt(gateway.clone(), claim, drain.clone()).instrument(span));
            continue;
        }
        tokio::select! {
            Some(_) = running.join_next() => {}
            _ = bell.changed() => {}
            () = sleep(LOOK_EVERY) => {}
            () = drain.cancelled() => {}
        }
    }
    while running.join_next().await.is_some() {}
}

async fn attempt(gateway: Arc<Gateway>, claim: Claim, drain: CancellationToken) {
    let (settings, task, started) = (&gateway.settings.jobs, Task::of(&claim), Instant::now());
    let (kind, most) = (task.as_ref().map_or("unknown", Task::kind), u32::from(settings.attempts.get()));
    let deadline = Deadline::from_now(gateway.settings.review.timeout.0);
    let work = async {
        if claim.attempts > most {
            return Err(Status::aborted("its gateway stopped during the last try").into());
        }
        let outcome = timeout_at(deadline.answer_due, Box::pin(task?.run(&gateway, &claim, &deadline))).await;
        outcome.unwrap_or_else(|_| Err(Setback::from(deadline.fault())))
    };
    let pause = settings.retry_delay.0.saturating_mul(1 << (claim.attempts - 1).min(16)).min(MAX_RETRY_DELAY);
    let (ending, outcome, note) = match drain.run_until_cancelled(lease::hold(&gateway, &claim, work)).await {
        None => (Ending::HandedBack(SETTLING), "handed_back", "its gateway was shut down".to_owned()),
        Some(Ok(note)) => (Ending::Done, "done", note),
        Some(Err(it)) if it.is_final() || claim.attempts >= most => (Ending::Failed, "failed", it.message().to_owned()),
        Some(Err(it)) => (Ending::RetryAfter(pause), "retried", it.message().to_owned()),
    };
    let (job_id, pull_request, note) = (&claim.id, &claim.pull_request, abbreviate(&note, MAX_NOTE_CHARS));
    match ending {
        Ending::Done | Ending::HandedBack(_) => tracing::info!(job_id, kind, pull_request, outcome, note, "ran a job"),
        Ending::Failed | Ending::RetryAfter(_) => {
            tracing::warn!(job_id, kind, pull_request, outcome, note, "ran a job")
        }
    }
    DELIVERY.runs.with_label_values(&[kind, outcome]).inc();
    DELIVERY.wait.with_label_values(&[kind]).observe(claim.waited.as_secs_f64());
    DELIVERY.duration.with_label_values(&[kind]).observe(started.elapsed().as_secs_f64());
    if let Err(error) = gateway.store.end_job(&claim, ending, &note, SystemTime::now()).await {
        tracing::warn!(job_id, %error, "the job's end was not recorded, so it will run again");
    }
}

async fn watch_backlog(gateway: &Gateway) {
    let (mut expired, mut was_down) = (None::<Instant>, false);
    loop {
        let counting = async {
            if expired.is_none_or(|at| at.elapsed() > EXPIRE_EVERY) {
                gateway.store.expire_jobs(gateway.settings.jobs.keep.0, SystemTime::now()).await?;
                expired = Some(Instant::now());
            }
            let backlog = gateway.store.backlog(SystemTime::now()).await?;
            for state in BACKLOG {
                let (jobs, overdue) =
                    backlog.iter().find(|it| it.0 == state_name(state)).map(|it| (it.1, it.2)).unwrap_or_default();
                DELIVERY.jobs.with_label_values(&[state_name(state)]).set(jobs);
                if state == JobState::Waiting {
                    gateway.queue.waiting.store(jobs, Ordering::Relaxed);
                    DELIVERY.oldest.set(overdue.as_secs() as i64);
                }
            }
            Ok::<_, store::Error>(())
        };
        let failure = counting.await.err();
        if let Some(error) = failure.as_ref().filter(|_| !was_down) {
            tracing::warn!(%error, "no job can start");
        }
        was_down = failure.is_some();
        sleep(LOOK_EVERY).await;
    }
}
