//! The interface that the embedded index and a Qdrant server share.

use std::collections::HashMap;

use async_trait::async_trait;
use uuid::Uuid;

use crate::error::Error;
use crate::point::{Point, Query};
use crate::schema::has_newer_format;

/// A store of points in named collections. A missing collection reads as empty, and its first upsert creates it.
#[async_trait]
pub(crate) trait Index: Send + Sync {
    /// Waits until the index can be used.
    async fn start(&self) -> Result<(), Error>;

    /// Says where the index is, if it can be used at this moment.
    async fn check(&self) -> Result<String, Error>;

    /// Lists Precedent's collections, of every format.
    async fn collections(&self) -> Result<Vec<String>, Error>;

    /// Lists Precedent's collections, or fails if a newer version wrote one of them, because then none may change.
    async fn writable_collections(&self) -> Result<Vec<String>, Error> {
        let collections = self.collections().await?;
        if let Some(newer) = collections.iter().find(|collection| has_newer_format(collection)) {
            return Err(Error::NewerFormat { collection: newer.clone() });
        }
        Ok(collections)
    }

    /// Adds or replaces points. There must be at least one, and all their dense vectors must have the same length.
    async fn upsert(&self, collection: String, points: Vec<Point>) -> Result<(), Error>;

    /// Returns the points that `query` finds, the best first. The query must not be empty.
    async fn query(&self, collection: String, query: Query) -> Result<Vec<Point>, Error>;

    /// Returns a map from thread id to version, for those of the points with these `ids` that are stored.
    async fn versions(&self, collection: String, ids: Vec<Uuid>) -> Result<HashMap<String, String>, Error>;

    /// Counts a repository's points exactly.
    async fn count(&self, collection: String, repo: String) -> Result<usize, Error>;

    async fn delete(&self, collection: String, points: PointSelector) -> Result<(), Error>;
}

/// A choice of points to delete.
#[derive(Clone)]
pub(crate) enum PointSelector {
    Ids(Vec<Uuid>),
    /// Every point of this repository.
    Repo(String),
}
