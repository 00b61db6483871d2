//! The index on a Qdrant server, which is reached over its gRPC port.

mod client;
mod messages;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use async_trait::async_trait;
use client::{QdrantClient, points_client};
use messages::{ids_to_wire, point_from_wire, point_to_wire, query_to_wire, repo_filter, thread_and_version};
use parking_lot::Mutex;
use precedent_settings::{CHECK_TIMEOUT, Qdrant, ServiceUrl, Settings};
use qdrant_client::qdrant::collections_client::CollectionsClient;
use qdrant_client::qdrant::{
    CountPointsBuilder, CreateCollectionBuilder, CreateFieldIndexCollectionBuilder, DeletePointsBuilder, Distance,
    FieldType, GetPointsBuilder, KeywordIndexParamsBuilder, Modifier, QuantizationType, ScalarQuantizationBuilder,
    SparseVectorParamsBuilder, SparseVectorsConfigBuilder, UpsertPointsBuilder, VectorParamsBuilder,
    VectorsConfigBuilder,
};
use tonic::Code;
use uuid::Uuid;

use crate::error::Error;
use crate::index::{Index, PointSelector};
use crate::point::{Point, Query};
use crate::schema::{CODE_VECTOR, REPO_FIELD, TERMS_VECTOR, WORDS_VECTOR};

/// The pause between attempts to reach a server that has not started yet.
const START_RETRY_DELAY: Duration = Duration::from_secs(2);

pub(crate) struct RemoteIndex {
    settings: Qdrant,
    /// The client for requests, which waits for a server that is restarting (`services.wait`).
    client: QdrantClient,
    /// The client for checks, which reports such a server at once.
    probe: QdrantClient,
    /// The collections whose tenant index this process has made sure of.
    indexed_collections: Mutex<HashSet<String>>,
}

impl RemoteIndex {
    pub(crate) fn new(url: ServiceUrl, settings: &Settings) -> Self {
        let outage_wait = settings.services.wait.map(|wait| wait.0).unwrap_or_default();
        Self {
            settings: settings.qdrant.clone(),
            client: QdrantClient::new(url.clone(), settings, outage_wait),
            probe: QdrantClient::new(url, settings, Duration::ZERO),
            indexed_collections: Mutex::default(),
        }
    }

    async fn read_every_collection(&self) -> Result<(), Error> {
        for collection in self.probe.collections().await? {
            self.probe.count(CountPointsBuilder::new(collection).build()).await?;
        }
        Ok(())
    }

    /// Creates the collection and its tenant index, where they are missing.
    ///
    /// This runs before each upsert, and so also mends a server that was wiped, or a creation that was cut short.
    async fn ensure_collection(&self, collection: &str, dimensions: usize) -> Result<(), Error> {
        if !self.client.has_collection(collection).await? {
            self.indexed_collections.lock().remove(collection);
            self.create_collection(collection, dimensions).await?;
        }
        // In a cluster, all peers must agree on an index, even on one that exists.
        if !self.indexed_collections.lock().contains(collection) {
            self.create_tenant_index(collection).await?;
            self.indexed_collections.lock().insert(collection.to_owned());
        }
        Ok(())
    }

    async fn create_collection(&self, collection: &str, dimensions: usize) -> Result<(), Error> {
        let mut dense = VectorsConfigBuilder::default();
        for name in [WORDS_VECTOR, CODE_VECTOR] {
            let params = VectorParamsBuilder::new(dimensions as u64, Distance::Cosine).on_disk(true);
            dense.add_named_vector_params(name, params);
        }
        let mut sparse = SparseVectorsConfigBuilder::default();
        sparse.add_named_vector_params(TERMS_VECTOR, SparseVectorParamsBuilder::default().modifier(Modifier::Idf));
        // Searches run on 8-bit copies of the vectors, so that they do not wait for the disk.
        let int8 = ScalarQuantizationBuilder::default().r#type(QuantizationType::Int8.into()).always_ram(true);
        let create = CreateCollectionBuilder::new(collection)
            .quantization_config(int8)
            .vectors_config(dense)
            .sparse_vectors_config(sparse)
            .shard_number(self.settings.shards.get().into())
            .replication_factor(self.settings.replication_factor.get().into());
        let send = async |channel, request| CollectionsClient::new(channel).create(request).await;
        // Another call or replica may have created the collection in the meantime.
        self.client.call(create.build(), Some(Code::AlreadyExists), send).await.map(drop)
    }

