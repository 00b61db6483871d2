//! What every operation on a history works with.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use precedent_domain::Repo;
use precedent_engine::CallTracker;
use precedent_history::SimilarityScale;
use precedent_settings::Settings;
use precedent_store::Store;

use super::groups::Groups;
use super::indexing::Indexing;
use crate::clients::ServiceClients;
use crate::metrics::RepoMetrics;

/// The histories of all repositories.
pub(crate) struct History {
    pub(super) settings: precedent_settings::History,
    pub(super) store: Arc<Store>,
    pub(super) clients: Arc<ServiceClients>,
    pub(super) groups: Groups,
    pub(super) post_groups: Groups,
    pub(super) indexing: Indexing,
    pub(super) repo_metrics: Arc<RepoMetrics>,
    /// The scale of each embedding model that has been used, by the model's name.
    pub(super) scales: Mutex<HashMap<String, SimilarityScale>>,
}

/// One repository's history, for the length of one request.
#[derive(Clone, Copy)]
pub(crate) struct RepoHistory<'a> {
    pub(super) shared: &'a History,
    pub(super) store: &'a Store,
    pub(super) clients: &'a ServiceClients,
    pub(super) repo: &'a Repo,
    pub(super) calls: &'a CallTracker,
}

impl History {
    pub(crate) fn new(
        settings: &Settings,
        store: Arc<Store>,
        clients: Arc<ServiceClients>,
        repo_metrics: Arc<RepoMetrics>,
    ) -> Result<Self, precedent_settings::Error> {
        let groups = Groups::parse("history.groups", settings.history.groups.as_deref().unwrap_or_default())?;
        let post_groups =
            Groups::parse("history.post_groups", settings.history.post_groups.as_deref().unwrap_or_default())?;
        Ok(Self {
            settings: settings.history.clone(),
            store,
            clients,
            groups,
            post_groups,
            indexing: Indexing::default(),
            repo_metrics,
            scales: Mutex::default(),
        })
    }

    pub(crate) fn for_repo<'a>(&'a self, repo: &'a Repo, calls: &'a CallTracker) -> RepoHistory<'a> {
        RepoHistory { shared: self, store: &self.store, clients: &self.clients, repo, calls }
    }
}
