//! The index on a Qdrant server, which is reached over its gRPC port.
//!
//! This module sends `qdrant-client`'s messages on a channel of our own, because that crate's client cannot be given
//! a certificate authority.

use std::collections::HashMap;
use std::error::Error as _;
use std::time::Duration;

use async_trait::async_trait;
use precedent_platform::grpc;
use precedent_settings::{CHECK_TIMEOUT, Qdrant, ServiceUrl, Settings};
use qdrant_client::Payload;
use qdrant_client::qdrant::collections_client::CollectionsClient;
use qdrant_client::qdrant::points_client::PointsClient;
use qdrant_client::qdrant::{
    self as wire, CollectionExistsRequest, Condition, CountPointsBuilder, CreateCollectionBuilder,
    CreateFieldIndexCollectionBuilder, DeletePointsBuilder, Distance, FieldType, Filter, Fusion, GetPointsBuilder,
    KeywordIndexParamsBuilder, ListCollectionsRequest, Modifier, NamedVectors, PointId, PointStruct,
    PrefetchQueryBuilder, QueryPoints, QueryPointsBuilder, RecommendInput, RecommendStrategy, RetrievedPoint,
    ScoredPoint, SparseVectorParamsBuilder, SparseVectorsConfigBuilder, UpsertPointsBuilder, Vector, VectorInput,
    VectorParamsBuilder, VectorsConfigBuilder, vector_output,
};
use tonic::transport::Channel;
use tonic::{Code, Request, Response, Status};
use uuid::Uuid;

use crate::error::Error;
use crate::index::{Index, PointSelector};
use crate::point::{Point, Query};
use crate::schema::{
    CODE_VECTOR, COLLECTION_PREFIX, REPO_FIELD, TERMS_VECTOR, THREAD_FIELD, VERSION_FIELD, WORDS_VECTOR,
};

/// The pause between attempts to reach a server that has not started yet.
const START_RETRY_DELAY: Duration = Duration::from_secs(2);

pub(crate) struct RemoteIndex {
    url: ServiceUrl,
    settings: Qdrant,
    channel: Channel,
}

impl RemoteIndex {
    pub(crate) fn new(url: ServiceUrl, settings: &Settings) -> Self {
        let channel = grpc::connect(&url, &settings.tls.without_identity());
        Self { url, settings: settings.qdrant.clone(), channel }
    }

    fn points_client(&self) -> PointsClient<Channel> {
        PointsClient::new(self.channel.clone()).max_decoding_message_size(precedent_proto::MAX_MESSAGE_BYTES)
    }

    fn collections_client(&self) -> CollectionsClient<Channel> {
        CollectionsClient::new(self.channel.clone())
    }

    /// Makes a request that carries the API key.
    fn request<T>(&self, message: T) -> Request<T> {
        grpc::bearer::attach(Request::new(message), self.settings.api_key.as_ref())
    }

    /// Returns a call's message, or an error that says what to check.
    fn message<T>(&self, result: Result<Response<T>, Status>) -> Result<T, Error> {
        match result {
            Ok(response) => Ok(response.into_inner()),
            Err(status) => Err(self.error(grpc::explain(&status, "it") + advice(&status))),
        }
    }

    /// Returns a call's message, which is empty if the call failed with the `harmless` code.
    fn message_or_empty<T: Default>(&self, result: Result<Response<T>, Status>, harmless: Code) -> Result<T, Error> {
        match result {
            Err(status) if status.code() == harmless => Ok(T::default()),
            result => self.message(result),
        }
    }

    fn error(&self, cause: String) -> Error {
        Error::Server { url: self.url.to_string(), cause }
    }

    async fn has_collection(&self, collection: &str) -> Result<bool, Error> {
        let request = self.request(CollectionExistsRequest { collection_name: collection.to_owned() });
        let response = self.message(self.collections_client().collection_exists(request).await)?;
        Ok(response.result.is_some_and(|result| result.exists))
    }

