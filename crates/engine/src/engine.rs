//! The state that all requests share.

use precedent_domain::Error;
use precedent_settings::Settings;

use crate::deadline::Deadline;
use crate::fairness::{FairSemaphore, Permit};
use crate::ports::Ports;
use crate::request_context::Tenant;

/// The review engine. One serves all requests, and shares the models fairly between them.
pub struct Engine {
    pub(crate) settings: Settings,
    pub(crate) ports: Ports,
    /// One permit for each hunk that may be with the models at a time (`gateway.max_hunks`).
    model_permits: FairSemaphore,
}

impl Engine {
    pub fn new(settings: &Settings, ports: Ports) -> Self {
        let model_permits = FairSemaphore::new(settings.gateway.max_hunks.get().into());
        Self { settings: settings.clone(), ports, model_permits }
    }

    /// Waits until it is the tenant's turn to give the models work.
    pub(crate) async fn model_permit<'a>(
        &'a self,
        tenant: &'a Tenant,
        deadline: &Deadline,
    ) -> Result<Permit<'a>, Error> {
        deadline.run(self.model_permits.acquire(tenant)).await
    }
}
