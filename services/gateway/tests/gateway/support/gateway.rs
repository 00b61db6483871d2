//! A running gateway, and clients for its two ports.

use std::net::SocketAddr;
use std::time::Duration;

use precedent_gateway::Access;
use precedent_platform::grpc::{ListenOptions, ServeError, Shutdown};
use precedent_proto::v1::gateway_service_client::GatewayServiceClient;
use precedent_settings::{Settings, Tls};
use reqwest::{Method, RequestBuilder};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tonic::transport::Channel;

use super::services::Services;
use super::wait;

const DRAIN_TIMEOUT: Duration = Duration::from_secs(25);

/// A gateway on a runtime of its own, so that dropping it ends all its tasks, as the end of a process would.
pub(crate) struct Gateway {
    pub(crate) web_address: SocketAddr,
    runtime: Option<Runtime>,
    serving: JoinHandle<Result<(), ServeError>>,
    shutdown: Shutdown,
    channel: Channel,
    http: reqwest::Client,
}

impl Gateway {
    /// Starts a gateway, and waits until its HTTP port answers.
    pub(crate) async fn start(settings: &Settings, services: &Services) -> Self {
        let gateway = Self::spawn(settings, services);
        let probe = async || {
            assert!(!gateway.serving.is_finished(), "the gateway did not start");
            gateway.request(Method::GET, "/healthz").send().await.ok()
        };
        wait::until_some("the gateway to listen", probe).await;
        gateway
    }

    fn spawn(settings: &Settings, services: &Services) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let _entered = runtime.enter();
        let shutdown = Shutdown::default();
        let service = precedent_gateway::service(settings, services.peers(), Access::open(), shutdown.halt.clone());
        let service = service.unwrap();
        let channel = service.serve_in_memory();
        let address = "127.0.0.1:0".parse().unwrap();
        let listen = ListenOptions { address, tls: Tls::default(), metrics: None, drain_timeout: DRAIN_TIMEOUT };
        let serving = runtime.spawn(service.listen(listen, shutdown.clone()));

        let web_address = settings.webhooks.listen.unwrap();
        let url = format!("http://{web_address}").parse().unwrap();
        let http = precedent_http::client(&url, &Tls::default()).unwrap();
        Self { web_address, runtime: Some(runtime), serving, shutdown, channel, http }
    }

    /// Returns a client for the gRPC API.
    pub(crate) fn rpc(&self) -> GatewayServiceClient<Channel> {
        GatewayServiceClient::new(self.channel.clone())
    }

    /// Starts a request to the HTTP port.
    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("http://{}{path}", self.web_address))
    }

    /// Drains the gateway as SIGTERM does, and waits until it has stopped.
    pub(crate) async fn stop(&mut self) {
        self.shutdown.drain.cancel();
        (&mut self.serving).await.unwrap().unwrap();
        self.kill().await;
    }

    /// Ends all of the gateway's tasks at once, without letting them record anything.
    pub(crate) async fn kill(&mut self) {
        let runtime = self.runtime.take();
        tokio::task::spawn_blocking(|| drop(runtime)).await.unwrap();
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
