//! Opening channels, preparing requests, and explaining why a call failed.

use std::error::Error;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use http::HeaderMap;
use hyper_util::rt::TokioIo;
use precedent_settings::{ServiceUrl, Tls, root_cause};
use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Request, Status};

use super::connection::{Connection, KEEPALIVE};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Returns a channel that connects on first use, and again after a failure.
pub fn connect(url: &ServiceUrl, tls: &Tls) -> Channel {
    lazy_channel(url, url.host_and_port(), tls)
}

/// Returns a channel to one of the addresses that `url` resolves to. The certificate must still be for `url`'s host.
pub(super) fn connect_to_replica(url: &ServiceUrl, replica: SocketAddr, tls: &Tls) -> Channel {
    lazy_channel(url, replica.to_string(), tls)
}

fn lazy_channel(url: &ServiceUrl, address: String, tls: &Tls) -> Channel {
    let dialer = Dialer { url: url.clone(), address, tls: tls.clone() };
    let connector = tower::service_fn(move |_| dialer.clone().dial());
    // Given an https endpoint, tonic would start TLS of its own, with files that it reads only once.
    Endpoint::from_static("http://connector")
        .origin(url.uri().clone())
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(KEEPALIVE)
        .keep_alive_timeout(KEEPALIVE)
        .connect_with_connector_lazy(connector)
}

/// Everything that a channel needs to open a connection.
#[derive(Clone)]
struct Dialer {
    url: ServiceUrl,
    /// The `host:port` to connect to.
    address: String,
    tls: Tls,
}

impl Dialer {
    async fn dial(self) -> io::Result<TokioIo<Connection>> {
        let stream = TcpStream::connect(&self.address).await?;
        stream.set_nodelay(true)?;
        if !self.url.is_tls() {
            return Ok(TokioIo::new(Box::new(stream)));
        }
        let name = ServerName::try_from(self.url.host().to_owned()).map_err(io::Error::other)?;
        let config = self.tls.grpc_client_config().map_err(io::Error::other)?;
        let stream = TlsConnector::from(config).connect(name, stream).await?;
        Ok(TokioIo::new(Box::new(stream)))
    }
}

/// Adds `headers` to the request's metadata.
pub fn with_headers<T>(mut request: Request<T>, headers: HeaderMap) -> Request<T> {
    request.metadata_mut().as_mut().extend(headers);
    request
}

/// Makes a request that its server gives up after `timeout`.
pub fn with_timeout<T>(message: T, timeout: Duration) -> Request<T> {
    let mut request = Request::new(message);
    request.set_timeout(timeout);
    request
}

/// Returns how long the caller will wait, if it said so in the `grpc-timeout` header.
pub fn request_timeout<T>(request: &Request<T>) -> Option<Duration> {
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

/// Says why a call to `peer` failed: in the peer's own words, or else by what kept it from answering.
pub fn explain(status: &Status, peer: &str) -> String {
    if is_from_other_protocol(status) {
        let advice = "check its port, that both ends agree on https://, and that any proxy passes gRPC on";
        return format!("what answers for {peer} does not speak gRPC; {advice}");
    }
    // A status that the peer sent has no source. One that stands for a broken connection has.
    match status.source() {
        Some(cause) => format!("no answer from {peer}: {}; {}", root_cause(cause), connection_advice(status)),
        None if status.message().is_empty() => format!("{peer} answered {:?}; check its address", status.code()),
        None => status.message().to_owned(),
    }
}

/// Whether what has answered a call is some other kind of server, such as a web server.
pub fn is_from_other_protocol(status: &Status) -> bool {
    // Tonic and h2 tell these cases apart only in their messages.
    const SIGNS: [&str; 3] = ["frame with invalid size", "grpc-status header missing", "invalid compression flag"];
    let cause = status.source().map_or_else(|| status.message().to_owned(), root_cause);
    SIGNS.iter().any(|sign| cause.contains(sign))
}

/// Says what to check after a call whose connection failed.
fn connection_advice(status: &Status) -> &'static str {
    match tls_error(status) {
        Some(error) if error.to_string().contains("CaUsedAsEndEntity") => {
            "its certificate is marked as an authority's; issue it with `basicConstraints=CA:FALSE`"
        }
        Some(rustls::Error::InvalidCertificate(_)) => "check `tls.ca_file`, and the names in its certificate",
        Some(rustls::Error::InvalidMessage(_)) => "it may not use TLS, and then its address starts with http://",
        Some(_) => "check the `tls` settings at both ends, and its log",
        None if status.code() == Code::Unavailable => "check that it is running",
        None => {
            "check that it is running, that this port speaks gRPC, and that both ends agree on https:// and `tls.mutual`; \
             its log names a refused certificate"
        }
    }
}

/// Finds a TLS error among the causes of `status`, where it is wrapped in an I/O error.
fn tls_error(status: &Status) -> Option<&rustls::Error> {
    let mut causes = std::iter::successors(status.source(), |&cause| cause.source());
    causes.find_map(|cause| cause.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_reads_the_timeout_that_the_client_set() {
        for timeout in [1, 99_999_999_000, 5_000_000_000, 500_000_000_000_000].map(Duration::from_nanos) {
            assert_eq!(request_timeout(&with_timeout((), timeout)), Some(timeout));
        }
    }

    #[test]
    fn a_timeout_header_needs_a_number_and_a_unit() {
        for (header, seconds) in [("2H", Some(7200)), ("3M", Some(180)), ("", None), ("-1S", None), ("5", None)] {
            let mut request = Request::new(());
            request.metadata_mut().insert("grpc-timeout", header.parse().unwrap());
            assert_eq!(request_timeout(&request), seconds.map(Duration::from_secs), "{header}");
        }
    }
}
