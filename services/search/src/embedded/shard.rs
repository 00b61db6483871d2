//! One collection in Qdrant's engine, which leaves it to the caller to flush and to build the search graphs.

use std::fs;
use std::path::Path;

use parking_lot::{Mutex, RwLock};
use qdrant_edge::{
    CreateIndex, Distance, EdgeConfig, EdgeConfigBuilder, EdgeShard, EdgeSparseVectorParamsBuilder,
    EdgeVectorParamsBuilder, FieldIndexOperations, JsonPath, KeywordIndexParams, Modifier, OperationResult,
    PayloadFieldSchema, PayloadSchemaParams, PointOperations, ScalarQuantizationConfig, ScalarType, UpdateOperation,
};

use crate::schema::{CODE_VECTOR, REPO_FIELD, TERMS_VECTOR, WORDS_VECTOR};

/// The number of segments to aim for. With fewer, an import keeps rebuilding a large one. With more, searches slow down.
const SEGMENTS: usize = 4;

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
        let config = EdgeConfig::load(path).transpose()?.map(tuned);
        let engine = EdgeShard::load(path, config)?;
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

/// Adds the settings that decide only the speed. A shard of an earlier release is rebuilt for them by its next write.
///
/// Searches run on 8-bit copies of the vectors, in memory. The vectors themselves are on disk, and reading each one
/// that a search visits takes ten times as long while they are not in the system's cache.
fn tuned(mut config: EdgeConfig) -> EdgeConfig {
    let int8 = ScalarQuantizationConfig { r#type: ScalarType::Int8, quantile: None, always_ram: Some(true) };
    config.quantization_config = Some(int8.into());
    config.optimizers.default_segment_number = Some(SEGMENTS);
    config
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_that_was_stored_without_quantisation_gets_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("shard");
        create(&path, 2).unwrap();
        assert_eq!(EdgeConfig::load(&path).unwrap().unwrap().quantization_config, None);

        let shard = Shard::open(&path, IfMissing::Skip).unwrap().unwrap();
        let config = shard.engine.config();
        assert!(config.quantization_config.is_some());
        assert_eq!(config.vectors[WORDS_VECTOR].size, 2);
    }
}