    async fn read_every_collection(&self) -> Result<(), Error> {
        for collection in self.collections().await? {
            let request = self.request(CountPointsBuilder::new(collection).build());
            self.message(self.points_client().count(request).await)?;
        }
        Ok(())
    }

    /// Creates the collection and its tenant index, where they are missing.
    ///
    /// This runs before each upsert, and so also mends a server that was wiped, or a creation that was cut short.
    async fn ensure_collection(&self, collection: &str, dimensions: usize) -> Result<(), Error> {
        if !self.has_collection(collection).await? {
            self.create_collection(collection, dimensions).await?;
        }
        let tenant_index = CreateFieldIndexCollectionBuilder::new(collection, REPO_FIELD, FieldType::Keyword)
            .field_index_params(KeywordIndexParamsBuilder::default().is_tenant(true))
            .wait(true);
        self.message(self.points_client().create_field_index(self.request(tenant_index.build())).await)?;
        Ok(())
    }

    async fn create_collection(&self, collection: &str, dimensions: usize) -> Result<(), Error> {
        let mut dense = VectorsConfigBuilder::default();
        for name in [WORDS_VECTOR, CODE_VECTOR] {
            dense.add_named_vector_params(name, VectorParamsBuilder::new(dimensions as u64, Distance::Cosine));
        }
        let mut sparse = SparseVectorsConfigBuilder::default();
        sparse.add_named_vector_params(TERMS_VECTOR, SparseVectorParamsBuilder::default().modifier(Modifier::Idf));
        let create = CreateCollectionBuilder::new(collection)
            .vectors_config(dense)
            .sparse_vectors_config(sparse)
            .shard_number(self.settings.shards.get().into())
            .replication_factor(self.settings.replication_factor.get().into());
        let result = self.collections_client().create(self.request(create.build())).await;
        // Another call or replica may have created the collection in the meantime.
        self.message_or_empty(result, Code::AlreadyExists)?;
        Ok(())
    }
}

#[async_trait]
impl Index for RemoteIndex {
    /// Waits for the server, which may start after this service does.
    async fn start(&self) -> Result<(), Error> {
        while let Err(error) = self.has_collection("precedent").await {
            tracing::warn!("not ready: {error}");
            tokio::time::sleep(START_RETRY_DELAY).await;
        }
        Ok(())
    }

    /// Reads each collection, because Qdrant's own health check passes without a key, and while shards are lost.
    async fn check(&self) -> Result<String, Error> {
        let timed_out = |_| self.error("it did not answer; check `qdrant.url`".to_owned());
        tokio::time::timeout(CHECK_TIMEOUT, self.read_every_collection()).await.map_err(timed_out)??;
        Ok(format!("Qdrant at {}", self.url))
    }

    async fn collections(&self) -> Result<Vec<String>, Error> {
        let response = self.message(self.collections_client().list(self.request(ListCollectionsRequest {})).await)?;
        let names = response.collections.into_iter().map(|collection| collection.name);
        Ok(names.filter(|name| name.starts_with(COLLECTION_PREFIX)).collect())
    }

    async fn upsert(&self, collection: String, points: Vec<Point>) -> Result<(), Error> {
        let dimensions = points.first().map_or(0, |point| point.code.len());
        self.ensure_collection(&collection, dimensions).await?;
        let points: Vec<_> = points.into_iter().map(point_to_wire).collect();
        let request = self.request(UpsertPointsBuilder::new(collection, points).wait(true).build());
        self.message(self.points_client().upsert(request).await)?;
        Ok(())
    }

    async fn query(&self, collection: String, query: Query) -> Result<Vec<Point>, Error> {
        let request = self.request(query_to_wire(collection, query));
        let response = self.message_or_empty(self.points_client().query(request).await, Code::NotFound)?;
        Ok(response.result.into_iter().filter_map(point_from_wire).collect())
    }

    async fn versions(&self, collection: String, ids: Vec<Uuid>) -> Result<HashMap<String, String>, Error> {
        let request = self.request(GetPointsBuilder::new(collection, ids_to_wire(&ids)).with_payload(true).build());
        let response = self.message_or_empty(self.points_client().get(request).await, Code::NotFound)?;
        Ok(response.result.iter().filter_map(thread_and_version).collect())
    }

