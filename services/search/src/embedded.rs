//! Qdrant's engine inside this process, with one shard per collection.
//!
//! Only one process can have a shard open. Each closes the index when it falls idle, so that commands which share a
//! data folder take turns.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use precedent_proto::v1::Hit;
use qdrant_edge::{
    Condition, CreateIndex, Distance, EdgeConfigBuilder, EdgeShard, EdgeVectorParamsBuilder, FieldCondition,
    FieldIndexOperations, Filter, JsonPath, KeywordIndexParams, NamedQuery, OperationResult, PayloadFieldSchema,
    PayloadSchemaParams, PointId, PointInsertOperations, PointOperations, PointStruct, QueryEnum, QueryRequest,
    ScoringQuery, UpdateOperation, Vectors, WithPayloadInterface, WithVector,
};
use serde_json::json;
use tokio::sync::Mutex;
use uuid::Uuid;

use crate::index::{Error, Index, Point, REPO_FIELD, THREAD_FIELD, Tenant, VECTOR};

const IDLE: Duration = Duration::from_secs(1);
/// How long a call waits for another process to close the index.
const PATIENCE: Duration = Duration::from_mins(1);

pub(crate) struct Embedded {
    folder: PathBuf,
    /// One call at a time: the engine panics if a flush meets a reader.
    open: Arc<Mutex<Option<Open>>>,
}

/// The shards are dropped, and so flushed, before the lock.
struct Open {
    shards: HashMap<String, EdgeShard>,
    last_used: Instant,
    _lock: File,
}

impl Embedded {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, open: Arc::default() }
    }

    async fn lock(&self) -> Result<File, Error> {
        let path = || self.folder.display().to_string();
        let unusable = |cause| Error::Folder { path: path(), cause };
        let file = precedent_platform::data_lock_file(&self.folder, "lock").map_err(unusable)?;
        let started = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(cause)) => return Err(unusable(cause)),
                Err(TryLockError::WouldBlock) if started.elapsed() > PATIENCE => return Err(Error::InUse(path())),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }

    /// Runs `work` on a collection's shard. One that does not exist is created only if its `dimensions` are given.
    async fn with_shard<T: Default + Send + 'static>(
        &self,
        collection: String,
        dimensions: Option<usize>,
        work: impl FnOnce(&EdgeShard) -> OperationResult<T> + Send + 'static,
    ) -> Result<T, Error> {
        let path = self.folder.join(&collection);
        let mut slot = self.open.clone().lock_owned().await;
        let mut open = match slot.take() {
            Some(open) => open,
            None => Open { _lock: self.lock().await?, shards: HashMap::new(), last_used: Instant::now() },
        };
        let (shared, shown) = (self.open.clone(), path.display().to_string());
        let task = tokio::task::spawn_blocking(move || {
            let result = open
                .shard(collection, &path, dimensions)
                .and_then(|shard| shard.map_or_else(|| Ok(T::default()), work));
            open.last_used = Instant::now();
            *slot = Some(open);
            tokio::spawn(close_when_idle(shared));
            result
        });
        let result =
            task.await.map_err(|panic| panic.to_string()).and_then(|result| result.map_err(precedent_text::first_line));
        result.map_err(|cause| Error::Embedded { path: shown, cause })
    }
}

async fn close_when_idle(open: Arc<Mutex<Option<Open>>>) {
    tokio::time::sleep(IDLE).await;
    let mut slot = open.lock_owned().await;
    tokio::task::spawn_blocking(move || drop(slot.take_if(|open| open.last_used.elapsed() >= IDLE)));
}

impl Open {
    fn shard(
        &mut self,
        collection: String,
        path: &Path,
        dimensions: Option<usize>,
    ) -> OperationResult<Option<&EdgeShard>> {
        if !self.shards.contains_key(&collection) {
            match dimensions {
                _ if path.exists() => {}
                Some(dimensions) => create(path, dimensions)?,
                None => return Ok(None),
            }
            self.shards.insert(collection.clone(), EdgeShard::load(path, None)?);
        }
        Ok(self.shards.get(&collection))
    }
}

