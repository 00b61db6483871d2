//! The folder of shards. Only one process can have it open, and closes it when it is idle and another is waiting.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use qdrant_edge::OperationResult;

use super::shard::Shard;
use crate::index::Error;

/// How often a process looks whether it can have the folder, or should give it up.
const POLL: Duration = Duration::from_millis(50);
/// How long a call waits for another process to close the index.
const PATIENCE: Duration = Duration::from_mins(1);
/// Held by the process that has the folder open, and by one that is waiting for it.
const LOCKS: [&str; 2] = ["lock", "wanted"];
/// The engine writes through memory maps, which on a full disk end the process. A write may start two log files of 32 MiB.
const MEGABYTES_TO_WRITE: u64 = 96;
const MEGABYTES_TO_OPEN: u64 = 4;

type Slot = tokio::sync::Mutex<Option<Arc<Open>>>;

pub(super) struct Folder {
    pub(super) path: PathBuf,
    open: Arc<Slot>,
}

/// The shards are dropped, and so flushed, before the lock.
struct Open {
    shards: Mutex<HashMap<String, Arc<Shard>>>,
    _lock: File,
}

impl Folder {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, open: Arc::default() }
    }

    pub(super) fn unusable(&self, cause: std::io::Error) -> Error {
        Error::Folder { path: self.path.display().to_string(), cause }
    }

    pub(super) fn lock_files(&self) -> Result<(File, File), Error> {
        let [lock, wanted] = LOCKS.map(|it| precedent_platform::data_lock_file(&self.path, it));
        lock.and_then(|lock| Ok((lock, wanted?))).map_err(|cause| self.unusable(cause))
    }

    fn has_room(&self, megabytes: u64) -> Result<(), Error> {
        let disk = nix::sys::statvfs::statvfs(&self.path).map_err(|cause| self.unusable(cause.into()))?;
        let free = u128::from(disk.blocks_available()) * u128::from(disk.fragment_size());
        // Some file systems do not tell their size.
        let has_room = disk.blocks() == 0 || free >> 20 >= megabytes.into();
        has_room.then_some(()).ok_or_else(|| Error::Full { path: self.path.display().to_string(), megabytes })
    }

    pub(super) fn check_writable(&self) -> Result<(), Error> {
        self.lock_files().and_then(|_| self.has_room(MEGABYTES_TO_WRITE))
    }

    async fn open(&self) -> Result<Arc<Open>, Error> {
        let mut slot = self.open.lock().await;
        if let Some(open) = &*slot {
            return Ok(open.clone());
        }
        let ((lock, wanted), started) = (self.lock_files()?, Instant::now());
        self.has_room(MEGABYTES_TO_OPEN)?;
        // Passing through `wanted` first keeps a process that has just given way from taking the folder back.
        for file in [&wanted, &lock] {
            while let Err(error) = file.try_lock() {
                match error {
                    TryLockError::Error(cause) => return Err(self.unusable(cause)),
                    _ if started.elapsed() > PATIENCE => return Err(Error::InUse(self.path.display().to_string())),
                    _ => tokio::time::sleep(POLL).await,
                }
            }
        }
        wanted.unlock().map_err(|cause| self.unusable(cause))?;
        tokio::spawn(give_way(Arc::downgrade(&self.open), wanted));
        Ok(slot.insert(Arc::new(Open { shards: Mutex::default(), _lock: lock })).clone())
    }

    /// Runs `work` on a collection's shard. One that does not exist is created only if its `dimensions` are given.
    pub(super) async fn with_shard<T: Default + Send + 'static>(
        &self,
        collection: String,
        dimensions: Option<usize>,
        work: impl FnOnce(&Shard) -> OperationResult<T> + Send + 'static,
    ) -> Result<T, Error> {
        let (open, path) = (self.open().await?, self.path.join(&collection));
        let shown = path.display().to_string();
        let task = tokio::task::spawn_blocking(move || {
            let mut shards = open.shards.lock().unwrap_or_else(PoisonError::into_inner);
            if !shards.contains_key(&collection) {
                shards.extend(Shard::open(&path, dimensions)?.map(|shard| (collection.clone(), Arc::new(shard))));
            }
            let shard = shards.get(&collection).cloned();
            drop(shards);
            shard.map_or_else(|| Ok(T::default()), |shard| work(&shard))
        });
        let result = task.await.map_err(|panic| panic.to_string());
        let result = result.and_then(|result| result.map_err(precedent_text::first_line));
        result.map_err(|cause| Error::Embedded { path: shown, cause })
    }
}

async fn give_way(slot: Weak<Slot>, wanted: File) {
    loop {
        tokio::time::sleep(POLL).await;
        let Some(slot) = slot.upgrade() else { return };
        if wanted.try_lock().is_ok() && wanted.unlock().is_ok() {
            continue;
        }
        // Calls that are under way keep it open until they end.
        let open = slot.lock().await.take();
        return drop(tokio::task::spawn_blocking(move || drop(open)));
    }
}