    async fn count(&self, collection: String, repo: String) -> Result<usize, Error> {
        let count = CountPointsBuilder::new(collection).filter(repo_filter(vec![repo])).exact(true);
        let request = self.request(count.build());
        let response = self.message_or_empty(self.points_client().count(request).await, Code::NotFound)?;
        Ok(response.result.map_or(0, |result| result.count as usize))
    }

    async fn delete(&self, collection: String, points: PointSelector) -> Result<(), Error> {
        let delete = DeletePointsBuilder::new(collection).wait(true);
        let delete = match points {
            PointSelector::Ids(ids) => delete.points(ids_to_wire(&ids)),
            PointSelector::Repo(repo) => delete.points(repo_filter(vec![repo])),
        };
        self.message_or_empty(self.points_client().delete(self.request(delete.build())).await, Code::NotFound)?;
        Ok(())
    }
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

fn repo_filter(repos: Vec<String>) -> Filter {
    Filter::must([Condition::matches(REPO_FIELD, repos)])
}

fn ids_to_wire(ids: &[Uuid]) -> Vec<PointId> {
    ids.iter().map(|id| id.to_string().into()).collect()
}

fn point_to_wire(point: Point) -> PointStruct {
    let id = point.id().to_string();
    let mut payload = Payload::new();
    for (name, value) in point.payload() {
        payload.insert(name, value);
    }
    let vectors = NamedVectors::default()
        .add_vector(WORDS_VECTOR, Vector::new_dense(point.words))
        .add_vector(CODE_VECTOR, Vector::new_dense(point.code))
        .add_vector(TERMS_VECTOR, Vector::new_sparse(point.terms.indices, point.terms.values));
    PointStruct::new(id, vectors, payload)
}

fn query_to_wire(collection: String, query: Query) -> QueryPoints {
    let mut searches = Vec::new();
    for (name, vectors) in query.dense_searches() {
        let best_match = RecommendInput {
            positive: vectors.iter().cloned().map(VectorInput::new_dense).collect(),
            negative: Vec::new(),
            strategy: Some(RecommendStrategy::BestScore.into()),
        };
        searches.push((name, wire::Query::new_recommend(best_match)));
    }
    if !query.terms.is_empty() {
        let terms = VectorInput::new_sparse(query.terms.indices, query.terms.values);
        searches.push((TERMS_VECTOR, wire::Query::new_nearest(terms)));
    }

    let filter = repo_filter(query.repos);
    let limit = query.limit as u64;
    let mut request = QueryPointsBuilder::new(collection).limit(searches.len() as u64 * limit);
    for (name, search) in searches {
        let prefetch = PrefetchQueryBuilder::default().query(search).using(name).filter(filter.clone()).limit(limit);
        request = request.add_prefetch(prefetch);
    }
    request.query(wire::Query::new_fusion(Fusion::Rrf)).with_payload(true).with_vectors(true).build()
}

fn point_from_wire(ScoredPoint { payload, vectors, .. }: ScoredPoint) -> Option<Point> {
    let vectors = vectors?;
    let dense_vector = |name: &str| match vectors.get_vector_by_name(name)? {
        vector_output::Vector::Dense(dense) => Some(dense.data),
        _ => None,
    };
    let terms = match vectors.get_vector_by_name(TERMS_VECTOR) {
        Some(vector_output::Vector::Sparse(sparse)) => sparse.indices,
        _ => Vec::new(),
    };
    Point::from_stored(|name| payload_field(&payload, name), dense_vector, terms)
}

fn thread_and_version(point: &RetrievedPoint) -> Option<(String, String)> {
    payload_field(&point.payload, THREAD_FIELD).zip(payload_field(&point.payload, VERSION_FIELD))
}

fn payload_field(payload: &HashMap<String, wire::Value>, name: &str) -> Option<String> {
    payload.get(name)?.as_str().cloned()
}
