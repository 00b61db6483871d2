//! What is known of each repository's history as a whole: its index, its sync, and its size.

use std::collections::BTreeMap;

use precedent_forge::Repo;
use precedent_proto::v1::{HistoryStats, SyncedPullRequest};

use super::{Error, Store, storable};

const WITH_THREADS: &str = "
    SELECT repo, model FROM histories
    WHERE $1 IN (repo, '') AND EXISTS (SELECT 1 FROM comments WHERE comments.repo = histories.repo AND recallable)";
const COUNTS: &str = "
    SELECT COUNT(*), COUNT(CASE WHEN recallable THEN 1 END),
        COUNT(CASE WHEN recallable AND outcome IN ('reported_fixed', 'changed') THEN 1 END),
        COUNT(CASE WHEN recallable AND (fix_old <> '' OR fix_new <> '') THEN 1 END),
        (SELECT COUNT(*) FROM findings WHERE repo = $1 AND feedback = 'accepted'),
        (SELECT COUNT(*) FROM findings WHERE repo = $1 AND feedback = 'dismissed')
    FROM comments WHERE repo = $1";
const MARK: &str = "
    INSERT INTO synced_pull_requests (repo, number, version) VALUES ($1, $2, $3)
    ON CONFLICT (repo, number) DO UPDATE SET version = $3";
const FINISH: &str = "
    INSERT INTO histories (repo, sync_cursor, synced_at) VALUES ($1, $2, $3)
    ON CONFLICT (repo) DO UPDATE SET sync_cursor = $2, synced_at = $3";

impl Store {
    /// The repositories that have threads, each with the model of its index. `only` narrows them to one.
    pub(crate) async fn histories(&self, only: Option<&Repo>) -> Result<Vec<(String, String)>, Error> {
        Ok(sqlx::query_as(WITH_THREADS).bind(only.map_or("", Repo::as_str)).fetch_all(self.pool().await?).await?)
    }

    /// Every repository with comments, a sync or feedback, by name.
    pub(crate) async fn repos(&self) -> Result<Vec<Repo>, Error> {
        let query =
            sqlx::query_scalar("SELECT repo FROM histories UNION SELECT repo FROM findings WHERE feedback <> ''");
        let names: Vec<String> = query.fetch_all(self.pool().await?).await?;
        let mut repos: Vec<_> = names.iter().flat_map(|name| name.parse()).collect();
        repos.sort();
        Ok(repos)
    }

    /// Unless it `is_a_move`, a repository that has a model keeps it.
    pub(crate) async fn set_model(&self, repo: &Repo, model: &str, is_a_move: bool) -> Result<(), Error> {
        let query = sqlx::query("UPDATE histories SET model = $2 WHERE repo = $1 AND (model = '' OR $3)");
        query.bind(repo.as_str()).bind(storable(model)).bind(is_a_move).execute(self.pool().await?).await?;
        Ok(())
    }

    /// All but `indexed`.
    pub(crate) async fn stats(&self, repo: &Repo) -> Result<HistoryStats, Error> {
        let pool = self.pool().await?;
        let counts: (i64, i64, i64, i64, i64, i64) = sqlx::query_as(COUNTS).bind(repo.as_str()).fetch_one(pool).await?;
        let [comments, threads, acted_on, fixes, accepted, dismissed] = <[_; 6]>::from(counts).map(|it| it as u32);
        let query = sqlx::query_as("SELECT model, synced_at FROM histories WHERE repo = $1").bind(repo.as_str());
        let ((model, synced_at), repo) = (query.fetch_optional(pool).await?.unwrap_or_default(), repo.to_string());
        Ok(HistoryStats { repo, comments, threads, indexed: 0, acted_on, fixes, accepted, dismissed, model, synced_at })
    }

    /// Each pull request's version, and the cursor.
    pub(crate) async fn sync_state(&self, repo: &Repo) -> Result<(BTreeMap<u32, String>, String), Error> {
        let pool = self.pool().await?;
        let query = sqlx::query_as("SELECT number, version FROM synced_pull_requests WHERE repo = $1");
        let versions: Vec<(i64, String)> = query.bind(repo.as_str()).fetch_all(pool).await?;
        let query = sqlx::query_scalar("SELECT sync_cursor FROM histories WHERE repo = $1").bind(repo.as_str());
        let cursor = query.fetch_optional(pool).await?.unwrap_or_default();
        Ok((versions.into_iter().map(|(number, version)| (number as u32, version)).collect(), cursor))
    }

    pub(crate) async fn mark_synced(
        &self,
        repo: &Repo,
        pulls: &[SyncedPullRequest],
        cursor: Option<&str>,
    ) -> Result<(), Error> {
        let mut transaction = self.writer().await?;
        for SyncedPullRequest { number, version, .. } in pulls {
            let query = sqlx::query(MARK).bind(repo.as_str()).bind(i64::from(*number)).bind(storable(version));
            query.execute(&mut *transaction).await?;
        }
        if let Some(cursor) = cursor {
            let now = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
            sqlx::query(FINISH).bind(repo.as_str()).bind(storable(cursor)).bind(now).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Makes the next sync read everything.
    pub(crate) async fn reset_sync(&self, repo: &Repo) -> Result<(), Error> {
        self.each(
            repo,
            &[
                "DELETE FROM synced_pull_requests WHERE repo = $1",
                "UPDATE histories SET sync_cursor = '' WHERE repo = $1",
            ],
        )
        .await
    }
}
