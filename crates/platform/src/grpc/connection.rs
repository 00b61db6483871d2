//! The connection that clients and servers both speak gRPC over.

use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite};
use tonic::transport::server::Connected;

/// How often an idle connection is pinged, and how long the answer may take. A peer that has vanished sends no reset.
pub(super) const KEEPALIVE: Duration = Duration::from_secs(20);

/// A TCP connection, with or without TLS.
pub(super) type Connection = Box<dyn Transport>;

pub(super) trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

impl Connected for Connection {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}
