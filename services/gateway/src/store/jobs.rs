//! The queue of jobs. A worker holds one by a lease, so the job of a gateway that dies passes to another.

use std::time::{Duration, SystemTime};

use chrono::{DateTime, SecondsFormat};
use futures::{StreamExt, TryStreamExt, future};
use precedent_proto::v1::{self, JobState};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row};

use super::{Error, Store, microseconds, storable};

const FORMAT: i64 = 1;
const STATES: [(JobState, &str); 4] = [
    (JobState::Waiting, "waiting"),
    (JobState::Running, "running"),
    (JobState::Done, "done"),
    (JobState::Failed, "failed"),
];
/// Of the row `jobs`, at the time `$1`.
const MAY_START: &str = "jobs.state IN ('waiting', 'running') AND jobs.due_at <= $1 AND NOT EXISTS (
    SELECT 1 FROM jobs AS other WHERE other.lane = jobs.lane AND other.state = 'running' AND other.due_at > $1)";
const LISTED: &str = "id, kind, repo, pull_request, state, attempts, note, created_at, updated_at";

#[derive(Debug, Clone, Default)]
pub(crate) struct NewJob {
    pub(crate) id: String,
    pub(crate) kind: &'static str,
    pub(crate) repo: String,
    pub(crate) pull_request: String,
    pub(crate) lane: String,
    pub(crate) pool: &'static str,
    pub(crate) task: String,
}

/// One try at a job.
#[derive(Debug, Clone)]
pub(crate) struct Claim {
    pub(crate) id: String,
    pub(crate) pull_request: String,
    pub(crate) task: String,
    /// Counting this one.
    pub(crate) attempts: u32,
    /// How long it was due before it was started.
    pub(crate) waited: Duration,
    holder: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Done,
    Failed,
    RetryAfter(Duration),
    /// The try does not count.
    HandedBack(Duration),
}

pub(crate) fn state_name(state: JobState) -> &'static str {
    STATES.iter().find(|it| it.0 == state).map_or("", |it| it.1)
}

fn at(time: SystemTime) -> i64 {
    microseconds(time, Duration::ZERO)
}

fn listed(row: &AnyRow) -> Result<v1::Job, sqlx::Error> {
    let time = |column| {
        let time = DateTime::from_timestamp_micros(row.try_get(column)?).unwrap_or_default();
        Ok::<_, sqlx::Error>(time.to_rfc3339_opts(SecondsFormat::Secs, true))
    };
    let state: String = row.try_get("state")?;
    Ok(v1::Job {
        id: row.try_get("id")?,
        kind: row.try_get("kind")?,
        repo: row.try_get("repo")?,
        pull_request: row.try_get("pull_request")?,
        state: STATES.iter().find(|it| it.1 == state).map_or(JobState::Unspecified, |it| it.0).into(),
        attempts: row.try_get::<i64, _>("attempts")? as u32,
        note: row.try_get("note")?,
        created_at: time("created_at")?,
        updated_at: time("updated_at")?,
    })
}

