//! One role's calls, what guards them, and what it must do before it is ready.

use std::io;
use std::net::SocketAddr;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryFutureExt};
use hyper_util::rt::TokioIo;
use precedent_proto::v1::diagnostics_service_server::DiagnosticsServiceServer;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::service::{Interceptor, InterceptorLayer, Routes};
use tonic::transport::{Channel, Endpoint, Server};
use tonic::{Request, Status};

use super::diagnostics::Diagnostics;
use super::observed::observed;
use super::{Shutdown, bearer};
use crate::Check;
use crate::settings::Secret;

/// One role, ready to be served.
pub struct Service {
    pub(super) name: &'static str,
    pub(super) routes: Routes,
    pub(super) start: BoxFuture<'static, Result<(), String>>,
    pub(super) web: Option<Web>,
    pub(super) work: Work,
}

/// Plain HTTP, on a port of its own.
pub struct Web {
    pub address: SocketAddr,
    /// Where the address comes from.
    pub setting: &'static str,
    pub router: axum::Router,
}

type Work = Box<dyn FnOnce(Shutdown) -> BoxFuture<'static, ()> + Send + Sync>;

impl Service {
    /// `start` does the slow work that the service needs before it is ready. Calls that come earlier wait for it.
    /// `check` answers `Diagnose`. Each gets a copy of `state`.
    pub fn new<S, E, Started, Checked>(
        name: &'static str,
        routes: Routes,
        state: S,
        start: fn(S) -> Started,
        check: fn(S) -> Checked,
    ) -> Self
    where
        S: Clone + Send + Sync + 'static,
        E: ToString,
        Started: Future<Output = Result<(), E>> + Send + 'static,
        Checked: Future<Output = Vec<Check>> + Send + 'static,
    {
        let start = start(state.clone()).map_err(|error| error.to_string()).boxed();
        let diagnostics = DiagnosticsServiceServer::new(Diagnostics(move || check(state.clone())));
        Self { name, routes: routes.add_service(diagnostics), start, web: None, work: Box::new(|_| async {}.boxed()) }
    }

    /// Adds what only a service that listens does. `work` starts once it is ready, and must end soon after the drain.
    pub fn beside<F>(self, web: Option<Web>, work: impl FnOnce(Shutdown) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        Self { web, work: Box::new(|shutdown| work(shutdown).boxed()), ..self }
    }

    /// Makes this service ready only once `other` is.
    pub fn after(self, other: Service) -> Self {
        Self { start: futures::future::try_join(other.start, self.start).map_ok(drop).boxed(), ..self }
    }

    /// Runs `guard` on the headers of every call. Health and reflection stay open, for probes.
    pub fn behind(self, guard: impl Interceptor + Clone + Send + Sync + 'static) -> Self {
        Self { routes: self.routes.into_axum_router().layer(InterceptorLayer::new(guard)).into(), ..self }
    }

    /// Refuses calls that lack `token`.
    pub fn only_for(self, token: &Secret) -> Self {
        let expected = Some(bearer::digest(token.expose()));
        self.behind(move |request: Request<()>| match bearer::presented(&request) == expected {
            true => Ok(request),
            false => Err(Status::unauthenticated("the gateway and this service need the same `auth.service_token`")),
        })
    }

    /// Serves gRPC inside this process, where no other can reach it, for as long as the channel lives.
    pub fn in_memory(&self) -> Channel {
        let (connections, incoming) = mpsc::channel(1);
        let incoming = ReceiverStream::new(incoming).map(Ok::<_, io::Error>);
        let routes = observed(self.name, self.routes.clone());
        tokio::spawn(Server::builder().add_routes(routes).serve_with_incoming(incoming));
        Endpoint::from_static("http://in-memory").connect_with_connector_lazy(tower::service_fn(move |_| {
            let connections = connections.clone();
            async move {
                let (client, server) = tokio::io::duplex(1 << 20);
                connections.send(server).await.map_err(|_| io::Error::from(io::ErrorKind::ConnectionRefused))?;
                Ok::<_, io::Error>(TokioIo::new(client))
            }
        }))
    }
}
