//! The settings for logs, metrics and traces.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::values::text::{from_str_by_variant_name, serde_as_text};
use crate::values::url::ServiceUrl;

/// The `[log]` section.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Log {
    /// The events that are logged to standard error, in the syntax of `RUST_LOG`. The default depends on the command.
    pub filter: Option<String>,
    /// The format of each log line.
    pub format: LogFormat,
}

/// The format of a log line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Display, VariantArray, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[strum(serialize_all = "snake_case")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

serde_as_text!(LogFormat);
from_str_by_variant_name!(LogFormat);

/// The `[metrics]` section.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Metrics {
    /// The IP address and port that serve Prometheus metrics and health probes, without TLS.
    pub listen: Option<SocketAddr>,
    /// The most repositories that get a label of their own. With 0, no metric names one.
    pub max_repos: u16,
}

impl Default for Metrics {
    fn default() -> Self {
        Self { listen: None, max_repos: 50 }
    }
}

/// The `[traces]` section.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Traces {
    /// The gRPC address of an OTLP collector. Without one, no span leaves the process.
    pub url: Option<ServiceUrl>,
}
