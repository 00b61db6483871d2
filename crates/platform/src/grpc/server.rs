//! A service's life on a port: listening, becoming ready, and draining.
//!
//! 1. The ports are bound first, so that probes are answered while a model loads. Health says `NOT_SERVING`.
//! 2. When the service's start-up has succeeded, health says `SERVING`, and its background task begins.
//! 3. When the drain begins, the port closes and health says `NOT_SERVING` again. The service ends with its last
//!    open call.
//! 4. If calls outlast the drain's timeout, they are halted, and get a moment to send what they have finished.

use std::net::SocketAddr;
use std::sync::LazyLock;
use std::time::Duration;

use futures::future::BoxFuture;
use precedent_proto::v1::diagnostics_service_server::SERVICE_NAME as DIAGNOSTICS_SERVICE;
use precedent_settings::{Tls, root_cause};
use precedent_telemetry::metrics::{self, IntGauge};
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic_health::ServingStatus;
use tonic_health::pb::health_server::{Health, HealthServer};
use tonic_health::server::HealthReporter;

use super::connection::KEEPALIVE;
use super::error::ServeError;
use super::listener;
use super::observe::with_telemetry;
use super::service::{Service, WebServer};
use super::shutdown::Shutdown;

/// The time that halted calls get to send what they have.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);
/// The name for liveness probes, which is `SERVING` for as long as the process answers, even while it loads or drains.
const LIVENESS_SERVICE: &str = "liveness";

static READY: LazyLock<IntGauge> =
    LazyLock::new(|| metrics::single_gauge("precedent_ready", "1 once the service has loaded, and until it drains."));

/// Where and how a service listens.
pub struct ListenOptions {
    /// The address for gRPC calls.
    pub address: SocketAddr,
    pub tls: Tls,
    /// A second address, for metrics and health. It has no TLS, because Kubernetes's probes cannot speak that.
    pub metrics: Option<SocketAddr>,
    /// How long open calls may go on after the drain has begun.
    pub drain_timeout: Duration,
}

impl Service {
    /// Serves the role, with health and reflection, until `shutdown.drain`. Then gives open calls their time to end.
    pub async fn listen(self, options: ListenOptions, shutdown: Shutdown) -> Result<(), ServeError> {
        let Self { name, other_names, routes, start, web, background } = self;
        let (socket, address) = listener::bind(options.address, "--listen")?;
        let incoming = listener::accept(socket, options.tls, shutdown.drain.clone())?;

        let (reporter, health) = tonic_health::server::health_reporter();
        let lifecycle = Lifecycle::new(name, reporter, shutdown.clone()).await;
        let names = [vec![name], other_names].concat();
        let routes = with_reflection(&names, with_telemetry(&names, routes)).add_service(health.clone());
        if let Some(address) = options.metrics {
            serve_metrics(address, health)?;
        }
        let grpc_server = Server::builder()
            .http2_keepalive_interval(Some(KEEPALIVE))
            .http2_keepalive_timeout(Some(KEEPALIVE))
            .add_routes(routes)
            .serve_with_incoming_shutdown(incoming, shutdown.drain.cancelled());
        let web_server = serve_web(web, &shutdown)?;
        tracing::info!(service = name, %address, "listening");

        let background = async {
            if lifecycle.becomes_ready().await {
                background(shutdown.clone()).await;
            }
            Ok(())
        };
        tokio::select! {
            biased;
            result = lifecycle.run(start, options.drain_timeout) => result,
            result = async { tokio::try_join!(grpc_server, web_server, background) } => {
                result.map(drop).map_err(|error| ServeError::Transport(root_cause(&error)))
            }
        }
    }
}

/// The state of a listening service, as its health checks, its metrics and its log report it.
struct Lifecycle {
    name: &'static str,
    health: HealthReporter,
    shutdown: Shutdown,
    /// The token that is cancelled when the service has become ready.
    ready: CancellationToken,
}

