//! Channels, deadlines and failed calls.

use std::error::Error;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use http::HeaderMap;
use hyper_util::rt::TokioIo;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tonic::transport::server::Connected;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Request, Status};

use crate::settings::{ServiceUrl, Tls};

/// How often an idle connection is tested, and how long the answer may take. A peer that vanished sends no reset.
pub(super) const KEEPALIVE: Duration = Duration::from_secs(20);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// TCP, with or without TLS.
pub(super) type Connection = Box<dyn Transport>;

pub(super) trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

impl Connected for Connection {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

/// A channel that connects on first use, and again after a failure.
pub fn connect(url: &ServiceUrl, tls: &Tls) -> Channel {
    connect_to(url, None, tls)
}

/// A channel to one of the addresses that `url` stands for. The certificate must still be for its name.
pub(super) fn connect_to(url: &ServiceUrl, replica: Option<SocketAddr>, tls: &Tls) -> Channel {
    let (origin, url, tls) = (url.0.clone(), url.clone(), tls.clone());
    let connector = tower::service_fn(move |_| {
        let (url, tls) = (url.clone(), tls.clone());
        async move { open(&url, replica, &tls).await.map(TokioIo::new) }
    });
    // tonic would start TLS of its own for an https endpoint, with files that it reads only once.
    Endpoint::from_static("http://connector")
        .origin(origin)
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(KEEPALIVE)
        .keep_alive_timeout(KEEPALIVE)
        .connect_with_connector_lazy(connector)
}

async fn open(url: &ServiceUrl, replica: Option<SocketAddr>, tls: &Tls) -> io::Result<Connection> {
    let stream = TcpStream::connect(replica.map_or_else(|| url.host_and_port(), |it| it.to_string())).await?;
    stream.set_nodelay(true)?;
    if !url.is_tls() {
        return Ok(Box::new(stream));
    }
    let name = ServerName::try_from(url.host().to_owned()).map_err(io::Error::other)?;
    Ok(Box::new(TlsConnector::from(tls.client().map_err(io::Error::other)?).connect(name, stream).await?))
}

/// Adds `headers` to the request's metadata.
pub fn with_headers<T>(mut request: Request<T>, headers: HeaderMap) -> Request<T> {
    request.metadata_mut().as_mut().extend(headers);
    request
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
        Some(cause) => format!("no answer from {peer}: {}; {}", crate::root_cause(cause), advice(status)),
        None if status.message().is_empty() => format!("{peer} answered {:?}; check its address", status.code()),
        None => status.message().to_owned(),
    }
}

fn advice(lost: &Status) -> &'static str {
    let mut causes = std::iter::successors(lost.source(), |&cause| cause.source());
    match causes.find_map(|cause| cause.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref::<rustls::Error>()) {
        Some(error) if error.to_string().contains("CaUsedAsEndEntity") => {
            "its certificate is marked as an authority's; issue it with `basicConstraints=CA:FALSE`"
        }
        Some(rustls::Error::InvalidCertificate(_)) => "check `tls.ca_file`, and the names in its certificate",
        Some(rustls::Error::InvalidMessage(_)) => "it may not use TLS, and then its address starts with http://",
        Some(_) => "check the `tls` settings at both ends, and its log",
        None if lost.code() == Code::Unavailable => "check that it is running",
        None => {
            "check that it is running, and that both ends agree on https:// and `tls.mutual`; its log names a refused certificate"
        }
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
