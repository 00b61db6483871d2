//! Calls a Qdrant server, waits out its restarts, and explains its failures.
//!
//! This module sends `qdrant-client`'s messages on a channel of our own, because that crate's client cannot be given
//! a certificate authority.

use std::error::Error as _;
use std::time::Duration;

use precedent_platform::grpc::{self, Replicas};
use precedent_settings::{Secret, ServiceUrl, Settings};
use qdrant_client::qdrant::collections_client::CollectionsClient;
use qdrant_client::qdrant::points_client::PointsClient;
use qdrant_client::qdrant::{CollectionExistsRequest, CountPoints, ListCollectionsRequest};
use tonic::transport::Channel;
use tonic::{Code, Request, Response, Status};

use crate::error::Error;
use crate::schema::COLLECTION_PREFIX;

pub(super) struct QdrantClient {
    pub(super) url: ServiceUrl,
    api_key: Option<Secret>,
    replicas: Replicas,
}

impl QdrantClient {
    /// Creates a client whose calls wait for up to `outage_wait` while the server cannot be reached.
    pub(super) fn new(url: ServiceUrl, settings: &Settings, outage_wait: Duration) -> Self {
        let replicas = Replicas::from_urls(&url.clone().into(), &settings.tls.without_identity());
        Self { url, api_key: settings.qdrant.api_key.clone(), replicas: replicas.with_outage_wait(outage_wait) }
    }

    /// Sends `message` by way of `send`. The answer is empty if the call fails with the `harmless` code.
    pub(super) async fn call<M: Clone, T: Default, F: Future<Output = Result<Response<T>, Status>>>(
        &self,
        message: M,
        harmless: Option<Code>,
        send: impl Fn(Channel, Request<M>) -> F,
    ) -> Result<T, Error> {
        let request = || grpc::bearer::attach(Request::new(message.clone()), self.api_key.as_ref());
        match self.replicas.call(|channel| send(channel, request())).await {
            Ok(response) => Ok(response.into_inner()),
            Err(status) if Some(status.code()) == harmless => Ok(T::default()),
            Err(status) => Err(self.error(grpc::explain(&status, "it") + advice(&status))),
        }
    }

    pub(super) fn error(&self, cause: String) -> Error {
        Error::Server { url: self.url.to_string(), cause }
    }

    pub(super) async fn has_collection(&self, collection: &str) -> Result<bool, Error> {
        let request = CollectionExistsRequest { collection_name: collection.to_owned() };
        let send = async |channel, request| CollectionsClient::new(channel).collection_exists(request).await;
        let response = self.call(request, None, send).await?;
        Ok(response.result.is_some_and(|result| result.exists))
    }

    /// Lists Precedent's collections.
    pub(super) async fn collections(&self) -> Result<Vec<String>, Error> {
        let send = async |channel, request| CollectionsClient::new(channel).list(request).await;
        let response = self.call(ListCollectionsRequest {}, None, send).await?;
        let names = response.collections.into_iter().map(|collection| collection.name);
        Ok(names.filter(|name| name.starts_with(COLLECTION_PREFIX)).collect())
    }

    pub(super) async fn count(&self, request: CountPoints) -> Result<usize, Error> {
        let send = async |channel, request| points_client(channel).count(request).await;
        let response = self.call(request, Some(Code::NotFound), send).await?;
        Ok(response.result.map_or(0, |result| result.count as usize))
    }
}

pub(super) fn points_client(channel: Channel) -> PointsClient<Channel> {
    PointsClient::new(channel).max_decoding_message_size(precedent_proto::MAX_MESSAGE_BYTES)
}

/// Says what to check after a failed call, as the end of the sentence that explains the failure.
fn advice(status: &Status) -> &'static str {
    let is_connection_lost = status.source().is_some();
    match status.code() {
        Code::Unauthenticated | Code::PermissionDenied => "; check `qdrant.api_key`",
        Code::InvalidArgument => "",
        _ if is_connection_lost => ". `qdrant.url` must be its gRPC port, usually 6334",
        Code::Internal | Code::Unavailable => "; check that all its peers are running",
        _ => "; check that `qdrant.url` is its gRPC port, usually 6334",
    }
}
