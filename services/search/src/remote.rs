//! A Qdrant server, over its gRPC port.
//!
//! This uses `qdrant-client`'s messages on a channel of our own. Its own client cannot be given a certificate authority.

use std::collections::HashMap;
use std::error::Error as _;
use std::time::Duration;

use async_trait::async_trait;
use precedent_platform::grpc::{self, CHECK_TIMEOUT};
use precedent_platform::settings::{Qdrant, ServiceUrl, Settings};
use qdrant_client::Payload;
use qdrant_client::qdrant::collections_client::CollectionsClient;
use qdrant_client::qdrant::points_client::PointsClient;
use qdrant_client::qdrant::{
    self as wire, CollectionExistsRequest, Condition, CountPointsBuilder, CreateCollectionBuilder,
    CreateFieldIndexCollectionBuilder, DeletePointsBuilder, Distance, FieldType, Filter, Fusion, GetPointsBuilder,
    KeywordIndexParamsBuilder, ListCollectionsRequest, Modifier, NamedVectors, PointId, PointStruct,
    PrefetchQueryBuilder, QueryPointsBuilder, RecommendInput, RecommendStrategy, ScoredPoint,
    SparseVectorParamsBuilder, SparseVectorsConfigBuilder, UpsertPointsBuilder, Vector, VectorInput,
    VectorParamsBuilder, VectorsConfigBuilder, vector_output,
};
use tonic::transport::Channel;
use tonic::{Code, Request, Response, Status};
use uuid::Uuid;

use crate::index::{
    CODE, Error, Index, PREFIX, Point, Query, REPO_FIELD, TERMS, THREAD_FIELD, VERSION_FIELD, WORDS, point_id,
};

const PAUSE_WHILE_DOWN: Duration = Duration::from_secs(2);

pub(crate) struct Remote {
    url: ServiceUrl,
    settings: Qdrant,
    channel: Channel,
}

impl Remote {
    pub(crate) fn new(url: ServiceUrl, settings: &Settings) -> Self {
        Self { channel: grpc::connect(&url, &settings.tls.without_identity()), url, settings: settings.qdrant.clone() }
    }

    fn points(&self) -> PointsClient<Channel> {
        PointsClient::new(self.channel.clone()).max_decoding_message_size(precedent_proto::MAX_MESSAGE_BYTES)
    }

    fn catalogue(&self) -> CollectionsClient<Channel> {
        CollectionsClient::new(self.channel.clone())
    }

    fn request<T>(&self, message: T) -> Request<T> {
        grpc::bearer::attach(Request::new(message), self.settings.api_key.as_ref())
    }

    fn answer<T>(&self, result: Result<Response<T>, Status>) -> Result<T, Error> {
        result.map(Response::into_inner).map_err(|status| {
            let advice = match status.code() {
                Code::Unauthenticated | Code::PermissionDenied => "; check `qdrant.api_key`",
                Code::InvalidArgument => "",
                _ if status.source().is_some() => ". `qdrant.url` must be its gRPC port, usually 6334",
                Code::Internal | Code::Unavailable => "; check that all its peers are running",
                _ => "; check that `qdrant.url` is its gRPC port, usually 6334",
            };
            Error::Server { url: self.url.to_string(), cause: grpc::explain(&status, "it") + advice }
        })
    }

    /// Takes a status with `code` for an empty answer.
    fn unless<T: Default>(&self, code: Code, result: Result<Response<T>, Status>) -> Result<T, Error> {
        if result.as_ref().is_err_and(|status| status.code() == code) { Ok(T::default()) } else { self.answer(result) }
    }

    async fn exists(&self, collection: &str) -> Result<bool, Error> {
        let request = self.request(CollectionExistsRequest { collection_name: collection.to_owned() });
        Ok(self.answer(self.catalogue().collection_exists(request).await)?.result.is_some_and(|it| it.exists))
    }

    async fn read_collections(&self) -> Result<(), Error> {
        for collection in self.collections().await? {
            self.answer(self.points().count(self.request(CountPointsBuilder::new(collection).build())).await)?;
        }
        Ok(())
    }

    /// Runs before each upsert, which also mends a server that was wiped or a creation that was cut short.
    async fn ensure_collection(&self, name: &str, dimensions: usize) -> Result<(), Error> {
        if !self.exists(name).await? {
            let mut vectors = VectorsConfigBuilder::default();
            for name in [WORDS, CODE] {
                vectors.add_named_vector_params(name, VectorParamsBuilder::new(dimensions as u64, Distance::Cosine));
            }
            let mut sparse = SparseVectorsConfigBuilder::default();
            sparse.add_named_vector_params(TERMS, SparseVectorParamsBuilder::default().modifier(Modifier::Idf));
            let collection = CreateCollectionBuilder::new(name)
                .vectors_config(vectors)
                .sparse_vectors_config(sparse)
                .shard_number(self.settings.shards.get().into())
                .replication_factor(self.settings.replication_factor.get().into());
            self.unless(Code::AlreadyExists, self.catalogue().create(self.request(collection.build())).await)?;
        }
        let tenants = CreateFieldIndexCollectionBuilder::new(name, REPO_FIELD, FieldType::Keyword)
            .field_index_params(KeywordIndexParamsBuilder::default().is_tenant(true));
        self.answer(self.points().create_field_index(self.request(tenants.wait(true).build())).await).map(drop)
    }
}

fn of_repos(repos: Vec<String>) -> Filter {
    Filter::must([Condition::matches(REPO_FIELD, repos)])
}