/// Builds the shard beside `path` and then moves it there, so that a crash leaves no half-made one.
fn create(path: &Path, dimensions: usize) -> OperationResult<()> {
    let draft = path.with_added_extension("new");
    if draft.exists() {
        fs::remove_dir_all(&draft)?;
    }
    fs::create_dir(&draft)?;
    let vectors = EdgeVectorParamsBuilder::new(dimensions, Distance::Cosine).on_disk(true).build();
    let shard = EdgeShard::new(&draft, EdgeConfigBuilder::new().vector(VECTOR, vectors).build())?;
    let tenants = PayloadSchemaParams::Keyword(KeywordIndexParams { is_tenant: Some(true), ..Default::default() });
    let index = CreateIndex { field_name: repo_field(), field_schema: Some(PayloadFieldSchema::FieldParams(tenants)) };
    shard.update(UpdateOperation::FieldIndexOperation(FieldIndexOperations::CreateIndex(index)))?;
    drop(shard);
    Ok(fs::rename(draft, path)?)
}

fn repo_field() -> JsonPath {
    REPO_FIELD.parse().expect("a plain word is a path")
}

#[async_trait]
impl Index for Embedded {
    async fn start(&self) -> Result<(), Error> {
        self.lock().await.map(drop)
    }

    async fn check(&self) -> Result<String, Error> {
        let path = self.folder.display().to_string();
        match precedent_platform::data_lock_file(&self.folder, "lock") {
            Ok(_) => Ok(format!("embedded Qdrant in {path}")),
            Err(cause) => Err(Error::Folder { path, cause }),
        }
    }

    async fn upsert(&self, tenant: Tenant, points: Vec<Point>) -> Result<(), Error> {
        let dimensions = points.first().map(|point| point.vector.len());
        let points = points.into_iter().map(|Point { thread_id, vector }| {
            let (id, vectors) = (PointId::Uuid(tenant.point_id(&thread_id)), Vectors::new_named([(VECTOR, vector)]));
            PointStruct::new(id, vectors, json!({REPO_FIELD: tenant.repo, THREAD_FIELD: thread_id})).into()
        });
        let upsert = PointOperations::UpsertPoints(PointInsertOperations::PointsList(points.collect()));
        // The engine does not replay its log when it opens, so only a flush makes the points last.
        let work = |shard: &EdgeShard| shard.update(UpdateOperation::PointOperation(upsert)).map(|()| shard.flush());
        self.with_shard(tenant.collection, dimensions, work).await
    }

    async fn query(&self, tenant: Tenant, vector: Vec<f32>, limit: usize) -> Result<Vec<Hit>, Error> {
        let own = Condition::Field(FieldCondition::new_match(repo_field(), tenant.repo.into()));
        let nearest = QueryEnum::Nearest(NamedQuery { query: vector.into(), using: Some(VECTOR.to_owned()) });
        let request = QueryRequest {
            prefetches: Vec::new(),
            query: Some(ScoringQuery::Vector(nearest)),
            filter: Some(Filter::new_must(own)),
            score_threshold: None,
            limit,
            offset: 0,
            params: None,
            with_vector: WithVector::Bool(false),
            with_payload: WithPayloadInterface::Bool(true),
        };
        let points = self.with_shard(tenant.collection, None, |shard| shard.query(request)).await?;
        let hits = points.into_iter().filter_map(|point| {
            Some(Hit { thread_id: point.payload?.0.get(THREAD_FIELD)?.as_str()?.to_owned(), similarity: point.score })
        });
        Ok(hits.collect())
    }

    async fn find(&self, tenant: Tenant, ids: Vec<Uuid>) -> Result<HashSet<Uuid>, Error> {
        let ids: Vec<_> = ids.into_iter().map(PointId::Uuid).collect();
        let work = move |shard: &EdgeShard| shard.retrieve(&ids, Some(WithPayloadInterface::Bool(false)), None);
        let records = self.with_shard(tenant.collection, None, work).await?;
        Ok(records
            .into_iter()
            .filter_map(|record| if let PointId::Uuid(id) = record.id { Some(id) } else { None })
            .collect())
    }
}
