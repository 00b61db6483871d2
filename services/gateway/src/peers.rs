//! Where the other four services are.

use precedent_domain::Stage;
use precedent_platform::grpc::Replicas;
use precedent_settings::{Secret, Settings};

/// The replicas of each service that the gateway calls.
pub struct Peers {
    pub embedding: Replicas,
    pub search: Replicas,
    pub generation: Replicas,
    pub refinement: Replicas,
    /// The token that the gateway sends to them (`auth.service_token`).
    pub token: Option<Secret>,
}

impl Peers {
    /// Finds the services at the addresses that the settings give. They need not be running yet.
    pub fn from_settings(settings: &Settings) -> Self {
        let services = &settings.services;
        let outage_wait = services.wait.map(|wait| wait.0).unwrap_or_default();
        let replicas = |urls| Replicas::from_urls(urls, &settings.tls).with_outage_wait(outage_wait);
        Self {
            embedding: replicas(&services.embedding),
            search: replicas(&services.search),
            generation: replicas(&services.generation),
            refinement: replicas(&services.refinement),
            token: settings.auth.service_token.clone(),
        }
    }

    pub(crate) fn by_stage(&self) -> [(Stage, &Replicas); 4] {
        [
            (Stage::Embedding, &self.embedding),
            (Stage::Search, &self.search),
            (Stage::Generation, &self.generation),
            (Stage::Refinement, &self.refinement),
        ]
    }
}
