//! One collection in Qdrant's engine, which leaves flushing and building its graphs to the caller.

use std::fs;
use std::path::Path;
use std::sync::{Mutex, PoisonError, RwLock};

use qdrant_edge::{
    CreateIndex, Distance, EdgeConfigBuilder, EdgeShard, EdgeSparseVectorParamsBuilder, EdgeVectorParamsBuilder,
    FieldIndexOperations, JsonPath, KeywordIndexParams, Modifier, OperationResult, PayloadFieldSchema,
    PayloadSchemaParams, PointOperations, UpdateOperation,
};

use crate::index::{CODE, REPO_FIELD, TERMS, WORDS};

pub(super) struct Shard {
    engine: EdgeShard,
    writer: Mutex<()>,
    /// The engine panics if a flush meets a reader.
    flushing: RwLock<()>,
}

impl Shard {
    /// One that does not exist is created only if its `dimensions` are given.
    pub(super) fn open(path: &Path, dimensions: Option<usize>) -> OperationResult<Option<Self>> {
        match dimensions {
            _ if path.exists() => {}
            Some(dimensions) => create(path, dimensions)?,
            None => return Ok(None),
        }
        Ok(Some(Self { engine: EdgeShard::load(path, None)?, writer: Mutex::default(), flushing: RwLock::default() }))
    }

    pub(super) fn read<T>(&self, work: impl FnOnce(&EdgeShard) -> T) -> T {
        let _reading = self.flushing.read().unwrap_or_else(PoisonError::into_inner);
        work(&self.engine)
    }

    /// Searches go on while the graphs are built, which happens once in some thousand points.
    pub(super) fn write(&self, operation: PointOperations) -> OperationResult<()> {
        let _writing = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        self.engine.update(UpdateOperation::PointOperation(operation))?;
        // The engine does not replay its log when it opens, so only a flush makes the points last.
        self.flush();
        if self.engine.optimize()? {
            self.flush();
        }
        Ok(())
    }

    fn flush(&self) {
        let _alone = self.flushing.write().unwrap_or_else(PoisonError::into_inner);
        self.engine.flush();
    }
}

/// Builds the shard beside `path` and then moves it there, so that a crash leaves no half-made one.
fn create(path: &Path, dimensions: usize) -> OperationResult<()> {
    let draft = path.with_added_extension("new");
    if draft.exists() {
        fs::remove_dir_all(&draft)?;
    }
    fs::create_dir(&draft)?;
    let dense = || EdgeVectorParamsBuilder::new(dimensions, Distance::Cosine).on_disk(true).build();
    let sparse = EdgeSparseVectorParamsBuilder::new().modifier(Modifier::Idf).build();
    let config = EdgeConfigBuilder::new().vector(WORDS, dense()).vector(CODE, dense()).sparse_vector(TERMS, sparse);
    let shard = EdgeShard::new(&draft, config.build())?;
    let tenants = PayloadSchemaParams::Keyword(KeywordIndexParams { is_tenant: Some(true), ..Default::default() });
    let index = CreateIndex { field_name: repo_field(), field_schema: Some(PayloadFieldSchema::FieldParams(tenants)) };
    shard.update(UpdateOperation::FieldIndexOperation(FieldIndexOperations::CreateIndex(index)))?;
    drop(shard);
    Ok(fs::rename(draft, path)?)
}

pub(super) fn repo_field() -> JsonPath {
    REPO_FIELD.parse().expect("a plain word is a path")
}
