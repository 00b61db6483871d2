//! What is known of each repository's history as a whole: its index, its sync, and its size.

use std::collections::BTreeMap;

use precedent_domain::Repo;

use crate::columns::storable;
use crate::error::StoreError;
use crate::store::Store;

const WITH_THREADS: &str = "
    SELECT repo, model, (SELECT COUNT(*) FROM comments WHERE comments.repo = histories.repo AND recallable AND is_indexed = 0)
    FROM histories
    WHERE $1 IN (repo, '') AND EXISTS (SELECT 1 FROM comments WHERE comments.repo = histories.repo AND recallable)";
const COUNTS: &str = "
    SELECT COUNT(*), COUNT(CASE WHEN recallable THEN 1 END),
        COUNT(CASE WHEN recallable AND outcome IN ('reported_fixed', 'changed') THEN 1 END),
        COUNT(CASE WHEN recallable AND (fix_old <> '' OR fix_new <> '') THEN 1 END),
        (SELECT COUNT(*) FROM findings WHERE repo = $1 AND feedback = 'accepted'),
        (SELECT COUNT(*) FROM findings WHERE repo = $1 AND feedback = 'dismissed')
    FROM comments WHERE repo = $1";
const SAVE_VERSION: &str = "
    INSERT INTO synced_pull_requests (repo, number, version) VALUES ($1, $2, $3)
    ON CONFLICT (repo, number) DO UPDATE SET version = $3";
const SAVE_CURSOR: &str = "
    INSERT INTO histories (repo, sync_cursor, synced_at) VALUES ($1, $2, $3)
    ON CONFLICT (repo) DO UPDATE SET sync_cursor = $2, synced_at = $3";

/// A repository that has threads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IndexedHistory {
    pub repo: String,
    /// The embedding model of its index. It is empty until something has been indexed.
    pub model: String,
    /// The number of threads that the index is not known to have.
    pub unindexed: u32,
}

/// The size of one repository's history. The API's `HistoryStats` documents each field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HistoryStats {
    pub comments: u32,
    pub threads: u32,
    pub acted_on: u32,
    pub fixes: u32,
    pub accepted: u32,
    pub dismissed: u32,
    pub model: String,
    pub synced_at: String,
}

/// How far `history sync` has come.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyncState {
    /// The version at which each pull request was last read, by its number.
    pub versions: BTreeMap<u32, String>,
    pub cursor: String,
}

impl Store {
    /// Lists the repositories that have threads. `only` narrows the list to one.
    pub async fn histories(&self, only: Option<&Repo>) -> Result<Vec<IndexedHistory>, StoreError> {
        let rows: Vec<(String, String, i64)> =
            sqlx::query_as(WITH_THREADS).bind(only.map_or("", Repo::as_str)).fetch_all(self.pool().await?).await?;
        Ok(rows
            .into_iter()
            .map(|(repo, model, unindexed)| IndexedHistory { repo, model, unindexed: unindexed as u32 })
            .collect())
    }

    /// Lists every repository that has comments, a sync or feedback, in the order of their names.
    pub async fn repos(&self) -> Result<Vec<Repo>, StoreError> {
        let names: Vec<String> =
            sqlx::query_scalar("SELECT repo FROM histories UNION SELECT repo FROM findings WHERE feedback <> ''")
                .fetch_all(self.pool().await?)
                .await?;
        let mut repos: Vec<Repo> = names.iter().filter_map(|name| name.parse().ok()).collect();
        repos.sort();
        Ok(repos)
    }

    /// Records the embedding model of a repository's index, unless it already has one.
    pub async fn init_index_model(&self, repo: &Repo, model: &str) -> Result<(), StoreError> {
        let query = sqlx::query("UPDATE histories SET model = $2 WHERE repo = $1 AND model = ''");
        query.bind(repo.as_str()).bind(storable(model)).execute(self.pool().await?).await?;
        Ok(())
    }

    /// Switches a repository's reviews to the index of this embedding model.
    pub async fn replace_index_model(&self, repo: &Repo, model: &str) -> Result<(), StoreError> {
        let query = sqlx::query("UPDATE histories SET model = $2 WHERE repo = $1");
        query.bind(repo.as_str()).bind(storable(model)).execute(self.pool().await?).await?;
        Ok(())
    }

    pub async fn history_stats(&self, repo: &Repo) -> Result<HistoryStats, StoreError> {
        let pool = self.pool().await?;
        let counts: (i64, i64, i64, i64, i64, i64) = sqlx::query_as(COUNTS).bind(repo.as_str()).fetch_one(pool).await?;
        let counts = <[i64; 6]>::from(counts).map(|count| count as u32);
        let [comments, threads, acted_on, fixes, accepted, dismissed] = counts;

        let query = sqlx::query_as("SELECT model, synced_at FROM histories WHERE repo = $1");
        let (model, synced_at) = query.bind(repo.as_str()).fetch_optional(pool).await?.unwrap_or_default();
        Ok(HistoryStats { comments, threads, acted_on, fixes, accepted, dismissed, model, synced_at })
    }

    pub async fn sync_state(&self, repo: &Repo) -> Result<SyncState, StoreError> {
        let pool = self.pool().await?;
        let query = sqlx::query_as("SELECT number, version FROM synced_pull_requests WHERE repo = $1");
        let rows: Vec<(i64, String)> = query.bind(repo.as_str()).fetch_all(pool).await?;
        let versions = rows.into_iter().map(|(number, version)| (number as u32, version)).collect();

        let query = sqlx::query_scalar("SELECT sync_cursor FROM histories WHERE repo = $1");
        let cursor = query.bind(repo.as_str()).fetch_optional(pool).await?.unwrap_or_default();
        Ok(SyncState { versions, cursor })
    }

    /// Records the version at which each pull request was read and, at the end of a sync, its cursor.
    pub async fn mark_synced(
        &self,
        repo: &Repo,
        versions: &[(u32, &str)],
        cursor: Option<&str>,
    ) -> Result<(), StoreError> {
        let mut transaction = self.begin_bulk_write().await?;
        for &(number, version) in versions {
            let query = sqlx::query(SAVE_VERSION).bind(repo.as_str()).bind(i64::from(number)).bind(storable(version));
            query.execute(transaction.connection()).await?;
        }
        if let Some(cursor) = cursor {
            let now = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
            let query = sqlx::query(SAVE_CURSOR).bind(repo.as_str()).bind(storable(cursor)).bind(now);
            query.execute(transaction.connection()).await?;
        }
        transaction.commit().await
    }

    /// Makes the next sync read everything.
    pub async fn reset_sync(&self, repo: &Repo) -> Result<(), StoreError> {
        let statements = [
            "DELETE FROM synced_pull_requests WHERE repo = $1",
            "UPDATE histories SET sync_cursor = '' WHERE repo = $1",
        ];
        self.execute_for_repo(repo, &statements).await
    }
}
