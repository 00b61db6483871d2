//! The ways in which the index can fail.

use tonic::Status;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("the embedded index in {path} failed: {cause}; delete that folder, then run `precedent history reindex`")]
    Embedded { path: String, cause: String },
    #[error("cannot use {path}: {cause}; set `data_dir` to a folder that can be written")]
    UnusableFolder { path: String, cause: std::io::Error },
    #[error("the disk of {path} is full: the embedded index needs {mebibytes} MiB free")]
    DiskFull { path: String, mebibytes: u64 },
    #[error("another process keeps the embedded index in {path} busy; call it with --server, or set `qdrant.url`")]
    InUse { path: String },
    #[error(
        "the index {collection} was written by a newer version of Precedent; upgrade this one, or delete that and reindex"
    )]
    NewerFormat { collection: String },
    #[error("Qdrant at {url} failed: {cause}")]
    Server { url: String, cause: String },
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        Status::unavailable(error.to_string())
    }
}
