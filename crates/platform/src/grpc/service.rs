//! The description of one role: its calls, the layers around them, and what it must do before it is ready.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;

use axum::response::IntoResponse;
use axum::routing::Route;
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryFutureExt};
use hyper_util::rt::TokioIo;
use precedent_proto::v1::diagnostics_service_server::DiagnosticsServiceServer;
use precedent_settings::{Check, Secret, token_digest};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::service::{Interceptor, InterceptorLayer, Routes};
use tonic::transport::{Channel, Endpoint, Server};
use tonic::{Request, Status};
use tower::Layer;

use super::bearer;
use super::diagnostics::Diagnostics;
use super::observe::with_telemetry;
use super::shutdown::Shutdown;

/// The capacity of each direction of an in-memory connection.
const PIPE_BYTES: usize = 1 << 20;

/// One role, ready to be served.
pub struct Service {
    /// The full name of the role's gRPC service.
    pub(super) name: &'static str,
    /// The full names of any other services among the `routes`.
    pub(super) other_names: Vec<&'static str>,
    pub(super) routes: Routes,
    /// The slow work that must succeed before the service reports that it is ready.
    pub(super) start: BoxFuture<'static, Result<(), String>>,
    pub(super) web: Option<WebServer>,
    pub(super) background: BackgroundTask,
}

/// A plain HTTP server that runs on a port of its own, beside a gRPC service.
pub struct WebServer {
    pub address: SocketAddr,
    /// The name of the setting that chose `address`, for the error if it cannot be bound.
    pub setting: &'static str,
    pub router: axum::Router,
}

type BackgroundTask = Box<dyn FnOnce(Shutdown) -> BoxFuture<'static, ()> + Send + Sync>;

impl Service {
    /// Describes the role whose gRPC service is called `name`, and adds the `Diagnose` call to its `routes`.
    ///
    /// `start` does the slow work that the service needs before it is ready, and calls that come earlier wait for
    /// that work. `check` answers `Diagnose`. Each of them gets a clone of `state`.
    ///
    /// `routes` may hold any named tower service. To put a stack of layers around a generated server alone, pass
    /// `Routes::new(stack.named_layer(server))`, with [`tonic::service::LayerExt`]. Such a stack does not see
    /// `Diagnose`, so authentication belongs in [`Service::with_layer`] or [`Service::with_interceptor`].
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
        let diagnostics = Diagnostics { run_checks: move || check(state.clone()) };
        let routes = routes.add_service(DiagnosticsServiceServer::new(diagnostics));
        Self { name, other_names: Vec::new(), routes, start, web: None, background: Box::new(|_| async {}.boxed()) }
    }

    /// Names another gRPC service among the routes, so that reflection and the metrics know of it.
    pub fn also_named(mut self, name: &'static str) -> Self {
        self.other_names.push(name);
        self
    }

    /// Adds an HTTP server and a background task, which run only when the service listens on a port.
    ///
    /// `task` starts once the service is ready, and must end soon after the drain begins.
    pub fn with_background<F>(
        self,
        web: Option<WebServer>,
        task: impl FnOnce(Shutdown) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        Self { web, background: Box::new(|shutdown| task(shutdown).boxed()), ..self }
    }

    /// Makes this service ready only once `other` has started too.
    pub fn ready_after(self, other: Service) -> Self {
        let start_both = futures::future::try_join(other.start, self.start).map_ok(drop);
        Self { start: start_both.boxed(), ..self }
    }

    /// Wraps every call in a tower layer, `Diagnose` included. Health and reflection stay outside it, for probes.
    ///
    /// The layer that is added last runs first. A layer is applied to each route separately, so state that the routes
    /// must share, such as a semaphore, belongs in the layer and not in the service that it makes.
    pub fn with_layer<L, S>(self, layer: L) -> Self
    where
        L: Layer<Route, Service = S> + Clone + Send + Sync + 'static,
        S: tower::Service<axum::extract::Request, Error = Infallible> + Clone + Send + Sync + 'static,
        S::Response: IntoResponse + 'static,
        S::Future: Send + 'static,
    {
        Self { routes: self.routes.into_axum_router().layer(layer).into(), ..self }
    }

    /// Runs `interceptor` on the headers of every call, as a layer: see [`Service::with_layer`].
    pub fn with_interceptor(self, interceptor: impl Interceptor + Clone + Send + Sync + 'static) -> Self {
        self.with_layer(InterceptorLayer::new(interceptor))
    }

    /// Refuses every call that does not bring `token` as its bearer token.
    pub fn require_token(self, token: &Secret) -> Self {
        let expected = token_digest(token.expose());
        self.with_interceptor(move |request: Request<()>| {
            if bearer::presented_digest(request.metadata().as_ref()) != Some(expected) {
                return Err(Status::unauthenticated("the gateway and this service need the same `auth.service_token`"));
            }
            Ok(request)
        })
    }

    /// Serves gRPC over pipes in memory, which no other process can reach, for as long as the returned channel lives.
    pub fn serve_in_memory(&self) -> Channel {
        let (connections, incoming) = mpsc::channel(1);
        let incoming = ReceiverStream::new(incoming).map(Ok::<_, io::Error>);
        let routes = with_telemetry(&[self.name], self.routes.clone());
        tokio::spawn(Server::builder().add_routes(routes).serve_with_incoming(incoming));

        let connector = tower::service_fn(move |_| {
            let connections = connections.clone();
            async move {
                let (client_end, server_end) = tokio::io::duplex(PIPE_BYTES);
                connections.send(server_end).await.map_err(|_| io::Error::from(io::ErrorKind::ConnectionRefused))?;
                Ok::<_, io::Error>(TokioIo::new(client_end))
            }
        });
        Endpoint::from_static("http://in-memory").connect_with_connector_lazy(connector)
    }
}

