//! Wiring: the gateway's long-lived parts, and how they are connected.

use std::sync::Arc;

use precedent_automation::Automation;
use precedent_engine::{Engine, Ports};
use precedent_settings::Settings;
use precedent_store::Store;
use tokio_util::sync::CancellationToken;

use crate::answer_cache::StoredAnswers;
use crate::byte_budget::ByteBudget;
use crate::clients::ServiceClients;
use crate::history::History;
use crate::metrics::{EngineMetrics, RepoMetrics};
use crate::peers::Peers;
use crate::reviews::Reviews;

/// The parts that the faces call. No part knows this struct: each holds only the others that it needs.
pub(crate) struct Components {
    pub(crate) settings: Settings,
    pub(crate) store: Arc<Store>,
    pub(crate) clients: Arc<ServiceClients>,
    pub(crate) history: Arc<History>,
    pub(crate) engine: Arc<Engine>,
    pub(crate) reviews: Arc<Reviews>,
    pub(crate) automation: Arc<Automation>,
    pub(crate) byte_budget: ByteBudget,
    /// The signal that makes every call's deadline pass.
    pub(crate) halt: CancellationToken,
}

impl Components {
    pub(crate) fn new(
        settings: &Settings,
        peers: Peers,
        halt: CancellationToken,
    ) -> Result<Self, Box<dyn std::error::Error>> {
        let store = Arc::new(Store::new(settings)?);
        let clients = Arc::new(ServiceClients::new(peers));
        let repo_metrics = Arc::new(RepoMetrics::new(settings.metrics.max_repos));
        let history = Arc::new(History::new(settings, store.clone(), clients.clone(), repo_metrics.clone())?);
        let metrics = Arc::new(EngineMetrics);

        let ports = Ports {
            model: clients.clone(),
            precedents: history.clone(),
            answers: Arc::new(StoredAnswers(store.clone())),
            metrics: metrics.clone(),
        };
        let engine = Arc::new(Engine::new(settings, ports));
        let byte_budget = ByteBudget::new(settings.gateway.max_bytes.bytes());
        let reviews = Arc::new(Reviews::new(
            engine.clone(),
            store.clone(),
            history.clone(),
            repo_metrics,
            byte_budget.clone(),
            settings.review.daily_tokens.map(|limit| limit.0),
        ));
        let automation = Arc::new(Automation::new(settings, store.clone(), reviews.clone(), metrics)?);
        Ok(Self { settings: settings.clone(), store, clients, history, engine, reviews, automation, byte_budget, halt })
    }
}
