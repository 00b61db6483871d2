//! One collection in Qdrant's engine, which leaves it to the caller to flush and to build the search graphs.

use std::fs;
use std::path::Path;

use parking_lot::{Mutex, RwLock};
use qdrant_edge::{
    CreateIndex, Distance, EdgeConfigBuilder, EdgeShard, EdgeSparseVectorParamsBuilder, EdgeVectorParamsBuilder,
    FieldIndexOperations, JsonPath, KeywordIndexParams, Modifier, OperationResult, PayloadFieldSchema,
    PayloadSchemaParams, PointOperations, UpdateOperation,
};

use crate::schema::{CODE_VECTOR, REPO_FIELD, TERMS_VECTOR, WORDS_VECTOR};

/// What to do about a shard that does not exist.
#[derive(Clone, Copy)]
pub(super) enum IfMissing {
    /// Create the shard, for dense vectors of this length.
    Create {
        dimensions: usize,
    },
    Skip,
}

pub(super) struct Shard {
    engine: EdgeShard,
    /// The lock that lets one write run at a time.
    write_lock: Mutex<()>,
    /// The lock that keeps readers out during a flush. The engine panics if the two meet.
    flush_lock: RwLock<()>,
}

impl Shard {
    /// Opens the shard in the folder `path`, or returns `None` if it is missing and is to be skipped.
    pub(super) fn open(path: &Path, if_missing: IfMissing) -> OperationResult<Option<Self>> {
        if !path.exists() {
            match if_missing {
                IfMissing::Create { dimensions } => create(path, dimensions)?,
                IfMissing::Skip => return Ok(None),
            }
        }
        let engine = EdgeShard::load(path, None)?;
        Ok(Some(Self { engine, write_lock: Mutex::default(), flush_lock: RwLock::default() }))
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&EdgeShard) -> T) -> T {
        let _no_flush = self.flush_lock.read();
        read(&self.engine)
    }

    /// Applies `operation`, and makes it last.
    ///
    /// Once in some thousand points, this also builds the search graphs. Searches go on while it does.
    pub(super) fn write(&self, operation: PointOperations) -> OperationResult<()> {
        let _only_writer = self.write_lock.lock();
        self.engine.update(UpdateOperation::PointOperation(operation))?;
        // The engine does not replay its log when it opens, so only a flush makes the points last.
        self.flush();
        let has_built_graphs = self.engine.optimize()?;
        if has_built_graphs {
            self.flush();
        }
        Ok(())
    }

    fn flush(&self) {
        let _no_readers = self.flush_lock.write();
        self.engine.flush();
    }
}

/// Builds an empty shard beside `path` and then moves it there, so that a crash leaves no half-made one.
fn create(path: &Path, dimensions: usize) -> OperationResult<()> {
    let temporary = path.with_added_extension("new");
    if temporary.exists() {
        fs::remove_dir_all(&temporary)?;
    }
    fs::create_dir(&temporary)?;

    let dense = || EdgeVectorParamsBuilder::new(dimensions, Distance::Cosine).on_disk(true).build();
    let sparse = EdgeSparseVectorParamsBuilder::new().modifier(Modifier::Idf).build();
    let config = EdgeConfigBuilder::new()
        .vector(WORDS_VECTOR, dense())
        .vector(CODE_VECTOR, dense())
        .sparse_vector(TERMS_VECTOR, sparse);
    let shard = EdgeShard::new(&temporary, config.build())?;
    shard.update(UpdateOperation::FieldIndexOperation(FieldIndexOperations::CreateIndex(tenant_index())))?;
    drop(shard);
    Ok(fs::rename(temporary, path)?)
}

fn tenant_index() -> CreateIndex {
    let params = PayloadSchemaParams::Keyword(KeywordIndexParams { is_tenant: Some(true), ..Default::default() });
    CreateIndex { field_name: repo_field(), field_schema: Some(PayloadFieldSchema::FieldParams(params)) }
}

pub(super) fn repo_field() -> JsonPath {
    REPO_FIELD.parse().expect("a plain word is a path")
}
