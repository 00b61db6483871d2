//! The port to the repository that a change is made in.

use async_trait::async_trait;
use precedent_domain::{Error, SnapshotAnswer, SnapshotQuery, UndoneFix};
use precedent_snapshot::SnapshotReader;

/// A read-only view of one repository at a change's base and head. Unlike the other ports, each review has its own.
#[async_trait]
pub trait Snapshot: Send + Sync {
    /// Makes the repository ready, which may mean fetching it. This is called only if the review is going to read it.
    async fn open(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Answers a query. The engine applies the ignore list and the redaction to the answer once more.
    async fn answer(&self, query: &SnapshotQuery) -> Result<SnapshotAnswer, Error>;

    /// Returns the past fixes that the change undoes, unless its request had them. The error is the cause of a failure.
    async fn undone_fixes(&self) -> Result<Vec<UndoneFix>, String> {
        Ok(Vec::new())
    }
}

#[async_trait]
impl Snapshot for SnapshotReader {
    async fn answer(&self, query: &SnapshotQuery) -> Result<SnapshotAnswer, Error> {
        SnapshotReader::answer(self, query).await
    }
}
