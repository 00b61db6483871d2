//! The state that all requests share.

use std::collections::HashMap;

use parking_lot::Mutex;
use precedent_domain::Error;
use precedent_settings::Settings;
use tokio::time::Instant;

use crate::deadline::Deadline;
use crate::fairness::{FairSemaphore, Permit};
use crate::ports::Ports;
use crate::request_context::Tenant;

/// The review engine. One serves all requests, and shares the models fairly between them.
pub struct Engine {
    pub(crate) settings: Settings,
    pub(crate) ports: Ports,
    /// One permit for each hunk or turn of a conversation that may be with the models at a time (`gateway.max_hunks`).
    model_permits: FairSemaphore,
    /// How the last trial of each generator's tools has ended, by the generator's key.
    pub(crate) tool_trials: Mutex<HashMap<String, ToolTrial>>,
}

/// Whether a generator has called a tool or what it did instead, and when.
pub(crate) type ToolTrial = (Result<(), String>, Instant);

impl Engine {
    pub fn new(settings: &Settings, ports: Ports) -> Self {
        let model_permits = FairSemaphore::new(settings.gateway.max_hunks.get().into());
        Self { settings: settings.clone(), ports, model_permits, tool_trials: Mutex::default() }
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
