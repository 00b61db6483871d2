//! The gateway that a command calls, and the command's one deadline.

use precedent_platform::settings::{Secret, Settings};
use precedent_platform::telemetry::traces;
use precedent_platform::{Check, grpc};
use precedent_proto::MAX_MESSAGE_BYTES;
use precedent_proto::v1::gateway_service_client::GatewayServiceClient;
use tokio::time::Instant;
use tonic::transport::Channel;
use tonic::{Code, Request, Response, Status};

use crate::exit::Failure;

const OUT_OF_TIME: &str = "time ran out before the work was done; allow more with --timeout";

#[derive(Clone)]
pub(crate) struct Gateway {
    channel: Channel,
    pub(crate) name: String,
    pub(crate) deadline: Instant,
    token: Option<Secret>,
}

impl Gateway {
    /// The gateway at `server`, or else a private one. The command's time starts now.
    pub(crate) fn new(settings: &Settings) -> Result<Self, Failure> {
        let deadline = Instant::now() + settings.review.timeout.0;
        let tls = settings.tls.without_identity();
        tls.check().map_err(Failure::usage)?;
        let (channel, name) = match &settings.server {
            Some(url) => (grpc::connect(url, &tls), format!("the gateway at {url}")),
            None => (private(settings)?, "the private gateway".to_owned()),
        };
        Ok(Self { channel, name, deadline, token: settings.token.clone() })
    }

    /// The same gateway, with the time starting again.
    pub(crate) fn afresh(&self, settings: &Settings) -> Self {
        Self { deadline: Instant::now() + settings.review.timeout.0, ..self.clone() }
    }

    pub(crate) fn client(&self) -> GatewayServiceClient<Channel> {
        GatewayServiceClient::new(self.channel.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// What the gateway says of itself and of the services behind it.
    pub(crate) async fn diagnose(&self) -> Result<Vec<Check>, Failure> {
        grpc::diagnose(self.channel.clone(), self.token.as_ref(), grpc::CHECK_TIMEOUT * 3)
            .await
            .map_err(|it| self.failure(&it))
    }

    /// A request that carries the token, the CI job's trace, and the time that is left.
    pub(crate) fn request<T>(&self, message: T) -> Request<T> {
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        let request = grpc::with_headers(grpc::with_timeout(message, time_left), traces::headers_of_environment());
        grpc::bearer::attach(request, self.token.as_ref())
    }

    /// Makes one call.
    pub(crate) async fn call<M, T>(
        &self,
        message: M,
        send: impl AsyncFnOnce(&mut GatewayServiceClient<Channel>, Request<M>) -> Result<Response<T>, Status>,
    ) -> Result<T, Failure> {
        send(&mut self.client(), self.request(message)).await.map(Response::into_inner).map_err(|it| self.failure(&it))
    }

    /// Holds all of a command's work to the deadline, also what comes before a call, and a gateway that hangs.
    pub(crate) async fn in_time<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        tokio::time::timeout_at(self.deadline, work).await.map_err(|_| Failure::failed(OUT_OF_TIME))?
    }

    pub(crate) fn failure(&self, status: &Status) -> Failure {
        match status.code() {
            Code::InvalidArgument | Code::NotFound => Failure::usage(status.message()),
            Code::Cancelled if Instant::now() >= self.deadline => Failure::failed(OUT_OF_TIME),
            _ => Failure::failed(grpc::explain(status, &self.name)),
        }
    }
}

#[cfg(feature = "server")]
fn private(settings: &Settings) -> Result<Channel, Failure> {
    // Whoever can run it can read its data folder too, so it asks for no token.
    let access = precedent_gateway::Access::open();
    Ok(crate::stack::service(crate::args::Role::All, settings, access, &grpc::Shutdown::default())?.in_memory())
}

#[cfg(not(feature = "server"))]
fn private(_: &Settings) -> Result<Channel, Failure> {
    Err(Failure::usage("this build of precedent is only a client; name a gateway with --server or PRECEDENT_SERVER"))
}
