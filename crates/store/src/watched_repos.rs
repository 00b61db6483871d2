//! The repositories that are swept for missed webhooks, and what the last sweep of each has seen.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use precedent_domain::Repo;
use serde::{Deserialize, Serialize};

use crate::columns::unix_micros;
use crate::error::StoreError;
use crate::store::Store;

/// The version of a row. A newer one is left to a newer gateway.
const FORMAT: i64 = 1;
const WATCH: &str = "
    INSERT INTO watched_repos (repo, watched_since, expires_at, swept_at, format, seen) VALUES ($1, $2, $3, $2, $4, '{}')
    ON CONFLICT (repo) DO UPDATE
    SET expires_at = CASE WHEN watched_repos.expires_at > $3 THEN watched_repos.expires_at ELSE $3 END";
const NEXT_DUE: &str = "
    SELECT repo, watched_since, swept_at, seen FROM watched_repos WHERE swept_at <= $1 AND format = $2
    ORDER BY swept_at LIMIT 1";

/// A repository whose sweep one gateway has taken on.
#[derive(Debug, PartialEq, Eq)]
pub struct WatchedRepo {
    /// The repository's name.
    pub repo: String,
    pub watched_since: SystemTime,
    pub seen: SeenPullRequests,
}

/// What the sweeps of a repository have seen. It is stored as JSON, under these names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SeenPullRequests {
    /// The start of the last sweep that has dealt with all that it listed.
    pub complete_at: Option<SystemTime>,
    pub by_number: BTreeMap<u32, SeenPullRequest>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeenPullRequest {
    pub head: String,
    pub is_draft: bool,
    pub updated_at: SystemTime,
}

impl Store {
    /// Watches a repository at least `until` some time. One that is watched already keeps its own start.
    pub async fn watch_repo(&self, repo: &Repo, since: SystemTime, until: SystemTime) -> Result<(), StoreError> {
        let query = sqlx::query(WATCH).bind(repo.as_str()).bind(unix_micros(since)).bind(unix_micros(until));
        query.bind(FORMAT).execute(self.pool().await?).await?;
        Ok(())
    }

    pub async fn unwatch_repo(&self, repo: &str) -> Result<(), StoreError> {
        sqlx::query("DELETE FROM watched_repos WHERE repo = $1").bind(repo).execute(self.pool().await?).await?;
        Ok(())
    }

    /// Takes on the repository that has waited longest, if its last sweep began no later than `due`.
    ///
    /// Of several gateways, only one gets it.
    pub async fn claim_sweep(&self, due: SystemTime, now: SystemTime) -> Result<Option<WatchedRepo>, StoreError> {
        let pool = self.pool().await?;
        sqlx::query("DELETE FROM watched_repos WHERE expires_at < $1").bind(unix_micros(now)).execute(pool).await?;
        loop {
            let row: Option<(String, i64, i64, String)> =
                sqlx::query_as(NEXT_DUE).bind(unix_micros(due)).bind(FORMAT).fetch_optional(pool).await?;
            let Some((repo, watched_since, swept_at, seen)) = row else { return Ok(None) };
            let claim = sqlx::query("UPDATE watched_repos SET swept_at = $1 WHERE repo = $2 AND swept_at = $3");
            let claim = claim.bind(unix_micros(now).max(unix_micros(due) + 1)).bind(&repo).bind(swept_at);
            if claim.execute(pool).await?.rows_affected() > 0 {
                let watched_since = SystemTime::UNIX_EPOCH + Duration::from_micros(watched_since.cast_unsigned());
                return Ok(Some(WatchedRepo { repo, watched_since, seen: serde_json::from_str(&seen)? }));
            }
        }
    }

    pub async fn save_sweep(&self, repo: &str, seen: &SeenPullRequests) -> Result<(), StoreError> {
        let query = sqlx::query("UPDATE watched_repos SET seen = $1 WHERE repo = $2");
        query.bind(serde_json::to_string(seen)?).bind(repo).execute(self.pool().await?).await?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::new_store;

    #[tokio::test]
    async fn a_repository_is_swept_once_when_it_is_due_until_its_watch_expires() {
        let (store, _folder) = new_store().await;
        let repo: Repo = "example.com/a/app".parse().unwrap();
        let at = |hour| SystemTime::UNIX_EPOCH + Duration::from_hours(hour);
        store.watch_repo(&repo, at(1), at(9)).await.unwrap();
        store.watch_repo(&repo, at(2), at(3)).await.unwrap();
        assert_eq!(store.claim_sweep(at(0), at(4)).await.unwrap(), None);
        assert_eq!(store.claim_sweep(at(3), at(4)).await.unwrap().unwrap().watched_since, at(1));
        assert_eq!(store.claim_sweep(at(3), at(4)).await.unwrap(), None);

        let seen = SeenPullRequests { complete_at: Some(at(4)), ..SeenPullRequests::default() };
        store.save_sweep(repo.as_str(), &seen).await.unwrap();
        assert_eq!(store.claim_sweep(at(5), at(6)).await.unwrap().unwrap().seen, seen);
        assert_eq!(store.claim_sweep(at(9), at(10)).await.unwrap(), None);
    }
}
