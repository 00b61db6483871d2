//! A Qdrant server, over its gRPC port.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use async_trait::async_trait;
use precedent_platform::grpc::CHECK_TIMEOUT;
use precedent_platform::settings::{HttpUrl, Search};
use precedent_proto::v1::Hit;
use qdrant_client::qdrant::r#match::MatchValue;
use qdrant_client::qdrant::point_id::PointIdOptions;
use qdrant_client::qdrant::{
    Condition, CreateCollectionBuilder, CreateFieldIndexCollectionBuilder, Distance, FieldType, Filter,
    GetPointsBuilder, KeywordIndexParamsBuilder, PointId, PointStruct, QueryPointsBuilder, UpsertPointsBuilder,
    VectorParamsBuilder, VectorsConfigBuilder,
};
use qdrant_client::{Payload, Qdrant, QdrantError};
use tokio::sync::OnceCell;
use tonic::Code;
use uuid::Uuid;

use crate::index::{Error, Index, Point, REPO_FIELD, THREAD_FIELD, Tenant, VECTOR};

/// The client needs a limit, and its own five seconds would override the caller's deadline.
const CALL_LIMIT: Duration = Duration::from_hours(1);
const PAUSE_WHILE_DOWN: Duration = Duration::from_secs(2);

pub(crate) struct Remote {
    url: HttpUrl,
    settings: Search,
    client: OnceCell<Qdrant>,
}

impl Remote {
    pub(crate) fn new(url: HttpUrl, settings: &Search) -> Self {
        Self { url, settings: settings.clone(), client: OnceCell::new() }
    }

    async fn client(&self) -> Result<&Qdrant, Error> {
        // The client's own version check blocks, and prints to standard output.
        let config = || Qdrant::from_url(&self.url.to_string()).skip_compatibility_check().timeout(CALL_LIMIT);
        let build =
            async || config().api_key(self.settings.api_key.as_ref().map(|key| key.expose().to_owned())).build();
        self.client.get_or_try_init(build).await.map_err(|error| self.failure(error))
    }

    fn failure(&self, error: QdrantError) -> Error {
        let cause = match error {
            QdrantError::ResponseError { status } => match status.code() {
                Code::Unauthenticated | Code::PermissionDenied => {
                    format!("{}; check `search.api_key`", status.message())
                }
                Code::InvalidArgument => status.message().to_owned(),
                _ => format!("{}; check that `search.url` is its gRPC port, usually 6334", status.message()),
            },
            other => other.to_string(),
        };
        Error::Server { url: self.url.to_string(), cause }
    }

    /// Takes a status with `code` for an empty answer.
    fn unless<T: Default>(&self, code: Code, result: Result<T, QdrantError>) -> Result<T, Error> {
        match result {
            Err(QdrantError::ResponseError { status }) if status.code() == code => Ok(T::default()),
            result => result.map_err(|error| self.failure(error)),
        }
    }

    /// Runs before each upsert, which also mends a server that was wiped or a creation that was cut short.
    async fn ensure_collection(&self, name: &str, dimensions: usize) -> Result<(), Error> {
        let client = self.client().await?;
        if !client.collection_exists(name).await.map_err(|error| self.failure(error))? {
            let mut vectors = VectorsConfigBuilder::default();
            vectors.add_named_vector_params(VECTOR, VectorParamsBuilder::new(dimensions as u64, Distance::Cosine));
            let collection = CreateCollectionBuilder::new(name)
                .vectors_config(vectors)
                .shard_number(self.settings.shards.get().into())
                .replication_factor(self.settings.replication_factor.get().into());
            self.unless(Code::AlreadyExists, client.create_collection(collection).await)?;
        }
        let tenants = CreateFieldIndexCollectionBuilder::new(name, REPO_FIELD, FieldType::Keyword)
            .field_index_params(KeywordIndexParamsBuilder::default().is_tenant(true));
        client.create_field_index(tenants.wait(true)).await.map(drop).map_err(|error| self.failure(error))
    }
}

#[async_trait]
impl Index for Remote {
    /// Qdrant may start after this service does.
    async fn start(&self) -> Result<(), Error> {
        while let Err(error) = self.check().await {
            tracing::warn!("not ready: {error}");
            tokio::time::sleep(PAUSE_WHILE_DOWN).await;
        }
        Ok(())
    }

    /// Qdrant answers its health check without a key, so this asks for something that needs one.
    async fn check(&self) -> Result<String, Error> {
        let late =
            |_| Error::Server { url: self.url.to_string(), cause: "it did not answer; check `search.url`".into() };
        let answer = tokio::time::timeout(CHECK_TIMEOUT, self.client().await?.collection_exists("precedent")).await;
        answer.map_err(late)?.map(|_| format!("Qdrant at {}", self.url)).map_err(|error| self.failure(error))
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
        self.client().await?.upsert_points(request).await.map(drop).map_err(|error| self.failure(error))
    }

    async fn query(&self, tenant: Tenant, vector: Vec<f32>, limit: usize) -> Result<Vec<Hit>, Error> {
        let request = QueryPointsBuilder::new(tenant.collection)
            .query(vector)
            .using(VECTOR)
            .filter(Filter::must([Condition::matches(REPO_FIELD, MatchValue::Keyword(tenant.repo))]))
            .limit(limit as u64)
            .with_payload(true);
        let points = self.unless(Code::NotFound, self.client().await?.query(request).await)?.result;
        let hits = points.into_iter().filter_map(|point| {
            Some(Hit { thread_id: point.payload.get(THREAD_FIELD)?.as_str()?.clone(), similarity: point.score })
        });
        Ok(hits.collect())
    }

    async fn find(&self, tenant: Tenant, ids: Vec<Uuid>) -> Result<HashSet<Uuid>, Error> {
        let ids: Vec<PointId> = ids.iter().map(|id| id.to_string().into()).collect();
        let request = GetPointsBuilder::new(tenant.collection, ids).with_payload(false);
        let points = self.unless(Code::NotFound, self.client().await?.get_points(request).await)?.result;
        let found = points.into_iter().filter_map(|point| match point.id?.point_id_options? {
            PointIdOptions::Uuid(id) => id.parse().ok(),
            PointIdOptions::Num(_) => None,
        });
        Ok(found.collect())
    }
}
