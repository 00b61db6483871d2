//! A service's life: listening, becoming ready, and draining.

use std::io;
use std::net::SocketAddr;
use std::sync::LazyLock;
use std::time::Duration;

use futures::future::OptionFuture;
use precedent_proto::v1::diagnostics_service_server::SERVICE_NAME as DIAGNOSTICS;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic_health::ServingStatus;
use tonic_health::pb::health_server::{Health, HealthServer};

use super::client::KEEPALIVE;
use super::observed::observed;
use super::{Service, Shutdown, Web, listener};
use crate::root_cause;
use crate::settings::Tls;
use crate::telemetry::metrics::{self, IntGauge};

/// The time that halted calls get to send what they have.
const LAST_WORDS: Duration = Duration::from_secs(2);
/// A name for health checks that is serving for as long as the process answers, also while it loads or drains.
const LIVENESS: &str = "liveness";

static READY: LazyLock<IntGauge> =
    LazyLock::new(|| metrics::single_gauge("precedent_ready", "1 once the service has loaded, and until it drains."));

/// Where and how a service listens.
pub struct Listen {
    pub address: SocketAddr,
    pub tls: Tls,
    /// A second port for metrics and health, without TLS, which Kubernetes's probes cannot speak.
    pub metrics: Option<SocketAddr>,
    pub drain_timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("cannot listen on {address}: {cause}; choose another address with {setting}")]
    Bind { address: SocketAddr, setting: &'static str, cause: io::Error },
    #[error("{0}")]
    Tls(String),
    #[error("{0}")]
    Start(String),
    #[error("the server failed: {0}")]
    Transport(String),
}

impl Service {
    /// Serves with health and reflection until `shutdown.drain`, then gives open calls their time to end.
    pub async fn listen(self, on: Listen, shutdown: Shutdown) -> Result<(), ServeError> {
        let Self { name, routes, start, web, work } = self;
        let (socket, address) = listener::bind(on.address, "--listen")?;
        let incoming = listener::accept(socket, on.tls, shutdown.drain.clone())?;

        let (reporter, health) = tonic_health::server::health_reporter();
        let report = async |status| {
            READY.set((status == ServingStatus::Serving).into());
            reporter.set_service_status("", status).await;
            reporter.set_service_status(name, status).await;
        };
        report(ServingStatus::NotServing).await;
        reporter.set_service_status(LIVENESS, ServingStatus::Serving).await;
        let routes = with_reflection(name, observed(name, routes)).add_service(health.clone());
        if let Some(address) = on.metrics {
            serve_metrics(address, health)?;
        }
        let server = Server::builder()
            .http2_keepalive_interval(Some(KEEPALIVE))
            .http2_keepalive_timeout(Some(KEEPALIVE))
            .add_routes(routes)
            .serve_with_incoming_shutdown(incoming, shutdown.drain.cancelled());
        let web = serve_web(web, &shutdown)?;
        tracing::info!(service = name, %address, "listening");

        let is_ready = CancellationToken::new();
        let working = async {
            if shutdown.drain.run_until_cancelled(is_ready.cancelled()).await.is_some() {
                work(shutdown.clone()).await;
            }
            Ok(())
        };
        let life = async {
            if let Some(started) = shutdown.drain.run_until_cancelled(start).await {
                started.map_err(ServeError::Start)?;
                report(ServingStatus::Serving).await;
                tracing::info!(service = name, "ready");
                is_ready.cancel();
                shutdown.drain.cancelled().await;
            }
            report(ServingStatus::NotServing).await;
            tracing::info!(service = name, "draining");
            shutdown.halt.run_until_cancelled(tokio::time::sleep(on.drain_timeout)).await;
            tracing::warn!(service = name, "ending the calls that are still open");
            shutdown.halt.cancel();
            tokio::time::sleep(LAST_WORDS).await;
            Ok(())
        };
        tokio::select! {
            biased;
            ended = life => ended,
            served = async { tokio::try_join!(server, web, working) } => {
                served.map(drop).map_err(|error| ServeError::Transport(root_cause(&error)))
            }
        }
    }
}

/// Binds the port, and gives what serves it until the drain.
fn serve_web(
    web: Option<Web>,
    shutdown: &Shutdown,
) -> Result<impl Future<Output = Result<(), tonic::transport::Error>> + use<>, ServeError> {
    let mut serving = None;
    if let Some(Web { address, setting, router }) = web {
        let (socket, address) = listener::bind(address, setting)?;
        let incoming = listener::accept(socket, Tls::default(), shutdown.drain.clone())?;
        let server = Server::builder().accept_http1(true).add_routes(router.into());
        serving = Some(server.serve_with_incoming_shutdown(incoming, shutdown.drain.clone().cancelled_owned()));
        tracing::info!(url = %format_args!("http://{address}"), "serving webhooks");
    }
    Ok(async { OptionFuture::from(serving).await.unwrap_or(Ok(())) })
}

/// Clients are split between the two versions of reflection.
fn with_reflection(name: &str, routes: Routes) -> Routes {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(precedent_proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            .with_service_name(name)
            .with_service_name(DIAGNOSTICS)
            .with_service_name("grpc.health.v1.Health")
    };
    routes
        .add_service(reflection().build_v1().expect("the descriptors were compiled with this program"))
        .add_service(reflection().build_v1alpha().expect("the descriptors were compiled with this program"))
}

/// Serves until the process ends, so that a drain can be watched.
fn serve_metrics(address: SocketAddr, health: HealthServer<impl Health>) -> Result<(), ServeError> {
    let (socket, address) = listener::bind(address, "`metrics.listen`")?;
    let page = async || ([(http::header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], metrics::exposition());
    let routes = Routes::from(axum::Router::new().route("/metrics", axum::routing::get(page))).add_service(health);
    tokio::spawn(
        Server::builder().accept_http1(true).add_routes(routes).serve_with_incoming(TcpIncoming::from(socket)),
    );
    tracing::info!(url = %format_args!("http://{address}/metrics"), "serving metrics");
    Ok(())
}