impl Lifecycle {
    /// Reports the service as alive, but not yet ready.
    async fn new(name: &'static str, health: HealthReporter, shutdown: Shutdown) -> Self {
        let lifecycle = Self { name, health, shutdown, ready: CancellationToken::new() };
        lifecycle.report(ServingStatus::NotServing).await;
        lifecycle.health.set_service_status(LIVENESS_SERVICE, ServingStatus::Serving).await;
        lifecycle
    }

    /// Goes through the service's states, and returns only if `start` fails or the time for open calls has run out.
    async fn run(
        &self,
        start: BoxFuture<'static, Result<(), String>>,
        drain_timeout: Duration,
    ) -> Result<(), ServeError> {
        let Shutdown { drain, halt } = &self.shutdown;
        if let Some(started) = drain.run_until_cancelled(start).await {
            started.map_err(ServeError::Start)?;
            self.report(ServingStatus::Serving).await;
            tracing::info!(service = self.name, "ready");
            self.ready.cancel();
            drain.cancelled().await;
        }

        self.report(ServingStatus::NotServing).await;
        tracing::info!(service = self.name, "draining");
        halt.run_until_cancelled(tokio::time::sleep(drain_timeout)).await;

        tracing::warn!(service = self.name, "ending the calls that are still open");
        halt.cancel();
        tokio::time::sleep(SHUTDOWN_GRACE).await;
        Ok(())
    }

    /// Waits until the service is ready, or returns false if the drain begins first.
    async fn becomes_ready(&self) -> bool {
        self.shutdown.drain.run_until_cancelled(self.ready.cancelled()).await.is_some()
    }

    async fn report(&self, status: ServingStatus) {
        READY.set((status == ServingStatus::Serving).into());
        // The empty name stands for the server as a whole.
        self.health.set_service_status("", status).await;
        self.health.set_service_status(self.name, status).await;
    }
}

/// Binds the web server's port, if there is one, and returns the future that serves it until the drain.
fn serve_web(
    web: Option<WebServer>,
    shutdown: &Shutdown,
) -> Result<impl Future<Output = Result<(), tonic::transport::Error>> + use<>, ServeError> {
    let mut serving = None;
    if let Some(WebServer { address, setting, router }) = web {
        let (socket, address) = listener::bind(address, setting)?;
        let incoming = listener::accept(socket, Tls::default(), shutdown.drain.clone())?;
        let server = Server::builder().accept_http1(true).add_routes(router.into());
        serving = Some(server.serve_with_incoming_shutdown(incoming, shutdown.drain.clone().cancelled_owned()));
        tracing::info!(url = %format_args!("http://{address}"), "serving webhooks");
    }
    Ok(async {
        match serving {
            Some(serving) => serving.await,
            None => Ok(()),
        }
    })
}

/// Adds both versions of gRPC reflection, because clients are split between them.
fn with_reflection(names: &[&str], routes: Routes) -> Routes {
    let reflection = || {
        let builder = tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(precedent_proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET);
        let all_names = names.iter().chain(&[DIAGNOSTICS_SERVICE, "grpc.health.v1.Health"]);
        all_names.fold(builder, |builder, &name| builder.with_service_name(name))
    };
    routes
        .add_service(reflection().build_v1().expect("the descriptors were compiled with this program"))
        .add_service(reflection().build_v1alpha().expect("the descriptors were compiled with this program"))
}

/// Serves metrics and health until the process ends, so that a drain can be watched.
fn serve_metrics(address: SocketAddr, health: HealthServer<impl Health>) -> Result<(), ServeError> {
    let (socket, address) = listener::bind(address, "`metrics.listen`")?;
    let page = async || ([(http::header::CONTENT_TYPE, metrics::CONTENT_TYPE)], metrics::exposition());
    let router = axum::Router::new().route("/metrics", axum::routing::get(page));
    let server = Server::builder().accept_http1(true).add_routes(Routes::from(router).add_service(health));
    tokio::spawn(server.serve_with_incoming(TcpIncoming::from(socket)));
    tracing::info!(url = %format_args!("http://{address}/metrics"), "serving metrics");
    Ok(())
}
