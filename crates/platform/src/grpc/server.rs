//! A service's life: listening, becoming ready, and draining.

use std::future::Future;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryFutureExt};
use hyper_util::rt::TokioIo;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::service::{InterceptorLayer, Routes};
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Channel, Endpoint, Server};
use tonic::{Request, Status};
use tonic_health::ServingStatus;

use super::client::KEEPALIVE;
use super::{Shutdown, bearer};
use crate::root_cause;
use crate::settings::Secret;

/// The time that halted calls get to send what they have.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// One role, ready to be served.
pub struct Service {
    name: &'static str,
    routes: Routes,
    start: BoxFuture<'static, Result<(), String>>,
}

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("cannot listen on {address}: {cause}; choose another address with --listen")]
    Bind { address: SocketAddr, cause: io::Error },
    #[error("{0}")]
    Start(String),
    #[error("the server failed: {0}")]
    Transport(String),
}

impl Service {
    /// `start` does the slow work that the service needs before it is ready. Calls that come earlier wait for it.
    pub fn new<E: ToString>(
        name: &'static str,
        routes: Routes,
        start: impl Future<Output = Result<(), E>> + Send + 'static,
    ) -> Self {
        Self { name, routes, start: start.map_err(|error| error.to_string()).boxed() }
    }

    /// Makes this service ready only once `other` is.
    pub fn after(self, other: Service) -> Self {
        Self { start: futures::future::try_join(other.start, self.start).map_ok(drop).boxed(), ..self }
    }

    /// Refuses calls that lack `token`. Health and reflection stay open, for probes.
    pub fn only_for(self, token: &Secret) -> Self {
        let expected = Some(bearer::digest(token.expose()));
        let check = move |request: Request<()>| match bearer::presented(&request) == expected {
            true => Ok(request),
            false => Err(Status::unauthenticated("the gateway and this service need the same `auth.service_token`")),
        };
        Self { routes: self.routes.into_axum_router().layer(InterceptorLayer::new(check)).into(), ..self }
    }

    /// Serves gRPC inside this process, where no other can reach it, for as long as the channel lives.
    pub fn in_memory(&self) -> Channel {
        let (connections, incoming) = mpsc::channel(1);
        let incoming = ReceiverStream::new(incoming).map(Ok::<_, io::Error>);
        tokio::spawn(Server::builder().add_routes(self.routes.clone()).serve_with_incoming(incoming));
        Endpoint::from_static("http://in-memory").connect_with_connector_lazy(tower::service_fn(move |_| {
            let connections = connections.clone();
            async move {
                let (client, server) = tokio::io::duplex(1 << 20);
                connections.send(server).await.map_err(|_| io::Error::from(io::ErrorKind::ConnectionRefused))?;
                Ok::<_, io::Error>(TokioIo::new(client))
            }
        }))
    }

    /// Serves with health and reflection until `shutdown.drain`, then gives open calls `drain_timeout` to end.
    pub async fn listen(
        self,
        address: SocketAddr,
        shutdown: Shutdown,
        drain_timeout: Duration,
    ) -> Result<(), ServeError> {
        let Self { name, routes, start } = self;
        let incoming = TcpIncoming::bind(address).map_err(|cause| ServeError::Bind { address, cause })?;
        let address = incoming.local_addr().map_err(|cause| ServeError::Bind { address, cause })?;

        let (reporter, health) = tonic_health::server::health_reporter();
        let report = async |status| {
            reporter.set_service_status("", status).await;
            reporter.set_service_status(name, status).await;
        };
        report(ServingStatus::NotServing).await;
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(precedent_proto::DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
                .with_service_name(name)
                .with_service_name("grpc.health.v1.Health")
        };
        // Clients are split between the two versions of reflection.
        let routes = routes
            .add_service(health)
            .add_service(reflection().build_v1().expect("the descriptors were compiled with this program"))
            .add_service(reflection().build_v1alpha().expect("the descriptors were compiled with this program"));
        let server = Server::builder()
            .http2_keepalive_interval(Some(KEEPALIVE))
            .http2_keepalive_timeout(Some(KEEPALIVE))
            .add_routes(routes)
            .serve_with_incoming_shutdown(incoming.with_nodelay(Some(true)), shutdown.drain.cancelled());
        tracing::info!(service = name, %address, "listening");

        let life = async {
            if let Some(started) = shutdown.drain.run_until_cancelled(start).await {
                started.map_err(ServeError::Start)?;
                report(ServingStatus::Serving).await;
                tracing::info!(service = name, "ready");
                shutdown.drain.cancelled().await;
            }
            report(ServingStatus::NotServing).await;
            tracing::info!(service = name, "draining");
            shutdown.halt.run_until_cancelled(tokio::time::sleep(drain_timeout)).await;
            tracing::warn!(service = name, "ending the calls that are still open");
            shutdown.halt.cancel();
            tokio::time::sleep(LAST_WORDS).await;
            Ok(())
        };
        tokio::select! {
            biased;
            ended = life => ended,
            served = server => served.map_err(|error| ServeError::Transport(root_cause(&error))),
        }
    }
}
