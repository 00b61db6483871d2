//! Which repositories this gateway is indexing, so that its reviews do not all repeat that work.

use parking_lot::Mutex;
use precedent_domain::Repo;

/// One entry for each piece of work that is under way.
#[derive(Default)]
pub(super) struct Indexing(Mutex<Vec<Repo>>);

/// A piece of work, which ends when this is dropped.
pub(super) struct IndexingGuard<'a> {
    indexing: &'a Indexing,
    repo: &'a Repo,
}

impl Indexing {
    pub(super) fn is_running(&self, repo: &Repo) -> bool {
        self.0.lock().contains(repo)
    }

    pub(super) fn start<'a>(&'a self, repo: &'a Repo) -> IndexingGuard<'a> {
        self.0.lock().push(repo.clone());
        IndexingGuard { indexing: self, repo }
    }
}

impl Drop for IndexingGuard<'_> {
    fn drop(&mut self) {
        let mut running = self.indexing.0.lock();
        if let Some(position) = running.iter().position(|repo| repo == self.repo) {
            running.swap_remove(position);
        }
    }
}
