//! Logs, traces and metrics. None of them may hold source code or a secret.

mod logs;
pub mod metrics;
pub mod traces;

use std::time::Duration;

use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::settings::Settings;

/// How long an exit waits for a collector to take the last spans.
const LAST_EXPORT: Duration = Duration::from_secs(2);

/// Who reads the log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Someone who ran a command and awaits its result, which names every problem.
    User,
    /// Someone who runs the service of this role.
    Operator(&'static str),
}

pub struct Telemetry(SdkTracerProvider);

impl Telemetry {
    /// Starts logging and tracing, once per process. Spans are made without a collector too, for their ids.
    pub fn start(audience: Audience, settings: &Settings) -> Result<Self, String> {
        let provider = traces::provider(audience, settings)?;
        let logs = logs::layer(audience, &settings.log)?;
        tracing_subscriber::registry().with(traces::layer(&provider)).with(logs).init();
        if let Audience::Operator(role) = audience {
            metrics::identify(role);
        }
        Ok(Self(provider))
    }

    /// Sends the spans that are still waiting.
    pub async fn finish(self) {
        // A collector that is down has been logged already, and must not change how the program ends.
        let _ = tokio::task::spawn_blocking(move || self.0.shutdown_with_timeout(LAST_EXPORT)).await;
    }
}
