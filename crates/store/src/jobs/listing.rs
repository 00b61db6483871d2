//! Jobs as operators and metrics see them.

use std::time::{Duration, SystemTime};

use chrono::{DateTime, SecondsFormat};
use futures::{StreamExt, TryStreamExt, future};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row};

use super::state::JobState;
use crate::columns::{storable, unix_micros};
use crate::error::StoreError;
use crate::store::Store;

const COLUMNS: &str = "id, kind, repo, pull_request, state, attempts, note, created_at, updated_at";
const COUNT_BY_STATE: &str = "
    SELECT state, COUNT(*), MIN(due_at) FROM jobs WHERE state IN ('waiting', 'running', 'failed') GROUP BY state";

/// A job in a listing. The API's `Job` documents each field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Job {
    pub id: String,
    pub kind: String,
    pub repo: String,
    pub pull_request: String,
    /// The state is `None` if only a newer version knows it.
    pub state: Option<JobState>,
    pub attempts: u32,
    pub note: String,
    pub created_at: String,
    pub updated_at: String,
}

/// The numbers of jobs that are not done, over all gateways.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Backlog {
    pub waiting: i64,
    pub running: i64,
    pub failed: i64,
    /// How long the first waiting job has been due.
    pub overdue: Duration,
}

impl Store {
    /// Lists jobs, newest first, of the repositories that `is_visible` accepts. Without a state, it lists all states.
    pub async fn jobs(
        &self,
        state: Option<JobState>,
        limit: usize,
        is_visible: impl Fn(&str) -> bool,
    ) -> Result<Vec<Job>, StoreError> {
        let sql = format!("SELECT {COLUMNS} FROM jobs WHERE $1 IN ('', state) ORDER BY created_at DESC");
        let jobs = sqlx::query(AssertSqlSafe(sql))
            .bind(state.map_or("", JobState::name))
            .try_map(from_row)
            .fetch(self.pool().await?)
            .try_filter(|job| future::ready(is_visible(&job.repo)))
            .take(limit);
        Ok(jobs.try_collect().await?)
    }

    pub async fn job(&self, id: &str) -> Result<Option<Job>, StoreError> {
        let query = sqlx::query(AssertSqlSafe(format!("SELECT {COLUMNS} FROM jobs WHERE id = $1"))).bind(storable(id));
        Ok(query.try_map(from_row).fetch_optional(self.pool().await?).await?)
    }

    pub async fn backlog(&self, now: SystemTime) -> Result<Backlog, StoreError> {
        let rows: Vec<(String, i64, i64)> = sqlx::query_as(COUNT_BY_STATE).fetch_all(self.pool().await?).await?;
        let mut backlog = Backlog::default();
        for (state, count, first_due_at) in rows {
            match state.parse() {
                Ok(JobState::Waiting) => {
                    backlog.waiting = count;
                    backlog.overdue = Duration::from_micros((unix_micros(now) - first_due_at).max(0) as u64);
                }
                Ok(JobState::Running) => backlog.running = count,
                Ok(JobState::Failed) => backlog.failed = count,
                Ok(JobState::Done) | Err(_) => {}
            }
        }
        Ok(backlog)
    }
}

fn from_row(row: AnyRow) -> sqlx::Result<Job> {
    Ok(Job {
        id: row.try_get("id")?,
        kind: row.try_get("kind")?,
        repo: row.try_get("repo")?,
        pull_request: row.try_get("pull_request")?,
        state: row.try_get::<String, _>("state")?.parse().ok(),
        attempts: row.try_get::<i64, _>("attempts")? as u32,
        note: row.try_get("note")?,
        created_at: rfc3339(row.try_get("created_at")?),
        updated_at: rfc3339(row.try_get("updated_at")?),
    })
}

fn rfc3339(unix_micros: i64) -> String {
    DateTime::from_timestamp_micros(unix_micros).unwrap_or_default().to_rfc3339_opts(SecondsFormat::Secs, true)
}