fn point_ids(ids: &[Uuid]) -> Vec<PointId> {
    ids.iter().map(|id| id.to_string().into()).collect()
}

fn field(payload: &HashMap<String, wire::Value>, name: &str) -> Option<String> {
    payload.get(name)?.as_str().cloned()
}

fn read(ScoredPoint { payload, vectors, .. }: ScoredPoint) -> Option<Point> {
    let vector = |name: &str| vectors.as_ref()?.get_vector_by_name(name);
    let dense = |name: &str| if let vector_output::Vector::Dense(it) = vector(name)? { Some(it.data) } else { None };
    let terms = if let Some(vector_output::Vector::Sparse(it)) = vector(TERMS) { it.indices } else { Vec::new() };
    Point::read(|name| field(&payload, name), dense, terms)
}

#[async_trait]
impl Index for Remote {
    /// Qdrant may start after this service does.
    async fn start(&self) -> Result<(), Error> {
        while let Err(error) = self.exists("precedent").await {
            tracing::warn!("not ready: {error}");
            tokio::time::sleep(PAUSE_WHILE_DOWN).await;
        }
        Ok(())
    }

    /// Qdrant answers its health check without a key, and while shards are lost, so this reads each collection.
    async fn check(&self) -> Result<String, Error> {
        let late =
            |_| Error::Server { url: self.url.to_string(), cause: "it did not answer; check `qdrant.url`".into() };
        tokio::time::timeout(CHECK_TIMEOUT, self.read_collections()).await.map_err(late)??;
        Ok(format!("Qdrant at {}", self.url))
    }

    async fn collections(&self) -> Result<Vec<String>, Error> {
        let listed = self.answer(self.catalogue().list(self.request(ListCollectionsRequest {})).await)?;
        Ok(listed.collections.into_iter().map(|it| it.name).filter(|name| name.starts_with(PREFIX)).collect())
    }

    async fn upsert(&self, collection: String, points: Vec<Point>) -> Result<(), Error> {
        self.ensure_collection(&collection, points.first().map_or(0, |point| point.code.len())).await?;
        let points = points.into_iter().map(|point| {
            let (id, mut payload) = (point_id(&point.repo, &point.thread_id), Payload::new());
            point.payload().into_iter().for_each(|(name, value)| payload.insert(name, value));
            let vectors = NamedVectors::default()
                .add_vector(WORDS, Vector::new_dense(point.words))
                .add_vector(CODE, Vector::new_dense(point.code))
                .add_vector(TERMS, Vector::new_sparse(point.terms.indices, point.terms.values));
            PointStruct::new(id.to_string(), vectors, payload)
        });
        let request = UpsertPointsBuilder::new(collection, points.collect::<Vec<_>>()).wait(true);
        self.answer(self.points().upsert(self.request(request.build())).await).map(drop)
    }

    async fn query(&self, collection: String, query: Query) -> Result<Vec<Point>, Error> {
        let dense = query.dense().map(|(name, vectors)| {
            let positive = vectors.iter().cloned().map(VectorInput::new_dense).collect();
            let strategy = Some(RecommendStrategy::BestScore.into());
            (name, wire::Query::new_recommend(RecommendInput { positive, negative: Vec::new(), strategy }))
        });
        let mut searches: Vec<_> = dense.collect();
        if !query.terms.indices.is_empty() {
            searches.push((
                TERMS,
                wire::Query::new_nearest(VectorInput::new_sparse(query.terms.indices, query.terms.values)),
            ));
        }
        let (filter, limit) = (of_repos(query.repos), query.limit as u64);
        let mut request = QueryPointsBuilder::new(collection).limit(searches.len() as u64 * limit);
        for (name, search) in searches {
            let prefetch = PrefetchQueryBuilder::default().query(search).using(name).filter(filter.clone());
            request = request.add_prefetch(prefetch.limit(limit));
        }
        let request = request.query(wire::Query::new_fusion(Fusion::Rrf)).with_payload(true).with_vectors(true);
        let points = self.unless(Code::NotFound, self.points().query(self.request(request.build())).await)?.result;
        Ok(points.into_iter().filter_map(read).collect())
    }

    async fn versions(&self, collection: String, ids: Vec<Uuid>) -> Result<HashMap<String, String>, Error> {
        let request = GetPointsBuilder::new(collection, point_ids(&ids)).with_payload(true);
        let points = self.unless(Code::NotFound, self.points().get(self.request(request.build())).await)?.result;
        Ok(points
            .iter()
            .filter_map(|it| field(&it.payload, THREAD_FIELD).zip(field(&it.payload, VERSION_FIELD)))
            .collect())
    }

    async fn count(&self, collection: String, repo: String) -> Result<usize, Error> {
        let request = CountPointsBuilder::new(collection).filter(of_repos(vec![repo])).exact(true);
        let counted = self.unless(Code::NotFound, self.points().count(self.request(request.build())).await)?;
        Ok(counted.result.map_or(0, |it| it.count as usize))
    }

    async fn delete(&self, collection: String, repo: String, ids: Option<Vec<Uuid>>) -> Result<(), Error> {
        let request = DeletePointsBuilder::new(collection).wait(true);
        let request = match ids {
            Some(ids) => request.points(point_ids(&ids)),
            None => request.points(of_repos(vec![repo])),
        };
        self.unless(Code::NotFound, self.points().delete(self.request(request.build())).await).map(drop)
    }
}
