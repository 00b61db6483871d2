//! Where the other four services are.

use precedent_platform::grpc::Replicas;
use precedent_platform::settings::{Secret, Settings};
use precedent_review::Stage;

pub struct Peers {
    pub embedding: Replicas,
    pub search: Replicas,
    pub generation: Replicas,
    pub refinement: Replicas,
    /// What the gateway shows them.
    pub token: Option<Secret>,
}

impl Peers {
    /// Services in other processes. They need not be running yet.
    pub fn at(settings: &Settings) -> Self {
        let wait = settings.services.wait.map(|it| it.0).unwrap_or_default();
        let at = |names| Replicas::at(names, &settings.tls).waiting(wait);
        Self {
            embedding: at(&settings.services.embedding),
            search: at(&settings.services.search),
            generation: at(&settings.services.generation),
            refinement: at(&settings.services.refinement),
            token: settings.auth.service_token.clone(),
        }
    }

    pub(crate) fn each(&self) -> [(Stage, &Replicas); 4] {
        [
            (Stage::Embedding, &self.embedding),
            (Stage::Search, &self.search),
            (Stage::Generation, &self.generation),
            (Stage::Refinement, &self.refinement),
        ]
    }
}
