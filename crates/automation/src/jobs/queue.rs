//! Adding jobs. Jobs that arrive during one write share the next, so that a burst costs few writes to disk.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use precedent_domain::{Error, ErrorKind};
use precedent_settings::Settings;
use precedent_store::{NewJob, Store};
use tokio::sync::{oneshot, watch};

/// Both databases limit the number of values in one statement.
const MAX_JOBS_PER_INSERT: usize = 128;

/// One gateway's view of the jobs in the store.
pub(crate) struct JobQueue {
    pub(super) store: Arc<Store>,
    pub(super) settings: precedent_settings::Jobs,
    /// The time limit of one attempt (`review.timeout`).
    pub(super) attempt_timeout: Duration,
    /// The number of waiting jobs at the last count, and of those that this gateway has added since.
    pub(super) waiting: AtomicI64,
    /// A signal that tells this gateway's workers to look for a job. The workers of other gateways poll.
    pub(super) wake_workers: watch::Sender<()>,
    unwritten: Mutex<Vec<UnwrittenJob>>,
    write_lock: tokio::sync::Mutex<()>,
}

struct UnwrittenJob {
    job: NewJob,
    /// The caller of [`JobQueue::enqueue`] waits here to hear whether the job is new.
    reply: oneshot::Sender<Result<bool, Error>>,
}

impl JobQueue {
    pub(crate) fn new(settings: &Settings, store: Arc<Store>) -> Self {
        Self {
            store,
            settings: settings.jobs.clone(),
            attempt_timeout: settings.review.timeout.0,
            waiting: AtomicI64::new(0),
            wake_workers: watch::Sender::default(),
            unwritten: Mutex::default(),
            write_lock: tokio::sync::Mutex::default(),
        }
    }

    /// Adds a job from outside, unless `jobs.max_waiting` are waiting. Returns whether it is new, once it is on disk.
    pub(crate) async fn enqueue(self: &Arc<Self>, job: NewJob) -> Result<bool, Error> {
        if self.waiting.load(Ordering::Relaxed) >= self.settings.max_waiting.get().into() {
            return Err(Error::new(ErrorKind::Overloaded, "`jobs.max_waiting` jobs are waiting; try again later"));
        }
        let (reply, is_new) = oneshot::channel();
        self.unwritten.lock().push(UnwrittenJob { job, reply });
        // The write has a task of its own, because it also serves other callers, and this one may hang up.
        tokio::spawn(self.clone().write_batch());
        is_new.await.unwrap_or_else(|_| Err(Error::new(ErrorKind::Unavailable, "the gateway is stopping")))
    }

    /// Inserts jobs without checking `jobs.max_waiting`, as a job does for its follow-ups. Returns the new ones' ids.
    pub(crate) async fn insert(&self, jobs: &[NewJob]) -> Result<HashSet<String>, Error> {
        let mut new_ids = HashSet::new();
        for batch in jobs.chunks(MAX_JOBS_PER_INSERT) {
            new_ids.extend(self.store.add_jobs(batch, SystemTime::now()).await?);
        }
        self.waiting.fetch_add(new_ids.len() as i64, Ordering::Relaxed);
        self.wake_workers.send_replace(());
        Ok(new_ids)
    }

    /// Makes a failed job wait again. Returns false if the job had not failed.
    pub(crate) async fn retry_failed(&self, id: &str) -> Result<bool, Error> {
        let is_requeued = self.store.requeue_failed_job(id, SystemTime::now()).await?;
        self.wake_workers.send_replace(());
        Ok(is_requeued)
    }

    async fn write_batch(self: Arc<Self>) {
        let _writing = self.write_lock.lock().await;
        let (jobs, replies): (Vec<_>, Vec<_>) = {
            let mut unwritten = self.unwritten.lock();
            let batch_size = unwritten.len().min(MAX_JOBS_PER_INSERT);
            unwritten.drain(..batch_size).map(|UnwrittenJob { job, reply }| (job, reply)).unzip()
        };
        if jobs.is_empty() {
            return;
        }
        let mut inserted = self.insert(&jobs).await;
        for (job, reply) in jobs.iter().zip(replies) {
            // The id is removed, so that only the first of two copies in a batch counts as new.
            let is_new = match &mut inserted {
                Ok(new_ids) => Ok(new_ids.remove(&job.id)),
                Err(error) => Err(error.clone()),
            };
            let _ = reply.send(is_new);
        }
    }
}
