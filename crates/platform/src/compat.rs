//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

use std::time::Duration;

pub use precedent_settings::{Check, CheckStatus, data_lock_file, root_cause};
use precedent_settings::{Secret, ServiceUrls, Tls};
use tonic::Status;
use tonic::service::Interceptor;
use tonic::transport::Channel;

use crate::grpc::{Replicas, Service, Shutdown, WebServer};

/// The earlier path of [`precedent_http`].
pub mod http {
    pub use precedent_http::{client, explain};
}

/// The earlier path of [`precedent_settings`].
pub mod settings {
    #[deprecated(note = "renamed to `precedent_settings::MemorySize`")]
    pub use precedent_settings::MemorySize as Size;
    #[deprecated(note = "renamed to `precedent_settings::TimeSpan`")]
    pub use precedent_settings::TimeSpan as Span;
    pub use precedent_settings::{
        Auth, Cache, Context, Decoder, Device, Embedding, Error, Forge, Gateway, GitHub, History, HttpUrl, Jobs, Judge,
        LanguageServers, Log, LogFormat, Mattermost, Metrics, Models, PromptStyle, Qdrant, Quantization, Refinement,
        Review, Search, Secret, SemanticPlan, Serve, ServiceUrl, ServiceUrls, Services, Settings, Similarity, Sources,
        Store, Tls, Traces, Webhooks, read_toml,
    };
}

pub(crate) mod grpc {
    use std::time::Duration;

    pub use precedent_settings::CHECK_TIMEOUT;
    use tonic::Request;

    #[deprecated(note = "renamed to `ListenOptions`")]
    pub type Listen = crate::grpc::ListenOptions;

    #[deprecated(note = "renamed to `WebServer`")]
    pub type Web = crate::grpc::WebServer;

    #[deprecated(note = "renamed to `request_timeout`")]
    pub fn deadline<T>(request: &Request<T>) -> Option<Duration> {
        crate::grpc::request_timeout(request)
    }
}

pub(crate) mod bearer {
    pub use precedent_settings::TokenDigest;
    use tonic::Request;

    #[deprecated(note = "moved to `precedent_settings::token_digest`")]
    pub fn digest(token: &str) -> TokenDigest {
        precedent_settings::token_digest(token)
    }

    #[deprecated(note = "renamed to `presented_digest`")]
    pub fn presented<T>(request: &Request<T>) -> Option<TokenDigest> {
        crate::grpc::bearer::presented_digest(request.metadata().as_ref())
    }
}

pub(crate) mod telemetry {
    /// The earlier path of [`precedent_telemetry::metrics`].
    pub mod metrics {
        #[deprecated(note = "renamed to `precedent_telemetry::metrics::GaugeGuard`")]
        pub use precedent_telemetry::metrics::GaugeGuard as Counted;
        pub use precedent_telemetry::metrics::{
            Histogram, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, counter, exposition, gauge,
            histogram, single_gauge,
        };

        #[deprecated(note = "renamed to `precedent_telemetry::metrics::DURATION_BUCKETS`")]
        pub const SECONDS: &[f64] = precedent_telemetry::metrics::DURATION_BUCKETS;
    }

    /// The earlier path of [`precedent_telemetry::traces`].
    pub mod traces {
        pub use precedent_telemetry::traces::headers;

        #[deprecated(note = "renamed to `precedent_telemetry::traces::headers_from_environment`")]
        pub fn headers_of_environment() -> http::HeaderMap {
            precedent_telemetry::traces::headers_from_environment()
        }

        #[deprecated(note = "renamed to `precedent_telemetry::traces::mark_failed`")]
        pub fn fail(span: &tracing::Span, cause: &str) {
            precedent_telemetry::traces::mark_failed(span, cause);
        }
    }
}

pub(crate) mod terminal {
    #[deprecated(note = "renamed to `suspend_bars`")]
    pub fn above_bars<T>(write: impl FnOnce() -> T) -> T {
        crate::terminal::suspend_bars(write)
    }
}

impl Service {
    #[deprecated(note = "renamed to `with_background`")]
    pub fn beside<F>(self, web: Option<WebServer>, work: impl FnOnce(Shutdown) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.with_background(web, work)
    }

    #[deprecated(note = "renamed to `ready_after`")]
    pub fn after(self, other: Service) -> Self {
        self.ready_after(other)
    }

    #[deprecated(note = "renamed to `with_interceptor`")]
    pub fn behind(self, guard: impl Interceptor + Clone + Send + Sync + 'static) -> Self {
        self.with_interceptor(guard)
    }

    #[deprecated(note = "renamed to `require_token`")]
    pub fn only_for(self, token: &Secret) -> Self {
        self.require_token(token)
    }

    #[deprecated(note = "renamed to `serve_in_memory`")]
    pub fn in_memory(&self) -> Channel {
        self.serve_in_memory()
    }
}

impl Replicas {
    #[deprecated(note = "renamed to `from_urls`")]
    pub fn at(names: &ServiceUrls, tls: &Tls) -> Self {
        Self::from_urls(names, tls)
    }

    #[deprecated(note = "renamed to `with_outage_wait`")]
    pub fn waiting(self, wait: Duration) -> Self {
        self.with_outage_wait(wait)
    }

    #[deprecated(note = "renamed to `channels`")]
    pub async fn all(&self) -> (Vec<(String, Channel)>, Option<Status>) {
        self.channels().await
    }
}