    async fn create_tenant_index(&self, collection: &str) -> Result<(), Error> {
        let create = CreateFieldIndexCollectionBuilder::new(collection, REPO_FIELD, FieldType::Keyword)
            .field_index_params(KeywordIndexParamsBuilder::default().is_tenant(true))
            .wait(true);
        let send = async |channel, request| points_client(channel).create_field_index(request).await;
        self.client.call(create.build(), None, send).await.map(drop)
    }
}

#[async_trait]
impl Index for RemoteIndex {
    /// Waits for the server, which may start after this service does.
    async fn start(&self) -> Result<(), Error> {
        while let Err(error) = self.probe.has_collection("precedent").await {
            tracing::warn!("not ready: {error}");
            tokio::time::sleep(START_RETRY_DELAY).await;
        }
        Ok(())
    }

    /// Reads each collection, because Qdrant's own health check passes without a key, and while shards are lost.
    async fn check(&self) -> Result<String, Error> {
        let timed_out = |_| self.probe.error("it did not answer; check `qdrant.url`".to_owned());
        tokio::time::timeout(CHECK_TIMEOUT, self.read_every_collection()).await.map_err(timed_out)??;
        Ok(format!("Qdrant at {}", self.probe.url))
    }

    async fn collections(&self) -> Result<Vec<String>, Error> {
        self.client.collections().await
    }

    async fn upsert(&self, collection: String, points: Vec<Point>) -> Result<(), Error> {
        let dimensions = points.first().map_or(0, |point| point.code.len());
        self.ensure_collection(&collection, dimensions).await?;
        let points: Vec<_> = points.into_iter().map(point_to_wire).collect();
        let upsert = UpsertPointsBuilder::new(collection, points).wait(true);
        let send = async |channel, request| points_client(channel).upsert(request).await;
        self.client.call(upsert.build(), None, send).await.map(drop)
    }

    async fn query(&self, collection: String, query: Query) -> Result<Vec<Point>, Error> {
        let send = async |channel, request| points_client(channel).query(request).await;
        let response = self.client.call(query_to_wire(collection, query), Some(Code::NotFound), send).await?;
        Ok(response.result.into_iter().filter_map(point_from_wire).collect())
    }

    async fn versions(&self, collection: String, ids: Vec<Uuid>) -> Result<HashMap<String, String>, Error> {
        let get = GetPointsBuilder::new(collection, ids_to_wire(&ids)).with_payload(true);
        let send = async |channel, request| points_client(channel).get(request).await;
        let response = self.client.call(get.build(), Some(Code::NotFound), send).await?;
        Ok(response.result.iter().filter_map(thread_and_version).collect())
    }

    async fn count(&self, collection: String, repo: String) -> Result<usize, Error> {
        let count = CountPointsBuilder::new(collection).filter(repo_filter(vec![repo])).exact(true);
        self.client.count(count.build()).await
    }

    async fn delete(&self, collection: String, points: PointSelector) -> Result<(), Error> {
        let delete = DeletePointsBuilder::new(collection).wait(true);
        let delete = match points {
            PointSelector::Ids(ids) => delete.points(ids_to_wire(&ids)),
            PointSelector::Repo(repo) => delete.points(repo_filter(vec![repo])),
        };
        let send = async |channel, request| points_client(channel).delete(request).await;
        self.client.call(delete.build(), Some(Code::NotFound), send).await.map(drop)
    }
}
