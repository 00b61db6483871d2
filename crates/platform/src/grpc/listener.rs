//! Accepting connections, with or without TLS, until the drain begins.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, StreamExt};
use rustls::ServerConfig;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{Semaphore, mpsc};
use tokio_rustls::TlsAcceptor;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;

use super::ServeError;
use super::client::Connection;
use crate::settings::Tls;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// With the usual 128, part of a burst of webhooks would wait a second to connect again.
const BACKLOG: u32 = 4096;
const MAX_HANDSHAKES: usize = 512;
/// Accepting fails when the process has no file descriptor left, and trying again at once would only spin.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// The listener, and its address with the port that it was given.
pub(super) fn bind(address: SocketAddr, setting: &'static str) -> Result<(TcpListener, SocketAddr), ServeError> {
    let bound = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }.and_then(|socket| {
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        Ok((socket.local_addr()?, socket.listen(BACKLOG)?))
    });
    bound.map(|(address, listener)| (listener, address)).map_err(|cause| ServeError::Bind { address, setting, cause })
}

/// Closes the port at `drain`. A port that stayed open would hold new callers, who could be served elsewhere.
pub(super) fn accept(
    listener: TcpListener,
    tls: Tls,
    drain: CancellationToken,
) -> Result<impl Stream<Item = io::Result<Connection>>, ServeError> {
    let mut config = tls.server().map_err(ServeError::Tls)?;
    let (accepted, incoming) = mpsc::channel(1);
    let handshakes = Arc::new(Semaphore::new(MAX_HANDSHAKES));
    tokio::spawn(drain.run_until_cancelled_owned(async move {
        while let Ok(permit) = handshakes.clone().acquire_owned().await {
            let Ok((stream, peer)) = listener.accept().await else {
                tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
                continue;
            };
            match tls.server() {
                Ok(current) => config = current,
                Err(cause) => tracing::warn!(cause, "keeping the previous certificate"),
            }
            let (config, accepted) = (config.clone(), accepted.clone());
            tokio::spawn(async move {
                match secure(stream, config).await {
                    Ok(connection) => drop(accepted.send(connection).await),
                    // Load balancers test a port by connecting and hanging up.
                    Err(error) if error.kind() != io::ErrorKind::InvalidData => {}
                    Err(error) => tracing::warn!(%peer, %error, "a TLS handshake failed"),
                }
                drop(permit);
            });
        }
    }));
    Ok(ReceiverStream::new(incoming).map(Ok))
}

async fn secure(stream: TcpStream, config: Option<Arc<ServerConfig>>) -> io::Result<Connection> {
    stream.set_nodelay(true)?;
    let Some(config) = config else { return Ok(Box::new(stream)) };
    Ok(Box::new(tokio::time::timeout(HANDSHAKE_TIMEOUT, TlsAcceptor::from(config).accept(stream)).await??))
}
