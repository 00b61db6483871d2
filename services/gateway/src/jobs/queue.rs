//! Adding jobs. Those that arrive while one write is under way share the next, so a burst costs few writes to disk.

use std::collections::HashSet;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::SystemTime;

use precedent_platform::settings::{self, Settings};
use tokio::sync::{oneshot, watch};
use tonic::Status;

use super::installation;
use super::metrics::DELIVERY;
use crate::Gateway;
use crate::store::NewJob;

/// Both databases limit the values of one statement.
const MAX_ROWS: usize = 128;

type Pending = (NewJob, oneshot::Sender<Result<bool, Status>>);

#[derive(Default)]
pub(crate) struct Queue {
    pending: Mutex<Vec<Pending>>,
    writer: tokio::sync::Mutex<()>,
    /// As last counted, with what this gateway has added since.
    pub(super) waiting: AtomicI64,
    /// Tells this gateway's workers to look. Those of others look every second.
    pub(super) bell: watch::Sender<()>,
}

impl Queue {
    pub(crate) fn new(settings: &Settings) -> Result<Self, settings::Error> {
        LazyLock::force(&DELIVERY);
        installation::address(settings)?;
        Ok(Self::default())
    }
}

/// Returns once the job is on disk. False if it was there already.
pub(crate) async fn enqueue(gateway: &Arc<Gateway>, job: NewJob) -> Result<bool, Status> {
    if gateway.queue.waiting.load(Ordering::Relaxed) >= gateway.settings.jobs.max_waiting.get().into() {
        return Err(Status::resource_exhausted("`jobs.max_waiting` jobs are waiting; try again later"));
    }
    let (sender, outcome) = oneshot::channel();
    gateway.queue.pending.lock().unwrap_or_else(PoisonError::into_inner).push((job, sender));
    // In a task of its own, because it also writes for others, and this caller may hang up.
    tokio::spawn(write(gateway.clone()));
    outcome.await.unwrap_or_else(|_| Err(Status::unavailable("the gateway is stopping")))
}

async fn write(gateway: Arc<Gateway>) {
    let (queue, _turn) = (&gateway.queue, gateway.queue.writer.lock().await);
    let (jobs, senders): (Vec<_>, Vec<_>) = {
        let mut pending = queue.pending.lock().unwrap_or_else(PoisonError::into_inner);
        let count = pending.len().min(MAX_ROWS);
        pending.drain(..count).unzip()
    };
    if jobs.is_empty() {
        return;
    }
    let mut added = gateway.add_jobs(&jobs).await.map(HashSet::<_>::from_iter).map_err(Status::from);
    for (job, sender) in jobs.iter().zip(senders) {
        drop(sender.send(added.as_mut().map(|ids| ids.remove(&job.id)).map_err(|status| status.clone())));
    }
}

impl Gateway {
    /// Whatever the backlog. Gives the ids of those that are new.
    pub(crate) async fn add_jobs(&self, jobs: &[NewJob]) -> Result<Vec<String>, crate::store::Error> {
        let mut added = Vec::new();
        for jobs in jobs.chunks(MAX_ROWS) {
            added.extend(self.store.add_jobs(jobs, SystemTime::now()).await?);
        }
        self.queue.waiting.fetch_add(added.len() as i64, Ordering::Relaxed);
        self.queue.bell.send_replace(());
        Ok(added)
    }
}