#[cfg(test)]
mod tests {
    use precedent_settings::CHECK_TIMEOUT;
    use tonic::Code;
    use tonic::service::LayerExt;
    use tonic_health::pb::HealthCheckRequest;
    use tonic_health::pb::health_client::HealthClient;
    use tower::ServiceBuilder;

    use super::*;
    use crate::grpc::diagnose;

    fn service(routes: Routes) -> Service {
        let start = |()| async { Ok::<_, Infallible>(()) };
        let check = |()| async { vec![Check::passed("model", "it is loaded")] };
        Service::new("test", routes, (), start, check)
    }

    #[tokio::test]
    async fn a_server_can_be_wrapped_in_a_stack_of_layers_that_diagnose_does_not_pass() {
        let (_, server) = tonic_health::server::health_reporter();
        let refuse = |_| Err(Status::resource_exhausted("it is full"));
        let stack = ServiceBuilder::new().layer(InterceptorLayer::new(Ok)).layer(InterceptorLayer::new(refuse));
        let channel = service(Routes::new(stack.named_layer(server))).serve_in_memory();

        let refusal = HealthClient::new(channel.clone()).check(HealthCheckRequest::default()).await.unwrap_err();
        assert_eq!(refusal.code(), Code::ResourceExhausted);
        assert!(diagnose(channel, None, CHECK_TIMEOUT).await.is_ok());
    }

    #[tokio::test]
    async fn a_required_token_guards_diagnose_too() {
        let secret = |text: &str| Secret::try_from(text.to_owned()).unwrap();
        let channel = service(Routes::default()).require_token(&secret("right")).serve_in_memory();

        for token in [None, Some(secret("wrong"))] {
            let refusal = diagnose(channel.clone(), token.as_ref(), CHECK_TIMEOUT).await.unwrap_err();
            assert_eq!(refusal.code(), Code::Unauthenticated);
        }
        let checks = diagnose(channel, Some(&secret("right")), CHECK_TIMEOUT).await.unwrap();
        assert_eq!(checks, [Check::passed("model", "it is loaded")]);
    }
}