impl Store {
    /// In one statement, which is one write to disk. Gives the ids of those that were not there yet.
    pub(crate) async fn add_jobs(&self, jobs: &[NewJob], now: SystemTime) -> Result<Vec<String>, Error> {
        let rows = (0..jobs.len()).map(|row| {
            let own: String = (0..7).map(|column| format!("${}, ", 2 + 7 * row + column)).collect();
            format!("({own}{FORMAT}, 'waiting', 0, '', '', $1, $1, $1)")
        });
        let insert = format!(
            "INSERT INTO jobs (id, kind, repo, pull_request, lane, pool, task, format, state, attempts, holder, note,
             due_at, created_at, updated_at) VALUES {} ON CONFLICT DO NOTHING RETURNING id",
            Vec::from_iter(rows).join(", ")
        );
        let values =
            jobs.iter().flat_map(|it| [&it.id, it.kind, &it.repo, &it.pull_request, &it.lane, it.pool, &it.task]);
        let query =
            values.fold(sqlx::query_scalar(AssertSqlSafe(insert)).bind(at(now)), |query, it| query.bind(storable(it)));
        Ok(query.fetch_all(self.pool().await?).await?)
    }

    /// Starts the job that has been due longest, of the repositories that have the fewest running.
    pub(crate) async fn claim_next(
        &self,
        pool: &str,
        lease: Duration,
        now: SystemTime,
    ) -> Result<Option<Claim>, Error> {
        let next = format!(
            "SELECT id FROM jobs LEFT JOIN (SELECT repo AS busy_repo, COUNT(*) AS running FROM jobs
             WHERE state = 'running' AND due_at > $1 GROUP BY repo) AS busy ON busy_repo = repo
             WHERE pool = $2 AND format = {FORMAT} AND {MAY_START} ORDER BY COALESCE(running, 0), due_at LIMIT 1"
        );
        // Looking takes no lock, so idle gateways hold up nobody. Another may then be quicker.
        loop {
            let query = sqlx::query_scalar::<_, String>(AssertSqlSafe(next.clone())).bind(at(now)).bind(pool);
            let Some(id) = query.fetch_optional(self.pool().await?).await? else { return Ok(None) };
            if let Some(claim) = self.claim(&id, lease, now).await? {
                return Ok(Some(claim));
            }
        }
    }

    /// None unless the job is due, and its lane is free.
    pub(crate) async fn claim(&self, id: &str, lease: Duration, now: SystemTime) -> Result<Option<Claim>, Error> {
        let (mut transaction, holder) = (self.writer().await?, uuid::Uuid::new_v4().to_string());
        let find = format!("SELECT pull_request, task, attempts, due_at FROM jobs WHERE id = $2 AND {MAY_START}");
        let row: Option<(String, String, i64, i64)> =
            sqlx::query_as(AssertSqlSafe(find)).bind(at(now)).bind(id).fetch_optional(&mut *transaction).await?;
        let Some((pull_request, task, attempts, due_at)) = row else { return Ok(None) };
        // On PostgreSQL, its holder may have renewed or ended it since.
        let start =
            "UPDATE jobs SET state = 'running', attempts = attempts + 1, holder = $3, due_at = $4, updated_at = $1
                     WHERE id = $2 AND due_at = $5";
        let query = sqlx::query(start).bind(at(now)).bind(id).bind(&holder).bind(at(now + lease)).bind(due_at);
        let is_started = query.execute(&mut *transaction).await?.rows_affected() > 0;
        transaction.commit().await?;
        let (attempts, waited) = (attempts as u32 + 1, Duration::from_micros(at(now).abs_diff(due_at)));
        Ok(is_started.then(|| Claim { id: id.to_owned(), pull_request, task, attempts, waited, holder }))
    }

    /// False if the lease has run out, because its lane may then have passed to another job.
    pub(crate) async fn renew(&self, claim: &Claim, lease: Duration, now: SystemTime) -> Result<bool, Error> {
        let query = sqlx::query("UPDATE jobs SET due_at = $3 WHERE id = $1 AND holder = $2 AND due_at > $4");
        let query = query.bind(&claim.id).bind(&claim.holder).bind(at(now + lease)).bind(at(now));
        Ok(query.execute(self.pool().await?).await?.rows_affected() > 0)
    }

    /// Does nothing if the job has passed to another worker.
    pub(crate) async fn end_job(
        &self,
        claim: &Claim,
        ending: Ending,
        note: &str,
        now: SystemTime,
    ) -> Result<(), Error> {
        let (state, due, refund) = match ending {
            Ending::Done => (JobState::Done, now, 0),
            Ending::Failed => (JobState::Failed, now, 0),
            Ending::RetryAfter(pause) => (JobState::Waiting, now + pause, 0),
            Ending::HandedBack(pause) => (JobState::Waiting, now + pause, 1_i64),
        };
        let end =
            "UPDATE jobs SET state = $3, due_at = $4, attempts = attempts - $5, note = $6, updated_at = $7, holder = ''
                   WHERE id = $1 AND holder = $2";
        let query = sqlx::query(end).bind(&claim.id).bind(&claim.holder).bind(state_name(state)).bind(at(due));
        query.bind(refund).bind(storable(note)).bind(at(now)).execute(self.pool().await?).await?;
        Ok(())
    }

    pub(crate) async fn delete_job(&self, id: &str) -> Result<(), Error> {
        sqlx::query("DELETE FROM jobs WHERE id = $1").bind(id).execute(self.pool().await?).await?;
        Ok(())
    }

    /// Ends the jobs that wait in this one's lane, whose work it is about to do.
    pub(crate) async fn absorb_jobs(&self, claim: &Claim, now: SystemTime) -> Result<(), Error> {
        let absorb = "UPDATE jobs SET state = 'done', note = $2, updated_at = $3, due_at = $3
                      WHERE state = 'waiting' AND lane = (SELECT lane FROM jobs WHERE id = $1)";
        let query = sqlx::query(absorb).bind(&claim.id).bind(format!("left to job {}", claim.id)).bind(at(now));
        query.execute(self.pool().await?).await?;
        Ok(())
    }

    /// When the latest job that waits in this lane came, which changes whenever one is added.
    pub(crate) async fn last_waiting(&self, lane: &str) -> Result<Option<i64>, Error> {
        let last = "SELECT created_at FROM jobs WHERE lane = $1 AND state = 'waiting' ORDER BY created_at DESC LIMIT 1";
        Ok(sqlx::query_scalar(last).bind(lane).fetch_optional(self.pool().await?).await?)
    }

    /// For each state but done: how many jobs are in it, and for how long the first has been due.
    pub(crate) async fn backlog(&self, now: SystemTime) -> Result<Vec<(String, i64, Duration)>, Error> {
        let count = "SELECT state, COUNT(*), MIN(due_at) FROM jobs WHERE state IN ('waiting', 'running', 'failed') GROUP BY state";
        let rows: Vec<(String, i64, i64)> = sqlx::query_as(count).fetch_all(self.pool().await?).await?;
        let overdue = |due_at: i64| Duration::from_micros((at(now) - due_at).max(0) as u64);
        Ok(rows.into_iter().map(|(state, jobs, due_at)| (state, jobs, overdue(due_at))).collect())
    }

    /// Deletes those that ended more than `keep` ago, and what a dead gateway has left of a call.
    pub(crate) async fn expire_jobs(&self, keep: Duration, now: SystemTime) -> Result<(), Error> {
        let query = sqlx::query(
            "DELETE FROM jobs WHERE state IN ('done', 'failed') AND due_at < $1
             OR state IN ('waiting', 'running') AND pool = 'call' AND due_at < $2",
        );
        query
            .bind(microseconds(now, keep))
            .bind(microseconds(now, Duration::from_mins(1)))
            .execute(self.pool().await?)
            .await?;
        Ok(())
    }

    /// Newest first, of the repositories that `is_shown` accepts. An unspecified state stands for all.
    pub(crate) async fn jobs(
        &self,
        state: JobState,
        limit: usize,
        is_shown: impl Fn(&str) -> bool,
    ) -> Result<Vec<v1::Job>, Error> {
        let list = format!("SELECT {LISTED} FROM jobs WHERE $1 IN ('', state) ORDER BY created_at DESC");
        let rows = sqlx::query(AssertSqlSafe(list)).bind(state_name(state)).fetch(self.pool().await?);
        let jobs =
            rows.and_then(|row| future::ready(listed(&row))).try_filter(|job| future::ready(is_shown(&job.repo)));
        Ok(jobs.take(limit).try_collect().await?)
    }

    pub(crate) async fn job(&self, id: &str) -> Result<Option<v1::Job>, Error> {
        let query = sqlx::query(AssertSqlSafe(format!("SELECT {LISTED} FROM jobs WHERE id = $1"))).bind(storable(id));
        Ok(query.fetch_optional(self.pool().await?).await?.as_ref().map(listed).transpose()?)
    }

    /// False unless it had failed.
    pub(crate) async fn revive_job(&self, id: &str, now: SystemTime) -> Result<bool, Error> {
        let revive = "UPDATE jobs SET state = 'waiting', attempts = 0, due_at = $2, updated_at = $2 WHERE id = $1 AND state = 'failed'";
        Ok(sqlx::query(revive).bind(id).bind(at(now)).execute(self.pool().await?).await?.rows_affected() > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::{beside, store};

    const LEASE: Duration = Duration::from_secs(30);

    /// Adds jobs with these ids a moment apart. An id's first letter is its repository, and the first two its lane.
    async fn add(store: &Store, ids: &[&str]) -> SystemTime {
        let mut now = SystemTime::now();
        for id in ids {
            let job = NewJob {
                id: (*id).into(),
                repo: id[..1].into(),
                lane: id[..2].into(),
                pool: "model",
                ..NewJob::default()
            };
            now += Duration::from_millis(1);
            assert_eq!(store.add_jobs(&[job.clone(), job.clone()], now).await.unwrap(), [*id]);
            assert!(store.add_jobs(&[job], now).await.unwrap().is_empty());
        }
        now
    }

    #[tokio::test]
    async fn a_lane_runs_one_job_at_a_time_and_repositories_take_turns() {
        let (store, _folder) = store().await;
        let (now, mut order) = (add(&store, &["a1x", "a1y", "a2x", "b1x"]).await, Vec::new());
        while let Some(claim) = store.claim_next("model", LEASE, now).await.unwrap() {
            order.push(claim);
        }
        assert_eq!(Vec::from_iter(order.iter().map(|it| &it.id)), ["a1x", "b1x", "a2x"]);
        store.end_job(&order[0], Ending::Done, "", now).await.unwrap();
        assert!(store.claim_next("quick", LEASE, now).await.unwrap().is_none());
        assert_eq!(store.claim_next("model", LEASE, now).await.unwrap().unwrap().id, "a1y");
    }

    #[tokio::test]
    async fn gateways_that_claim_at_once_get_different_lanes() {
        let (store, _folder) = store().await;
        let (now, others) = (add(&store, &["a1x", "a1y", "a2x", "a2y"]).await, [(); 4].map(|()| beside(&store)));
        let claims =
            futures::future::try_join_all(others.iter().map(|it| it.claim_next("model", LEASE, now))).await.unwrap();
        let mut ids = Vec::from_iter(claims.into_iter().flatten().map(|it| it.id));
        ids.sort();
        assert_eq!(ids, ["a1x", "a2x"]);
    }

    #[tokio::test]
    async fn a_job_passes_on_when_its_lease_ends_and_its_first_holder_can_do_no_more() {
        let (store, _folder) = store().await;
        let now = add(&store, &["a1x"]).await;
        let claim = async |leases| store.claim_next("model", LEASE, now + LEASE.mul_f32(leases)).await.unwrap();
        let first = claim(0.0).await.unwrap();
        assert!(store.renew(&first, LEASE, now + LEASE / 2).await.unwrap() && claim(1.25).await.is_none());
        let second = claim(2.0).await.unwrap();
        store.end_job(&first, Ending::Done, "", now).await.unwrap();
        assert!(second.attempts == 2 && !store.renew(&first, LEASE, now).await.unwrap());
        store.end_job(&second, Ending::HandedBack(LEASE), "", now).await.unwrap();
        store.end_job(&claim(2.0).await.unwrap(), Ending::Failed, "why", now).await.unwrap();
        let failed = store.jobs(JobState::Failed, 9, |repo| repo == "a").await.unwrap();
        assert!(matches!(&failed[..], [job] if job.attempts == 2 && job.note == "why") && claim(9.0).await.is_none());
        assert!(store.revive_job("a1x", now).await.unwrap() && !store.revive_job("a1x", now).await.unwrap());
        store.expire_jobs(LEASE, now + LEASE * 9).await.unwrap();
        store.end_job(&claim(0.0).await.unwrap(), Ending::Done, "", now).await.unwrap();
        store.expire_jobs(LEASE, now + LEASE * 9).await.unwrap();
        assert_eq!(store.job("a1x").await.unwrap(), None);
    }
}
