//! Turning calls away, and counting that.

use std::sync::LazyLock;

use precedent_domain::{Error, ErrorKind};
use precedent_telemetry::metrics::{IntCounterVec, counter};
use strum::VariantNames;

pub(super) static REFUSALS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    let refusals = counter("precedent_refusals_total", "Calls that were turned away.", &["reason"]);
    for reason in Refusal::VARIANTS {
        refusals.with_label_values(&[reason]);
    }
    refusals
});

/// Why a call is turned away. The names label a metric.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Refusal {
    /// `gateway.max_reviews` are running.
    Overload,
    /// The remaining places are kept for other repositories.
    FairShare,
    /// The open requests fill `gateway.max_bytes`.
    Bytes,
    /// The token is over its `reviews_per_minute`.
    RateLimit,
    /// The token is missing or unknown.
    Token,
    /// The token is not for the repository.
    Scope,
    /// The token's `allow` does not cover the RPC.
    Permission,
}

impl Refusal {
    /// Counts the refusal, and returns its error.
    pub(crate) fn refuse(self, message: impl ToString) -> Error {
        REFUSALS.with_label_values(&[<&str>::from(self)]).inc();
        let kind = match self {
            Self::Overload | Self::FairShare | Self::Bytes | Self::RateLimit => ErrorKind::Overloaded,
            Self::Token => ErrorKind::Unauthenticated,
            Self::Scope | Self::Permission => ErrorKind::PermissionDenied,
        };
        Error::new(kind, message)
    }
}
