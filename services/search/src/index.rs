//! What both backends store, and the interface that they share.

use std::collections::HashMap;

use async_trait::async_trait;
use sha2::{Digest, Sha256};
use tonic::Status;
use uuid::Uuid;

/// The start of every collection's name, whatever its format.
pub(crate) const PREFIX: &str = "precedent_v";
/// The version of everything in this file that is stored. A new one starts new collections.
const FORMAT: u32 = 2;
pub(crate) const WORDS: &str = "words";
pub(crate) const CODE: &str = "code";
pub(crate) const TERMS: &str = "terms";
pub(crate) const REPO_FIELD: &str = "repo";
pub(crate) const THREAD_FIELD: &str = "thread_id";
pub(crate) const VERSION_FIELD: &str = "version";

pub(crate) struct Point {
    pub(crate) repo: String,
    pub(crate) thread_id: String,
    pub(crate) version: String,
    pub(crate) words: Vec<f32>,
    pub(crate) code: Vec<f32>,
    pub(crate) terms: Sparse,
}

/// Qdrant multiplies each value by its term's rarity in the collection.
#[derive(Default)]
pub(crate) struct Sparse {
    pub(crate) indices: Vec<u32>,
    pub(crate) values: Vec<f32>,
}

/// It has a vector or a term.
pub(crate) struct Query {
    pub(crate) repos: Vec<String>,
    pub(crate) words: Vec<Vec<f32>>,
    pub(crate) code: Vec<Vec<f32>>,
    pub(crate) terms: Sparse,
    /// For each of the three.
    pub(crate) limit: usize,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("the embedded index in {path} failed: {cause}; delete that folder, then run `precedent history reindex`")]
    Embedded { path: String, cause: String },
    #[error("cannot use {path}: {cause}; set `data_dir` to a folder that can be written")]
    Folder { path: String, cause: std::io::Error },
    #[error("the disk of {path} is full: the embedded index needs {megabytes} MiB free")]
    Full { path: String, megabytes: u64 },
    #[error("another process keeps the embedded index in {0} busy; call it with --server, or set `qdrant.url`")]
    InUse(String),
    #[error("the index {0} was written by a newer version of Precedent; upgrade this one, or delete that and reindex")]
    Newer(String),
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

    /// The names that start with [`PREFIX`].
    async fn collections(&self) -> Result<Vec<String>, Error>;

    /// `points` is not empty, and its dense vectors have one length.
    async fn upsert(&self, collection: String, points: Vec<Point>) -> Result<(), Error>;

    async fn query(&self, collection: String, query: Query) -> Result<Vec<Point>, Error>;

    /// Of those of `ids` that are stored, by their threads' ids.
    async fn versions(&self, collection: String, ids: Vec<Uuid>) -> Result<HashMap<String, String>, Error>;

    async fn count(&self, collection: String, repo: String) -> Result<usize, Error>;

    /// Without `ids`, all of the repository's points.
    async fn delete(&self, collection: String, repo: String, ids: Option<Vec<Uuid>>) -> Result<(), Error>;
}

/// The collections that this version may change. It must touch none while a newer version has one.
pub(crate) async fn own_collections(index: &dyn Index) -> Result<Vec<String>, Error> {
    let format = |name: &str| name.strip_prefix(PREFIX)?.split('_').next()?.parse::<u32>().ok();
    let names = index.collections().await?;
    match names.iter().find(|name| format(name) > Some(FORMAT)) {
        Some(newer) => Err(Error::Newer(newer.clone())),
        None => Ok(names),
    }
}

/// The name is readable, safe as a folder's name, and different for any two models.
pub(crate) fn collection_of(model: &str) -> String {
    let last_part = model.rsplit('/').find(|part| !part.is_empty()).unwrap_or_default();
    let slug: String = last_part.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    format!("{PREFIX}{FORMAT}_{}_{}", slug.to_lowercase(), hex::encode(&Sha256::digest(model)[..6]))
}

pub(crate) fn point_id(repo: &str, thread_id: &str) -> Uuid {
    Uuid::new_v5(&Uuid::new_v5(&Uuid::NAMESPACE_URL, repo.as_bytes()), thread_id.as_bytes())
}

impl Point {
    /// `field` reads the payload, and `dense` a vector.
    pub(crate) fn read(
        field: impl Fn(&str) -> Option<String>,
        dense: impl Fn(&str) -> Option<Vec<f32>>,
        terms: Vec<u32>,
    ) -> Option<Self> {
        let (repo, thread_id, version) = (field(REPO_FIELD)?, field(THREAD_FIELD)?, field(VERSION_FIELD)?);
        Some(Self { repo, thread_id, version, words: dense(WORDS)?, code: dense(CODE)?, terms: Sparse::of(terms) })
    }

    pub(crate) fn payload(&self) -> [(&'static str, String); 3] {
        [(REPO_FIELD, &self.repo), (THREAD_FIELD, &self.thread_id), (VERSION_FIELD, &self.version)]
            .map(|(field, value)| (field, value.clone()))
    }
}

impl Sparse {
    /// Of unit length, so that a long line does not match everything.
    pub(crate) fn of(mut indices: Vec<u32>) -> Self {
        indices.sort_unstable();
        indices.dedup();
        Self { values: vec![(indices.len() as f32).sqrt().recip(); indices.len()], indices }
    }
}

impl Query {
    /// Each named vector that is to be searched, and what its best match is taken from.
    pub(crate) fn dense(&self) -> impl Iterator<Item = (&'static str, &Vec<Vec<f32>>)> {
        [(WORDS, &self.words), (CODE, &self.code)].into_iter().filter(|(_, vectors)| !vectors.is_empty())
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
        let collection = collection_of("sentence-transformers/all-MiniLM-L6-v2");
        assert_eq!(collection, "precedent_v2_all-minilm-l6-v2_e9e2c8815f70");
        assert_eq!(point_id("github.com/acme/widgets", "42").to_string(), "4d702ada-35c3-5719-baf9-ebeae5af34b1");
    }
}
