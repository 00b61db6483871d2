//! Channels, deadlines and failed calls.

use std::error::Error;
use std::time::Duration;

use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Status};

use crate::settings::ServiceUrl;

/// How often an idle connection is tested, and how long the answer may take. A peer that vanished sends no reset.
pub(super) const KEEPALIVE: Duration = Duration::from_secs(20);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A channel that connects on first use, and again after a failure.
pub fn connect(url: &ServiceUrl) -> Channel {
    Endpoint::from(url.0.clone())
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(KEEPALIVE)
        .keep_alive_timeout(KEEPALIVE)
        .connect_lazy()
}

/// A request that its server gives up after `timeout`.
pub fn with_timeout<T>(message: T, timeout: Duration) -> Request<T> {
    let mut request = Request::new(message);
    request.set_timeout(timeout);
    request
}

/// How long the caller said that it would wait.
pub fn deadline<T>(request: &Request<T>) -> Option<Duration> {
    let header = request.metadata().get("grpc-timeout")?.to_str().ok()?;
    let (amount, unit) = header.split_at_checked(header.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_hours(1),
        "M" => Duration::from_mins(1),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(amount.parse().ok()?)
}

/// Why a call to `peer` failed: the peer's own words, or what kept it from answering.
pub fn explain(status: &Status, peer: &str) -> String {
    match status.source() {
        Some(cause) => format!("no answer from {peer}: {}; check that it is running", crate::root_cause(cause)),
        None if status.message().is_empty() => format!("{peer} answered {:?}; check its address", status.code()),
        None => status.message().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deadline_is_read_in_every_unit() {
        for timeout in [1, 99_999_999_000, 5_000_000_000, 500_000_000_000_000].map(Duration::from_nanos) {
            assert_eq!(deadline(&with_timeout((), timeout)), Some(timeout));
        }
        for (header, expected) in [("2H", Some(7200)), ("3M", Some(180)), ("", None), ("-1S", None), ("5", None)] {
            let mut request = Request::new(());
            request.metadata_mut().insert("grpc-timeout", header.parse().unwrap());
            assert_eq!(deadline(&request), expected.map(Duration::from_secs), "{header}");
        }
    }
}
