//! The git cache on disk: one bare repository for each of the forges' repositories. Everything here blocks.
//!
//! Beside each repository are two lock files, which also hold between processes. A review shares one for as long as it
//! reads, so that nothing is evicted under it. The other is held by the one fetch that may run at a time.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use precedent_domain::Repo;
use sha2::{Digest, Sha256};

/// The folder that holds this version of the cache's layout.
const VERSION: &str = "v1";
/// The file in a repository that has its name. It is written at each use.
const NAME_FILE: &str = "precedent-repo";
const OWNER_ONLY: u32 = 0o700;

#[derive(Clone)]
pub(super) struct CacheFolder(PathBuf);

/// The place of one repository, which need not exist.
#[derive(Clone)]
pub(super) struct Slot(pub(super) PathBuf);

impl CacheFolder {
    pub(super) fn new(root: &Path) -> Self {
        Self(root.join(VERSION))
    }

    pub(super) fn slot(&self, repo: &Repo) -> Slot {
        Slot(self.0.join(hex::encode(&Sha256::digest(repo.as_str())[..16])))
    }

    pub(super) fn slots(&self) -> Vec<Slot> {
        entries(&self.0).filter(|path| path.is_dir()).map(Slot).collect()
    }

    /// Deletes the least recently used repositories that nobody reads, until all have at most `max_bytes` together.
    ///
    /// Returns the size that is left, and the number that were deleted.
    pub(super) fn evict(&self, max_bytes: u64) -> (u64, u64) {
        let mut slots: Vec<_> = self.slots().into_iter().map(|slot| (slot.last_use(), slot.size(), slot)).collect();
        slots.sort_by_key(|&(last_use, ..)| last_use);
        let mut total: u64 = slots.iter().map(|(_, size, _)| size).sum();
        let mut evicted = 0;
        for (_, size, slot) in slots {
            if total > max_bytes && slot.delete_if_unused().unwrap_or(false) {
                total -= size;
                evicted += 1;
            }
        }
        (total, evicted)
    }
}

impl Slot {
    /// Makes the folder, and keeps it from being evicted until the returned file is dropped.
    pub(super) fn hold(&self, repo: &Repo) -> io::Result<File> {
        let mut folders = DirBuilder::new();
        folders.recursive(true).mode(OWNER_ONLY).create(self.0.parent().unwrap_or(&self.0))?;
        let lock = self.lock_file("use")?;
        lock.lock_shared()?;
        folders.create(&self.0)?;
        fs::write(self.0.join(NAME_FILE), repo.as_str())?;
        Ok(lock)
    }

    /// Returns the right to fetch, unless another has it. What a killed fetch has left behind is deleted.
    pub(super) fn try_start_fetch(&self) -> io::Result<Option<File>> {
        let Some(lock) = self.try_lock("fetch")? else { return Ok(None) };
        let is_leftover = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with("tmp_") || name.ends_with(".lock")
        };
        for folder in ["", "objects/pack", "refs/fetched"] {
            entries(&self.0.join(folder)).filter(is_leftover).try_for_each(fs::remove_file)?;
        }
        Ok(Some(lock))
    }

    pub(super) fn repo(&self) -> Option<Repo> {
        fs::read_to_string(self.0.join(NAME_FILE)).ok()?.parse().ok()
    }

    pub(super) fn size(&self) -> u64 {
        size_of_tree(&self.0)
    }

    /// Deletes the repository, even if a review is reading it.
    pub(super) fn delete(&self) -> io::Result<()> {
        if self.0.exists() { fs::remove_dir_all(&self.0) } else { Ok(()) }
    }

    /// Returns whether the repository was deleted.
    pub(super) fn delete_if_unused(&self) -> io::Result<bool> {
        let Some(_lock) = self.try_lock("use")? else { return Ok(false) };
        self.delete().map(|()| true)
    }

    fn last_use(&self) -> Option<SystemTime> {
        self.0.join(NAME_FILE).metadata().ok()?.modified().ok()
    }

    fn try_lock(&self, purpose: &str) -> io::Result<Option<File>> {
        let lock = self.lock_file(purpose)?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(lock)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn lock_file(&self, purpose: &str) -> io::Result<File> {
        File::options().create(true).append(true).read(true).open(self.0.with_extension(purpose))
    }
}

/// Lists a folder. A file that goes meanwhile, or a folder that is not there, is no error.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn size_of_tree(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => entries(path).map(|entry| size_of_tree(&entry)).sum(),
        Ok(metadata) => metadata.len(),
        Err(_) => 0,
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_least_recently_used_repository_goes_first_unless_it_is_being_read() {
        let root = tempfile::tempdir().unwrap();
        let cache = CacheFolder::new(root.path());
        let mut holds = Vec::new();
        for (age, name) in [(3, "a.com/read"), (2, "a.com/old"), (1, "a.com/new")] {
            let repo: Repo = name.parse().unwrap();
            let slot = cache.slot(&repo);
            holds.push(slot.hold(&repo).unwrap());
            fs::write(slot.0.join("pack"), [0; 1000]).unwrap();
            let last_use = SystemTime::now() - Duration::from_hours(age);
            File::options().write(true).open(slot.0.join(NAME_FILE)).unwrap().set_modified(last_use).unwrap();
        }
        holds.truncate(1);

        assert_eq!(cache.evict(2500).1, 1);
        let mut left: Vec<_> = cache.slots().iter().map(|slot| slot.repo().unwrap().to_string()).collect();
        left.sort();
        assert_eq!(left, ["a.com/new", "a.com/read"]);
    }
}
