//! A Qdrant server, over its gRPC port.
//!
//! This uses `qdrant-client`'s messages on a channel of our own. Its own client cannot be given a certificate authority.

use std::collections::{HashMap, HashSet};
use std::error::Error as _;
use std::time::Duration;

use async_trait::async_trait;
use precedent_platform::grpc::{self, CHECK_TIMEOUT};
use precedent_platform::settings::{Search, ServiceUrl, Settings};
use precedent_proto::v1::Hit;
use qdrant_client::Payload;
use qdrant_client::qdrant::collections_client::CollectionsClient;
use qdrant_client::qdrant::r#match::MatchValue;
use qdrant_client::qdrant::point_id::PointIdOptions;
use qdrant_client::qdrant::points_client::PointsClient;
use qdrant_client::qdrant::{
    CollectionExistsRequest, Condition, CountPointsBuilder, CreateCollectionBuilder, CreateFieldIndexCollectionBuilder,
    Distance, FieldType, Filter, GetPointsBuilder, KeywordIndexParamsBuilder, ListCollectionsRequest, PointId,
    PointStruct, QueryPointsBuilder, UpsertPointsBuilder, VectorParamsBuilder, VectorsConfigBuilder,
};
use tonic::transport::Channel;
use tonic::{Code, Request, Response, Status};
use uuid::Uuid;

use crate::index::{Error, Index, Point, REPO_FIELD, THREAD_FIELD, Tenant, VECTOR};

const PAUSE_WHILE_DOWN: Duration = Duration::from_secs(2);

pub(crate) struct Remote {
    url: ServiceUrl,
    settings: Search,
    channel: Channel,
}

impl Remote {
    pub(crate) fn new(url: ServiceUrl, settings: &Settings) -> Self {
        Self { channel: grpc::connect(&url, &settings.tls.without_identity()), url, settings: settings.search.clone() }
    }

    fn points(&self) -> PointsClient<Channel> {
        PointsClient::new(self.channel.clone())
    }

    fn collections(&self) -> CollectionsClient<Channel> {
        CollectionsClient::new(self.channel.clone())
    }

    fn request<T>(&self, message: T) -> Request<T> {
        grpc::bearer::attach(Request::new(message), self.settings.api_key.as_ref())
    }

    fn answer<T>(&self, result: Result<Response<T>, Status>) -> Result<T, Error> {
        result.map(Response::into_inner).map_err(|status| {
            let advice = match status.code() {
                Code::Unauthenticated | Code::PermissionDenied => "; check `search.api_key`",
                Code::InvalidArgument => "",
                _ if status.source().is_some() => ". `search.url` must be its gRPC port, usually 6334",
                Code::Internal | Code::Unavailable => "; check that all its peers are running",
                _ => "; check that `search.url` is its gRPC port, usually 6334",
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
        Ok(self.answer(self.collections().collection_exists(request).await)?.result.is_some_and(|it| it.exists))
    }

    async fn read_collections(&self) -> Result<(), Error> {
        let listed = self.answer(self.collections().list(self.request(ListCollectionsRequest {})).await)?;
        for collection in listed.collections.into_iter().filter(|it| it.name.starts_with("precedent_")) {
            self.answer(self.points().count(self.request(CountPointsBuilder::new(collection.name).build())).await)?;
        }
        Ok(())
    }

    /// Runs before each upsert, which also mends a server that was wiped or a creation that was cut short.
    async fn ensure_collection(&self, name: &str, dimensions: usize) -> Result<(), Error> {
        if !self.exists(name).await? {
            let mut vectors = VectorsConfigBuilder::default();
            vectors.add_named_vector_params(VECTOR, VectorParamsBuilder::new(dimensions as u64, Distance::Cosine));
            let collection = CreateCollectionBuilder::new(name)
                .vectors_config(vectors)
                .shard_number(self.settings.shards.get().into())
                .replication_factor(self.settings.replication_factor.get().into());
            self.unless(Code::AlreadyExists, self.collections().create(self.request(collection.build())).await)?;
        }
        let tenants = CreateFieldIndexCollectionBuilder::new(name, REPO_FIELD, FieldType::Keyword)
            .field_index_params(KeywordIndexParamsBuilder::default().is_tenant(true));
        self.answer(self.points().create_field_index(self.request(tenants.wait(true).build())).await).map(drop)
    }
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
            |_| Error::Server { url: self.url.to_string(), cause: "it did not answer; check `search.url`".into() };
        tokio::time::timeout(CHECK_TIMEOUT, self.read_collections()).await.map_err(late)??;
        Ok(format!("Qdrant at {}", self.url))
    }

    async fn upsert(&self, tenant: Tenant, points: Vec<Point>) -> Result<(), Error> {
        self.ensure_collection(&tenant.collection, points.first().map_or(0, |point| point.vector.len())).await?;
        let points = points.into_iter().map(|Point { thread_id, vector }| {
            let mut payload = Payload::new();
            payload.insert(REPO_FIELD, tenant.repo.as_str());
            payload.insert(THREAD_FIELD, thread_id.as_str());
            PointStruct::new(
                tenant.point_id(&thread_id).to_string(),
                HashMap::from([(VECTOR.to_owned(), vector)]),
                payload,
            )
        });
        let request = UpsertPointsBuilder::new(&tenant.collection, points.collect::<Vec<_>>()).wait(true);
        self.answer(self.points().upsert(self.request(request.build())).await).map(drop)
    }

    async fn query(&self, tenant: Tenant, vector: Vec<f32>, limit: usize) -> Result<Vec<Hit>, Error> {
        let request = QueryPointsBuilder::new(tenant.collection)
            .query(vector)
            .using(VECTOR)
            .filter(Filter::must([Condition::matches(REPO_FIELD, MatchValue::Keyword(tenant.repo))]))
            .limit(limit as u64)
            .with_payload(true);
        let points = self.unless(Code::NotFound, self.points().query(self.request(request.build())).await)?.result;
        let hits = points.into_iter().filter_map(|point| {
            Some(Hit { thread_id: point.payload.get(THREAD_FIELD)?.as_str()?.clone(), similarity: point.score })
        });
        Ok(hits.collect())
    }

    async fn find(&self, tenant: Tenant, ids: Vec<Uuid>) -> Result<HashSet<Uuid>, Error> {
        let ids: Vec<PointId> = ids.iter().map(|id| id.to_string().into()).collect();
        let request = GetPointsBuilder::new(tenant.collection, ids).with_payload(false);
        let points = self.unless(Code::NotFound, self.points().get(self.request(request.build())).await)?.result;
        let found = points.into_iter().filter_map(|point| match point.id?.point_id_options? {
            PointIdOptions::Uuid(id) => id.parse().ok(),
            PointIdOptions::Num(_) => None,
        });
        Ok(found.collect())
    }
}
