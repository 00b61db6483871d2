//! Accepting connections, with or without TLS, until the drain begins.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, StreamExt};
use precedent_settings::Tls;
use rustls::ServerConfig;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{Semaphore, mpsc};
use tokio_rustls::TlsAcceptor;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::CancellationToken;

use super::connection::Connection;
use super::error::ServeError;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// The number of connections that may wait to be accepted.
///
/// The usual 128 would make part of a burst of webhooks wait a second to connect again.
const BACKLOG: u32 = 4096;
const MAX_CONCURRENT_HANDSHAKES: usize = 512;
/// The pause after accepting has failed. It fails when no file descriptor is left, so retrying at once would spin.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// Binds `address`, and returns the listener with its actual address, which differs if the port was 0.
///
/// `setting` names the flag or setting that chose the address, for the error message.
pub(super) fn bind(address: SocketAddr, setting: &'static str) -> Result<(TcpListener, SocketAddr), ServeError> {
    try_bind(address).map_err(|cause| ServeError::Bind { address, setting, cause })
}

fn try_bind(address: SocketAddr) -> io::Result<(TcpListener, SocketAddr)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    let bound_address = socket.local_addr()?;
    Ok((socket.listen(BACKLOG)?, bound_address))
}

/// Returns the connections that arrive, each after its handshake, and closes the port when `drain` is cancelled.
///
/// A port that stayed open would hold new callers, who could be served by another replica.
pub(super) fn accept(
    listener: TcpListener,
    tls: Tls,
    drain: CancellationToken,
) -> Result<impl Stream<Item = io::Result<Connection>>, ServeError> {
    let config = tls.grpc_server_config().map_err(ServeError::Tls)?;
    let (sender, receiver) = mpsc::channel(1);
    tokio::spawn(drain.run_until_cancelled_owned(accept_loop(listener, tls, config, sender)));
    Ok(ReceiverStream::new(receiver).map(Ok))
}

/// Accepts connections for ever. Each handshake has a task of its own, so that a slow peer delays no other.
async fn accept_loop(
    listener: TcpListener,
    tls: Tls,
    mut config: Option<Arc<ServerConfig>>,
    connections: mpsc::Sender<Connection>,
) {
    let handshakes = Arc::new(Semaphore::new(MAX_CONCURRENT_HANDSHAKES));
    while let Ok(permit) = handshakes.clone().acquire_owned().await {
        let Ok((stream, peer)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
            continue;
        };
        if config.is_some() {
            // The files are read again, so that a renewed certificate needs no restart.
            match reload(tls.clone()).await {
                Ok(current) => config = current,
                Err(cause) => tracing::warn!(cause, "keeping the previous certificate"),
            }
        }
        let config = config.clone();
        let connections = connections.clone();
        tokio::spawn(async move {
            match handshake(stream, config).await {
                Ok(connection) => drop(connections.send(connection).await),
                // Load balancers test a port by connecting and hanging up.
                Err(error) if error.kind() != io::ErrorKind::InvalidData => {}
                Err(error) => tracing::warn!(%peer, %error, "a TLS handshake failed"),
            }
            drop(permit);
        });
    }
}

async fn reload(tls: Tls) -> Result<Option<Arc<ServerConfig>>, String> {
    tokio::task::spawn_blocking(move || tls.grpc_server_config()).await.map_err(|error| error.to_string())?
}

/// Performs the TLS handshake, if there is a `config`.
async fn handshake(stream: TcpStream, config: Option<Arc<ServerConfig>>) -> io::Result<Connection> {
    stream.set_nodelay(true)?;
    let Some(config) = config else {
        return Ok(Box::new(stream));
    };
    let stream = tokio::time::timeout(HANDSHAKE_TIMEOUT, TlsAcceptor::from(config).accept(stream)).await??;
    Ok(Box::new(stream))
}
