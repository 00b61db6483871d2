//! The client through which a command calls the gateway, under one deadline.

use std::time::Duration;

use precedent_platform::grpc;
use precedent_proto::MAX_MESSAGE_BYTES;
use precedent_proto::v1::checkout_service_client::CheckoutServiceClient;
use precedent_proto::v1::gateway_service_client::GatewayServiceClient;
use precedent_settings::{CHECK_TIMEOUT, Check, Secret, Settings};
use precedent_telemetry::traces;
use tokio::time::Instant;
use tonic::transport::Channel;
use tonic::{Code, Request, Response, Status};

use crate::exit::Failure;

/// The time that a diagnosis may take. It is longer than one check's, since the gateway waits for the other services.
pub(crate) const DIAGNOSIS_TIMEOUT: Duration = CHECK_TIMEOUT.saturating_mul(3);

const TIMEOUT_MESSAGE: &str = "time ran out before the work was done; allow more with --timeout";

/// The generated gRPC client. Its methods name the RPC in [`GatewayClient::call`], as in `Rpc::get_review`.
pub(crate) type Rpc = GatewayServiceClient<Channel>;

/// A connection to the gateway, with the caller's token and the deadline for the command's work.
#[derive(Clone)]
pub(crate) struct GatewayClient {
    channel: Channel,
    token: Option<Secret>,
    /// The value of `review.timeout`.
    timeout: Duration,
    pub(crate) deadline: Instant,
    /// The words by which messages refer to this gateway.
    pub(crate) description: String,
}

impl GatewayClient {
    /// Connects to the gateway at `server`, or else starts a private one in this process. The time starts to run.
    pub(crate) fn new(settings: &Settings) -> Result<Self, Failure> {
        let timeout = settings.review.timeout.0;
        let deadline = Instant::now() + timeout;
        let tls = settings.tls.without_identity();
        tls.check().map_err(Failure::usage)?;
        let (channel, description) = match &settings.server {
            Some(url) => (grpc::connect(url, &tls), format!("the gateway at {url}")),
            None => (start_private_gateway(settings)?, "the private gateway".to_owned()),
        };
        Ok(Self { channel, token: settings.token.clone(), timeout, deadline, description })
    }

    /// Returns a client of the same gateway that has all of `review.timeout` again.
    pub(crate) fn with_new_deadline(&self) -> Self {
        Self { deadline: Instant::now() + self.timeout, ..self.clone() }
    }

    /// Makes one call, and returns its response.
    pub(crate) async fn call<M, R>(
        &self,
        rpc: impl AsyncFnOnce(&mut Rpc, Request<M>) -> Result<Response<R>, Status>,
        message: M,
    ) -> Result<R, Failure> {
        self.call_for_status(rpc, message).await.map_err(|status| self.to_failure(&status))
    }

    /// Makes one call like [`Self::call`], for a caller that must tell the gRPC codes of its errors apart.
    pub(crate) async fn call_for_status<M, R>(
        &self,
        rpc: impl AsyncFnOnce(&mut Rpc, Request<M>) -> Result<Response<R>, Status>,
        message: M,
    ) -> Result<R, Status> {
        let mut client = Rpc::new(self.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES);
        rpc(&mut client, self.request(message)).await.map(Response::into_inner)
    }

    /// Returns the client of the calls that are about the caller's checkout.
    pub(crate) fn checkout_service(&self) -> CheckoutServiceClient<Channel> {
        CheckoutServiceClient::new(self.channel()).max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    pub(crate) fn channel(&self) -> Channel {
        self.channel.clone()
    }

    /// Makes a request that carries the token, the CI job's trace, and the time that is left.
    pub(crate) fn request<M>(&self, message: M) -> Request<M> {
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        let request = grpc::with_timeout(message, time_left);
        let request = grpc::with_headers(request, traces::headers_from_environment());
        grpc::bearer::attach(request, self.token.as_ref())
    }

    /// Returns the gateway's checks of itself and of the services behind it.
    pub(crate) async fn diagnose(&self) -> Result<Vec<Check>, Failure> {
        let checks = grpc::diagnose(self.channel.clone(), self.token.as_ref(), DIAGNOSIS_TIMEOUT).await;
        checks.map_err(|status| self.to_failure(&status))
    }

    /// Runs `work` until the deadline. Unlike a call's own timeout, this covers local work and a gateway that hangs.
    pub(crate) async fn within_deadline<T>(
        &self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        tokio::time::timeout_at(self.deadline, work).await.map_err(|_| Failure::failed(TIMEOUT_MESSAGE))?
    }

    /// Explains the status UNIMPLEMENTED for a call that came after 0.1.0. `work` follows "too old to".
    pub(crate) fn too_old(&self, work: &str, status: &Status) -> Failure {
        if grpc::is_from_other_protocol(status) {
            return self.to_failure(status);
        }
        Failure::failed(format!("{} is too old to {work}", self.description))
    }

    /// Turns a call's error into the message and exit status that the user gets.
    pub(crate) fn to_failure(&self, status: &Status) -> Failure {
        match status.code() {
            Code::InvalidArgument | Code::NotFound => Failure::usage(status.message()),
            Code::Cancelled if Instant::now() >= self.deadline => Failure::failed(TIMEOUT_MESSAGE),
            _ => Failure::failed(grpc::explain(status, &self.description)),
        }
    }
}

#[cfg(feature = "server")]
fn start_private_gateway(settings: &Settings) -> Result<Channel, Failure> {
    // Whoever can run a private gateway can read its data folder too, so it asks for no token.
    Ok(crate::services::build_unauthenticated(crate::args::Role::All, settings)?.serve_in_memory())
}

#[cfg(not(feature = "server"))]
fn start_private_gateway(_: &Settings) -> Result<Channel, Failure> {
    Err(Failure::usage("this build of precedent is only a client; name a gateway with --server or PRECEDENT_SERVER"))
}
