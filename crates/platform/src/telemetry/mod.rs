//! Starting a process's logs and the export of its traces. Neither may hold source code or a secret.
//!
//! Code that only records metrics or passes a trace on uses [`precedent_telemetry`].

mod audience;
mod export;
mod logs;

use std::time::Duration;

pub use audience::Audience;
use opentelemetry_sdk::trace::SdkTracerProvider;
use precedent_settings::Settings;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

pub use crate::compat::telemetry::*;

/// How long an exit waits for the collector to take the last spans.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

/// The handle on a process's running telemetry. Call [`Telemetry::finish`] before the process exits.
pub struct Telemetry(SdkTracerProvider);

impl Telemetry {
    /// Starts logging and tracing, which a process may do only once, and logs the warnings about its settings.
    ///
    /// Spans are made even without a collector, because log lines carry their ids.
    pub fn start(audience: Audience, settings: &Settings) -> Result<Self, String> {
        let provider = export::provider(audience, settings)?;
        let logs = logs::layer(audience, &settings.log)?;
        tracing_subscriber::registry().with(export::layer(&provider)).with(logs).init();
        if let Audience::Operator(role) = audience {
            precedent_telemetry::metrics::set_role(role);
        }
        settings.log_warnings();
        Ok(Self(provider))
    }

    /// Sends the spans that are still waiting.
    pub async fn finish(self) {
        // A collector that is down has been logged already, and must not change how the program ends.
        let _ = tokio::task::spawn_blocking(move || self.0.shutdown_with_timeout(FLUSH_TIMEOUT)).await;
    }
}
