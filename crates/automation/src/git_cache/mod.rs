//! The gateway's copies of the repositories whose pull requests it reviews. No other part of it holds raw source.
//!
//! A copy is bare and shallow. Its commits are fetched by their ids, within limits of depth, bytes and time.

mod folder;

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use folder::{CacheFolder, Slot};
use precedent_domain::{Error, ErrorKind, Repo, RepoPattern, Stage};
use precedent_engine::run_blocking;
use precedent_forge::Project;
use precedent_git::{Remote, Repository};
use precedent_settings::Settings;
use precedent_store::Store;
use tokio::time::{sleep, timeout};

use crate::metrics::METRICS;

/// How often a fetch looks at its own size, or at whether another has ended.
const FETCH_POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How often a gateway looks for repositories that were forgotten through another.
const FORGET_POLL_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct GitCache {
    folder: CacheFolder,
    settings: precedent_settings::GitCache,
    ca_file: Option<PathBuf>,
}

/// A repository of the cache, which is not evicted while this lives.
pub(crate) struct CachedRepository {
    pub(crate) repository: Repository,
    _hold: File,
}

impl GitCache {
    /// Touches nothing on disk. Returns `None` if the gateway has no data folder, and the settings name no other.
    pub(crate) fn new(settings: &Settings) -> Option<Self> {
        let root = settings.git_cache.dir.clone().or_else(|| Some(settings.data_dir().ok()?.join("git")))?;
        // Git runs in the repository's folder, where a relative path would mean something else.
        let ca_file = settings.tls.ca_file.as_ref().and_then(|path| std::path::absolute(path).ok());
        Some(Self { folder: CacheFolder::new(&root), settings: settings.git_cache.clone(), ca_file })
    }

    pub(crate) fn is_enabled(&self) -> bool {
        self.settings.enabled
    }

    /// Returns the project's repository once it has `commits`.
    pub(crate) async fn fetch(&self, project: &Project, commits: &[&str]) -> Result<CachedRepository, Error> {
        let slot = self.folder.slot(&project.repo);
        let fetched = timeout(self.settings.fetch_timeout.0, self.fetch_into(&slot, project, commits)).await;
        let fetched = fetched.unwrap_or_else(|_| Err(failure("it took longer than `git_cache.fetch_timeout`")));
        if fetched.is_err() {
            METRICS.git_fetches.with_label_values(&["failed"]).inc();
            // If a review is reading the repository, the next fetch clears up instead.
            let _ = run_blocking(move || slot.delete_if_unused()).await;
        }
        fetched
    }

    /// Deletes a repository's copy at once.
    pub(crate) async fn erase(&self, repo: &Repo) -> Result<(), Error> {
        let slot = self.folder.slot(repo);
        run_blocking(move || slot.delete())
            .await
            .map_err(|error| failure(format!("cannot erase the git cache: {error}")))?;
        self.evict().await;
        Ok(())
    }

    /// Deletes the copies of forgotten repositories whenever no review is reading them. This never returns.
    pub(crate) async fn keep_forgetting(&self, store: &Store) {
        self.evict().await;
        loop {
            // A store that is down is reported by the workers, and is asked again soon.
            let forgotten = store.forgotten_repos().await.unwrap_or_default();
            let folder = self.folder.clone();
            let has_deleted = !forgotten.is_empty()
                && run_blocking(move || {
                    let is_forgotten = |repo: Repo| {
                        RepoPattern::all_covering(&repo)
                            .into_iter()
                            .any(|pattern| forgotten.contains(&pattern.to_string()))
                    };
                    let slots = folder.slots().into_iter().filter(|slot| slot.repo().is_some_and(is_forgotten));
                    slots.filter(|slot| slot.delete_if_unused().unwrap_or(false)).count() > 0
                })
                .await;
            if has_deleted {
                self.evict().await;
            }
            sleep(FORGET_POLL_INTERVAL).await;
        }
    }

    async fn fetch_into(&self, slot: &Slot, project: &Project, commits: &[&str]) -> Result<CachedRepository, Error> {
        // One repository can outgrow the whole cache, and can be evicted only while nobody holds it.
        self.evict().await;
        let repo = project.repo.clone();
        let hold = on_disk(slot, move |slot| slot.hold(&repo)).await?;
        let _right_to_fetch = loop {
            match on_disk(slot, Slot::try_start_fetch).await? {
                Some(lock) => break lock,
                None => sleep(FETCH_POLL_INTERVAL).await,
            }
        };
        let repository = Repository::init_bare(&slot.0).await.map_err(failure)?;

        let mut has_all = true;
        for commit in commits {
            has_all &= repository.has_commit(commit).await;
        }
        if !has_all {
            let authorization = project.git_authorization().await?;
            let remote = Remote { url: project.clone_url(), authorization, ca_file: self.ca_file.clone() };
            self.within_size_limit(slot, repository.fetch(&remote, commits, self.settings.depth.get().into())).await?;
            self.evict().await;
        }
        METRICS.git_fetches.with_label_values(&[if has_all { "cached" } else { "fetched" }]).inc();
        Ok(CachedRepository { repository, _hold: hold })
    }

    /// Runs `fetch`, and stops it if it brings too much.
    async fn within_size_limit(
        &self,
        slot: &Slot,
        fetch: impl Future<Output = Result<(), precedent_git::Error>>,
    ) -> Result<(), Error> {
        let size = async || on_disk(slot, |slot| Ok(slot.size())).await;
        let limit = size().await? + self.settings.max_fetch_size.bytes().min(self.settings.max_size.bytes()) as u64;
        let mut fetch = std::pin::pin!(fetch);
        loop {
            let outcome = timeout(FETCH_POLL_INTERVAL, &mut fetch).await;
            if size().await? > limit {
                return Err(failure("it is larger than `git_cache.max_fetch_size` or `git_cache.max_size`"));
            }
            if let Ok(ended) = outcome {
                return ended.map_err(failure);
            }
        }
    }

    async fn evict(&self) {
        let folder = self.folder.clone();
        let max_bytes = self.settings.max_size.bytes() as u64;
        let (bytes, evicted) = run_blocking(move || folder.evict(max_bytes)).await;
        METRICS.git_cache_bytes.set(bytes.cast_signed());
        METRICS.git_evictions.inc_by(evicted);
    }
}

async fn on_disk<T: Send + 'static>(
    slot: &Slot,
    work: impl FnOnce(&Slot) -> std::io::Result<T> + Send + 'static,
) -> Result<T, Error> {
    let slot = slot.clone();
    run_blocking(move || work(&slot)).await.map_err(|error| failure(format!("cannot use `git_cache.dir`: {error}")))
}

fn failure(cause: impl ToString) -> Error {
    Error::at(Stage::Snapshot, ErrorKind::DependencyFailed, cause)
}
