//! A running `precedent serve` process, as a gRPC client and a reader of its log see it.

use std::sync::Arc;

use futures::StreamExt;
use parking_lot::Mutex;
use precedent_proto::v1::gateway_service_client::GatewayServiceClient;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;
use tonic::transport::Channel;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_reflection::pb::v1::ServerReflectionRequest;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_request::MessageRequest;
use tonic_reflection::pb::v1::server_reflection_response::MessageResponse;

use super::process::eventually;

pub(crate) struct Server {
    pub(crate) child: Child,
    pub(crate) url: String,
    log: Arc<Mutex<String>>,
}

impl Server {
    /// Starts to collect the log of a `serve` process, and waits until that listens.
    pub(super) async fn attach(mut child: Child) -> Self {
        let log = Arc::new(Mutex::new(String::new()));
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let shared_log = log.clone();
        let collector = tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                shared_log.lock().push_str(&(line + "\n"));
            }
        });
        let mut server = Self { child, log, url: String::new() };
        eventually(async || collector.is_finished() || server.log().contains("listening")).await;
        server.url = format!("http://{}", server.logged_field("address"));
        server
    }

    pub(crate) fn log(&self) -> String {
        self.log.lock().clone()
    }

    /// Returns the first value of this field in the log, which may be text or JSON.
    pub(crate) fn logged_field(&self, field: &str) -> String {
        let log = self.log().replace("\":\"", "=");
        let (_, rest) = log.split_once(&format!("{field}=")).unwrap_or_else(|| panic!("{log}"));
        rest.split([' ', '"', '\n']).next().unwrap().to_owned()
    }

    pub(crate) fn channel(&self) -> Channel {
        precedent_platform::grpc::connect(&self.url.parse().unwrap(), &Default::default())
    }

    pub(crate) fn gateway(&self) -> GatewayServiceClient<Channel> {
        GatewayServiceClient::new(self.channel())
    }

    pub(crate) async fn is_ready(&self) -> bool {
        let response = HealthClient::new(self.channel()).check(HealthCheckRequest::default()).await;
        let response = response.unwrap_or_else(|status| panic!("{status}\n{}", self.log()));
        response.get_ref().status() == ServingStatus::Serving
    }

    /// Waits until the health check passes.
    pub(crate) async fn ready(self) -> Self {
        eventually(async || self.is_ready().await).await;
        self
    }

    /// Returns the names of the services that gRPC reflection lists.
    pub(crate) async fn reflected_services(&self) -> Vec<String> {
        let message_request = Some(MessageRequest::ListServices(String::new()));
        let requests = futures::stream::iter([ServerReflectionRequest { host: String::new(), message_request }]);
        let mut client = ServerReflectionClient::new(self.channel());
        let mut responses = client.server_reflection_info(requests).await.unwrap().into_inner();
        match responses.next().await.unwrap().unwrap().message_response {
            Some(MessageResponse::ListServicesResponse(list)) => {
                list.service.into_iter().map(|service| service.name).collect()
            }
            other => panic!("{other:?}"),
        }
    }
}

/// Returns a loopback `IP:PORT` on which nothing listens.
pub(crate) fn closed_address() -> String {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}
