//! The folder of shards, which several processes take turns with.
//!
//! Only one process can have the shards open, and two lock files pass them on:
//!
//! - A process holds `lock` for as long as it has the shards open.
//! - A process holds `wanted` while it waits for `lock`. The owner watches `wanted`, and when that is taken, closes
//!   the shards as soon as its calls under way have ended.
//!
//! Every process passes through `wanted` first, so one that has just given way cannot take the folder straight back.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use precedent_settings::data_lock_file;
use qdrant_edge::OperationResult;

use super::shard::{IfMissing, Shard};
use crate::error::Error;

/// How often a process looks whether it can have the folder, or should give it up.
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long a call waits for another process to close the index.
const LOCK_TIMEOUT: Duration = Duration::from_mins(1);
/// The free space that a write needs, because it may start two log files of 32 MiB each.
///
/// Space is checked beforehand because the engine writes through memory maps, which end the process on a full disk.
const FREE_MIB_TO_WRITE: u64 = 96;
/// The free space that opening the shards needs.
const FREE_MIB_TO_OPEN: u64 = 4;

/// The open folder, while it is this process's turn. The mutex is held during the wait for that turn.
type OpenFolderSlot = tokio::sync::Mutex<Option<Arc<OpenFolder>>>;

pub(super) struct IndexFolder {
    path: PathBuf,
    slot: Arc<OpenFolderSlot>,
}

/// The shards that this process has open, and its right to them.
///
/// The order of the fields matters: the shards are dropped, and so flushed, before the lock is released.
struct OpenFolder {
    shards: Mutex<HashMap<String, Arc<Shard>>>,
    _lock: File,
}

struct LockFiles {
    lock: File,
    wanted: File,
}

impl IndexFolder {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, slot: Arc::default() }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Creates the folder and its lock files, where they are missing.
    pub(super) fn create(&self) -> Result<(), Error> {
        self.lock_files().map(drop)
    }

    pub(super) fn check_writable(&self) -> Result<(), Error> {
        self.create()?;
        self.check_free_space(FREE_MIB_TO_WRITE)
    }

    /// Lists the names in the folder, which needs no turn with it.
    pub(super) fn file_names(&self) -> Result<Vec<String>, Error> {
        self.create()?;
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.path).map_err(|cause| self.unusable(cause))? {
            let entry = entry.map_err(|cause| self.unusable(cause))?;
            names.extend(entry.file_name().into_string());
        }
        Ok(names)
    }

    /// Runs `work` on a collection's shard, on a thread that may block. A skipped shard gives `T`'s default.
    pub(super) async fn with_shard<T: Default + Send + 'static>(
        &self,
        collection: String,
        if_missing: IfMissing,
        work: impl FnOnce(&Shard) -> OperationResult<T> + Send + 'static,
    ) -> Result<T, Error> {
        let folder = self.open().await?;
        let path = self.path.join(&collection);
        let shown_path = path.display().to_string();
        let task = tokio::task::spawn_blocking(move || match folder.shard(collection, &path, if_missing)? {
            Some(shard) => work(&shard),
            None => Ok(T::default()),
        });
        let cause = match task.await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => precedent_text::first_line(error),
            Err(panic) => panic.to_string(),
        };
        Err(Error::Embedded { path: shown_path, cause })
    }

    /// Returns the open folder, after waiting for this process's turn if another has it.
    async fn open(&self) -> Result<Arc<OpenFolder>, Error> {
        let mut slot = self.slot.lock().await;
        if let Some(folder) = &*slot {
            return Ok(folder.clone());
        }
        let LockFiles { lock, wanted } = self.lock_files()?;
        self.check_free_space(FREE_MIB_TO_OPEN)?;

        let deadline = Instant::now() + LOCK_TIMEOUT;
        self.acquire(&wanted, deadline).await?;
        self.acquire(&lock, deadline).await?;
        wanted.unlock().map_err(|cause| self.unusable(cause))?;
        tokio::spawn(close_when_wanted(Arc::downgrade(&self.slot), wanted));

        let folder = Arc::new(OpenFolder { shards: Mutex::default(), _lock: lock });
        *slot = Some(folder.clone());
        Ok(folder)
    }

    async fn acquire(&self, lock_file: &File, deadline: Instant) -> Result<(), Error> {
        loop {
            match lock_file.try_lock() {
                Ok(()) => return Ok(()),
                Err(TryLockError::Error(cause)) => return Err(self.unusable(cause)),
                Err(TryLockError::WouldBlock) if Instant::now() > deadline => {
                    return Err(Error::InUse { path: self.path.display().to_string() });
                }
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL_INTERVAL).await,
            }
        }
    }

    fn lock_files(&self) -> Result<LockFiles, Error> {
        let open = |name| data_lock_file(&self.path, name).map_err(|cause| self.unusable(cause));
        Ok(LockFiles { lock: open("lock")?, wanted: open("wanted")? })
    }

    fn check_free_space(&self, mebibytes: u64) -> Result<(), Error> {
        let disk = nix::sys::statvfs::statvfs(&self.path).map_err(|cause| self.unusable(cause.into()))?;
        let free_bytes = u128::from(disk.blocks_available()) * u128::from(disk.fragment_size());
        // Some file systems do not tell their size.
        let is_size_known = disk.blocks() != 0;
        if is_size_known && free_bytes >> 20 < mebibytes.into() {
            return Err(Error::DiskFull { path: self.path.display().to_string(), mebibytes });
        }
        Ok(())
    }

    fn unusable(&self, cause: io::Error) -> Error {
        Error::UnusableFolder { path: self.path.display().to_string(), cause }
    }
}

impl OpenFolder {
    /// Returns a collection's shard, which is loaded from `path` on its first use.
    fn shard(&self, collection: String, path: &Path, if_missing: IfMissing) -> OperationResult<Option<Arc<Shard>>> {
        let mut shards = self.shards.lock();
        if !shards.contains_key(&collection)
            && let Some(shard) = Shard::open(path, if_missing)?
        {
            shards.insert(collection.clone(), Arc::new(shard));
        }
        Ok(shards.get(&collection).cloned())
    }
}

/// Watches the lock file `wanted`, and gives up the folder when another process holds that.
async fn close_when_wanted(slot: Weak<OpenFolderSlot>, wanted: File) {
    loop {
        tokio::time::sleep(LOCK_POLL_INTERVAL).await;
        let Some(slot) = slot.upgrade() else {
            return;
        };
        let is_unwanted = wanted.try_lock().is_ok() && wanted.unlock().is_ok();
        if !is_unwanted {
            // Calls that are under way keep the folder open until they end. Closing it flushes, which blocks.
            let folder = slot.lock().await.take();
            tokio::task::spawn_blocking(move || drop(folder));
            return;
        }
    }
}
