//! What both backends store, and the interface that they share.

use std::collections::HashSet;

use async_trait::async_trait;
use precedent_proto::v1::Hit;
use sha2::{Digest, Sha256};
use tonic::Status;
use uuid::Uuid;

/// The version of everything in this file that is stored. A new one starts new collections.
const FORMAT: &str = "v1";
pub(crate) const VECTOR: &str = "code";
pub(crate) const REPO_FIELD: &str = "repo";
pub(crate) const THREAD_FIELD: &str = "thread_id";

/// One repository's part of one embedding model's collection.
#[derive(Debug, Clone)]
pub(crate) struct Tenant {
    pub(crate) collection: String,
    pub(crate) repo: String,
}

pub(crate) struct Point {
    pub(crate) thread_id: String,
    pub(crate) vector: Vec<f32>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("the embedded index in {path} failed: {cause}; delete that folder, then run `precedent history reindex`")]
    Embedded { path: String, cause: String },
    #[error("cannot use {path}: {cause}; set `data_dir` to a folder that can be written")]
    Folder { path: String, cause: std::io::Error },
    #[error("another process keeps the embedded index in {0} busy; call it with --server, or set `search.url`")]
    InUse(String),
    #[error("Qdrant at {url} failed: {cause}")]
    Server { url: String, cause: String },
}

/// A collection that does not exist holds nothing, and is created by its first upsert.
#[async_trait]
pub(crate) trait Index: Send + Sync {
    /// Ends when the index can be used.
    async fn start(&self) -> Result<(), Error>;

    /// Says where the index is, if it can be used now.
    async fn check(&self) -> Result<String, Error>;

    /// `points` is not empty, and its vectors have one length.
    async fn upsert(&self, tenant: Tenant, points: Vec<Point>) -> Result<(), Error>;

    async fn query(&self, tenant: Tenant, vector: Vec<f32>, limit: usize) -> Result<Vec<Hit>, Error>;

    /// Those of `ids` that are stored.
    async fn find(&self, tenant: Tenant, ids: Vec<Uuid>) -> Result<HashSet<Uuid>, Error>;
}

impl Tenant {
    /// The collection's name is readable, safe as a folder's name, and different for any two models.
    pub(crate) fn new(model: &str, repo: String) -> Self {
        let last_part = model.rsplit('/').find(|part| !part.is_empty()).unwrap_or_default();
        let slug: String =
            last_part.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
        let hash = hex::encode(&Sha256::digest(model)[..6]);
        Self { collection: format!("precedent_{FORMAT}_{}_{hash}", slug.to_lowercase()), repo }
    }

    pub(crate) fn point_id(&self, thread_id: &str) -> Uuid {
        Uuid::new_v5(&Uuid::new_v5(&Uuid::NAMESPACE_URL, self.repo.as_bytes()), thread_id.as_bytes())
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        Status::unavailable(error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_names_are_fixed() {
        let tenant = Tenant::new("sentence-transformers/all-MiniLM-L6-v2", "github.com/acme/widgets".to_owned());
        assert_eq!(tenant.collection, "precedent_v1_all-minilm-l6-v2_e9e2c8815f70");
        assert_eq!(tenant.point_id("42").to_string(), "4d702ada-35c3-5719-baf9-ebeae5af34b1");
    }
}
