//! Sending one call to a replica, with the deadline, the trace and the service token.

use std::error::Error as _;
use std::net::SocketAddr;

use futures::TryFutureExt;
use precedent_domain::{Error, Stage};
use precedent_engine::CallScope;
use precedent_platform::grpc::{self, Replicas};
use precedent_telemetry::traces;
use tonic::transport::Channel;
use tonic::{Request, Response, Status};

use crate::metrics::METRICS;
use crate::peers::Peers;
use crate::status;

pub(crate) struct ServiceClients {
    pub(crate) peers: Peers,
}

/// A service that the gateway calls, for the length of one call.
pub(super) struct Peer<'a> {
    clients: &'a ServiceClients,
    stage: Stage,
    replicas: &'a Replicas,
    scope: &'a CallScope,
}

impl ServiceClients {
    pub(crate) fn new(peers: Peers) -> Self {
        Self { peers }
    }

    pub(super) fn embedding<'a>(&'a self, scope: &'a CallScope) -> Peer<'a> {
        Peer { clients: self, stage: Stage::Embedding, replicas: &self.peers.embedding, scope }
    }

    pub(super) fn search<'a>(&'a self, scope: &'a CallScope) -> Peer<'a> {
        Peer { clients: self, stage: Stage::Search, replicas: &self.peers.search, scope }
    }

    pub(super) fn generation<'a>(&'a self, scope: &'a CallScope) -> Peer<'a> {
        Peer { clients: self, stage: Stage::Generation, replicas: &self.peers.generation, scope }
    }

    pub(super) fn refinement<'a>(&'a self, scope: &'a CallScope) -> Peer<'a> {
        Peer { clients: self, stage: Stage::Refinement, replicas: &self.peers.refinement, scope }
    }
}

impl Peer<'_> {
    /// Sends `message` by way of `send`, to another replica if one is lost. A failure is logged and counted.
    pub(super) async fn call<M: Clone, T, F: Future<Output = Result<Response<T>, Status>>>(
        &self,
        message: M,
        send: impl Fn(Channel, Request<M>) -> F,
    ) -> Result<T, Error> {
        self.call_preferring(None, message, send).await.map(|(response, _)| response)
    }

    /// Does as [`Self::call`], starting with the `preferred` replica. Also returns the one that answered.
    pub(super) async fn call_preferring<M: Clone, T, F: Future<Output = Result<Response<T>, Status>>>(
        &self,
        preferred: Option<SocketAddr>,
        message: M,
        send: impl Fn(Channel, Request<M>) -> F,
    ) -> Result<(T, SocketAddr), Error> {
        let service = self.stage.name();
        let count_if_lost = |status: &Status| {
            // A status has a source only if it arose on this side, for lack of an answer.
            if status.source().is_some() {
                METRICS.lost_calls.with_label_values(&[service, service]).inc();
            }
        };
        let outcome =
            self.send(preferred, message, |channel, request| send(channel, request).inspect_err(count_if_lost)).await;
        METRICS.replicas.with_label_values(&[service, service]).set(self.replicas.count() as i64);
        outcome.map_err(|status| {
            // The message is not logged, because it may quote a model server, which may quote code.
            tracing::warn!(stage = service, code = ?status.code(), "a call failed");
            self.error(&status)
        })
    }

    /// Does as [`Self::call`], for a question that a review can do without. The calls that follow report a failure.
    pub(super) async fn call_quietly<M: Clone, T, F: Future<Output = Result<Response<T>, Status>>>(
        &self,
        message: M,
        send: impl Fn(Channel, Request<M>) -> F,
    ) -> Result<T, Error> {
        let (response, _) = self.send(None, message, send).await.map_err(|status| self.error(&status))?;
        Ok(response)
    }

    async fn send<M: Clone, T, F: Future<Output = Result<Response<T>, Status>>>(
        &self,
        preferred: Option<SocketAddr>,
        message: M,
        send: impl Fn(Channel, Request<M>) -> F,
    ) -> Result<(T, SocketAddr), Status> {
        let attempt = |channel| send(channel, self.request(message.clone()));
        let (response, replica) = self.replicas.call_preferring(preferred, attempt).await?;
        Ok((response.into_inner(), replica))
    }

    fn request<M>(&self, message: M) -> Request<M> {
        let request = grpc::with_timeout(message, self.scope.deadline.timeout_for_peer());
        let request = grpc::with_headers(request, traces::headers());
        grpc::bearer::attach(request, self.clients.peers.token.as_ref())
    }

    fn error(&self, status: &Status) -> Error {
        status::to_error(status, self.stage, &self.replicas.location())
    }
}
