//! Adding, claiming and ending jobs.
//!
//! The column `due_at` is when a waiting job may start, when a running job's lease ends, and when any other job ended.

use std::time::{Duration, SystemTime};

use sqlx::AssertSqlSafe;

use super::state::JobState;
use crate::columns::{expiry, storable, unix_micros};
use crate::error::StoreError;
use crate::store::Store;

/// The version of a row. A job in any other is left for a newer gateway.
const FORMAT: i64 = 1;
/// How long the row of a [`NewJob::CALL_POOL`] job outlives its lease, if its gateway has died.
const ABANDONED_CALL_RETENTION: Duration = Duration::from_mins(1);

/// The condition that a job is due at the time `$1`, and that nothing else holds its lane.
const MAY_START: &str = "jobs.state IN ('waiting', 'running') AND jobs.due_at <= $1 AND NOT EXISTS (
    SELECT 1 FROM jobs AS other WHERE other.lane = jobs.lane AND other.state = 'running' AND other.due_at > $1)";
const START: &str = "
    UPDATE jobs SET state = 'running', attempts = attempts + 1, holder = $3, due_at = $4, updated_at = $1
    WHERE id = $2 AND due_at = $5";
const END: &str = "
    UPDATE jobs SET state = $3, due_at = $4, attempts = attempts - $5, note = $6, updated_at = $7, holder = ''
    WHERE id = $1 AND holder = $2";
const COALESCE: &str = "
    UPDATE jobs SET state = 'done', note = $2, updated_at = $3, due_at = $3
    WHERE state = 'waiting' AND lane = (SELECT lane FROM jobs WHERE id = $1)";
const NEWEST_WAITING: &str = "
    SELECT created_at FROM jobs WHERE lane = $1 AND state = 'waiting' ORDER BY created_at DESC LIMIT 1";
const EXPIRE: &str = "
    DELETE FROM jobs WHERE state IN ('done', 'failed') AND due_at < $1
        OR state IN ('waiting', 'running') AND pool = $3 AND due_at < $2";
const REQUEUE: &str = "
    UPDATE jobs SET state = 'waiting', attempts = 0, due_at = $2, updated_at = $2 WHERE id = $1 AND state = 'failed'";

/// A job to be added.
#[derive(Debug, Clone, Default)]
pub struct NewJob {
    /// A job whose id is already stored is not added again.
    pub id: String,
    pub kind: &'static str,
    pub repo: String,
    pub pull_request: String,
    /// Jobs with the same lane run one at a time.
    pub lane: String,
    /// The pool of workers that takes the job.
    pub pool: &'static str,
    pub payload: String,
}

/// A worker's hold on a job, for one attempt.
#[derive(Debug, Clone)]
pub struct Claim {
    pub id: String,
    pub pull_request: String,
    pub payload: String,
    /// The number of attempts, counting this one.
    pub attempts: u32,
    /// How long the job was due before it was started.
    pub waited: Duration,
    /// The start of the first lease. It is when the claim was asked for, which may be long before it was granted.
    pub leased_at: SystemTime,
    /// A random token, so that a worker whose lease has ended can no longer write.
    holder: String,
}

/// How an attempt at a job has ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum AttemptOutcome {
    Done,
    /// The job will be tried again after the delay.
    Retried(Duration),
    Failed,
    /// The worker was stopped. The job is due again after the delay, and this attempt does not count.
    HandedBack(Duration),
}

impl NewJob {
    /// The pool of the rows by which a gRPC call holds a lane. No worker takes them.
    pub const CALL_POOL: &str = "call";

    fn columns(&self) -> [&str; 7] {
        [&self.id, self.kind, &self.repo, &self.pull_request, &self.lane, self.pool, &self.payload]
    }
}

impl Store {
    /// Adds jobs in one statement, which is one write to disk. Returns the ids of the jobs that are new.
    pub async fn add_jobs(&self, jobs: &[NewJob], now: SystemTime) -> Result<Vec<String>, StoreError> {
        // The first parameter is the time, and the jobs' columns follow it.
        let mut parameters = 2..;
        let mut rows = Vec::new();
        for job in jobs {
            let placeholders: Vec<_> =
                parameters.by_ref().take(job.columns().len()).map(|number| format!("${number}")).collect();
            rows.push(format!("({}, {FORMAT}, 'waiting', 0, '', '', $1, $1, $1)", placeholders.join(", ")));
        }
        let sql = format!(
            "INSERT INTO jobs (id, kind, repo, pull_request, lane, pool, task, format, state, attempts, holder, note,
             due_at, created_at, updated_at) VALUES {} ON CONFLICT DO NOTHING RETURNING id",
            rows.join(", ")
        );

        let mut query = sqlx::query_scalar(AssertSqlSafe(sql)).bind(unix_micros(now));
        for value in jobs.iter().flat_map(NewJob::columns) {
            query = query.bind(storable(value));
        }
        Ok(query.fetch_all(self.pool().await?).await?)
    }

    /// Claims the job that has been due longest, among the repositories that have the fewest jobs running.
    pub async fn claim_next(&self, pool: &str, lease: Duration, now: SystemTime) -> Result<Option<Claim>, StoreError> {
        let sql = format!(
            "SELECT id FROM jobs LEFT JOIN (SELECT repo AS busy_repo, COUNT(*) AS running FROM jobs
             WHERE state = 'running' AND due_at > $1 GROUP BY repo) AS busy ON busy_repo = repo
             WHERE pool = $2 AND format = {FORMAT} AND {MAY_START} ORDER BY COALESCE(running, 0), due_at LIMIT 1"
        );
        // The search takes no lock, so idle gateways hold up nobody. Another gateway may then claim the job first.
        loop {
            let query = sqlx::query_scalar::<_, String>(AssertSqlSafe(sql.clone())).bind(unix_micros(now)).bind(pool);
            let Some(id) = query.fetch_optional(self.pool().await?).await? else { return Ok(None) };
            if let Some(claim) = self.claim(&id, lease, now).await? {
                return Ok(Some(claim));
            }
        }
    }

    /// Claims this job, if it is due and its lane is free.
    pub async fn claim(&self, id: &str, lease: Duration, now: SystemTime) -> Result<Option<Claim>, StoreError> {
        let mut transaction = self.begin_exclusive().await?;
        let sql = format!("SELECT pull_request, task, attempts, due_at FROM jobs WHERE id = $2 AND {MAY_START}");
        let query = sqlx::query_as(AssertSqlSafe(sql)).bind(unix_micros(now)).bind(id);
        let row: Option<(String, String, i64, i64)> = query.fetch_optional(&mut *transaction).await?;
        let Some((pull_request, payload, earlier_attempts, due_at)) = row else { return Ok(None) };

        let holder = uuid::Uuid::new_v4().to_string();
        let started = sqlx::query(START)
            .bind(unix_micros(now))
            .bind(id)
            .bind(&holder)
            .bind(unix_micros(now + lease))
            .bind(due_at)
            .execute(&mut *transaction)
            .await?;
        transaction.commit().await?;
        // On PostgreSQL, the job's last holder may have renewed or ended it since it was read.
        if started.rows_affected() == 0 {
            return Ok(None);
        }
        let attempts = earlier_attempts as u32 + 1;
        let waited = Duration::from_micros(unix_micros(now).abs_diff(due_at));
        Ok(Some(Claim { id: id.to_owned(), pull_request, payload, attempts, waited, leased_at: now, holder }))
    }

    /// Extends a lease. Returns false if it has run out, because its lane may then have passed to another job.
    pub async fn renew_lease(&self, claim: &Claim, lease: Duration, now: SystemTime) -> Result<bool, StoreError> {
        let renewed = sqlx::query("UPDATE jobs SET due_at = $3 WHERE id = $1 AND holder = $2 AND due_at > $4")
            .bind(&claim.id)
            .bind(&claim.holder)
            .bind(unix_micros(now + lease))
            .bind(unix_micros(now))
            .execute(self.pool().await?)
            .await?;
        Ok(renewed.rows_affected() > 0)
    }

    /// Records how an attempt has ended. It does nothing if the job has passed to another worker.
    pub async fn end_attempt(
        &self,
        claim: &Claim,
        outcome: AttemptOutcome,
        note: &str,
        now: SystemTime,
    ) -> Result<(), StoreError> {
        let (state, due_at) = match outcome {
            AttemptOutcome::Done => (JobState::Done, now),
            AttemptOutcome::Failed => (JobState::Failed, now),
            AttemptOutcome::Retried(delay) | AttemptOutcome::HandedBack(delay) => (JobState::Waiting, now + delay),
        };
        let uncounted_attempts = i64::from(matches!(outcome, AttemptOutcome::HandedBack(_)));
        sqlx::query(END)
            .bind(&claim.id)
            .bind(&claim.holder)
            .bind(state.name())
            .bind(unix_micros(due_at))
            .bind(uncounted_attempts)
            .bind(storable(note))
            .bind(unix_micros(now))
            .execute(self.pool().await?)
            .await?;
        Ok(())
    }

    pub async fn delete_job(&self, id: &str) -> Result<(), StoreError> {
        sqlx::query("DELETE FROM jobs WHERE id = $1").bind(id).execute(self.pool().await?).await?;
        Ok(())
    }

    /// Marks the jobs that wait in the claimed job's lane as done, because that job is about to do their work.
    pub async fn coalesce_waiting_jobs(&self, claim: &Claim, now: SystemTime) -> Result<(), StoreError> {
        let note = format!("left to job {}", claim.id);
        let query = sqlx::query(COALESCE).bind(&claim.id).bind(note).bind(unix_micros(now));
        query.execute(self.pool().await?).await?;
        Ok(())
    }

    /// Returns the time at which the newest waiting job of a lane was added. It changes whenever another is added.
    pub async fn newest_waiting_job(&self, lane: &str) -> Result<Option<i64>, StoreError> {
        Ok(sqlx::query_scalar(NEWEST_WAITING).bind(lane).fetch_optional(self.pool().await?).await?)
    }

    /// Returns whether a job of this lane is waiting or running.
    pub async fn is_lane_busy(&self, lane: &str) -> Result<bool, StoreError> {
        let query = sqlx::query("SELECT id FROM jobs WHERE lane = $1 AND state IN ('waiting', 'running') LIMIT 1");
        Ok(query.bind(lane).fetch_optional(self.pool().await?).await?.is_some())
    }

    /// Deletes the jobs that ended more than `retention` ago, and the rows of calls whose gateway has died.
    pub async fn expire_jobs(&self, retention: Duration, now: SystemTime) -> Result<(), StoreError> {
        sqlx::query(EXPIRE)
            .bind(unix_micros(expiry(now, retention)))
            .bind(unix_micros(expiry(now, ABANDONED_CALL_RETENTION)))
            .bind(NewJob::CALL_POOL)
            .execute(self.pool().await?)
            .await?;
        Ok(())
    }

    /// Makes a failed job wait again, with all its attempts. Returns false if the job had not failed.
    pub async fn requeue_failed_job(&self, id: &str, now: SystemTime) -> Result<bool, StoreError> {
        let requeued = sqlx::query(REQUEUE).bind(id).bind(unix_micros(now)).execute(self.pool().await?).await?;
        Ok(requeued.rows_affected() > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{another_handle, new_store};

    const LEASE: Duration = Duration::from_secs(30);

    /// Adds jobs with these ids a moment apart, and returns the last one's time.
    ///
    /// An id's first letter is its repository, and its first two are its lane.
    async fn add_jobs(store: &Store, ids: &[&str]) -> SystemTime {
        let mut now = SystemTime::now();
        for &id in ids {
            let job = NewJob {
                id: id.into(),
                repo: id[..1].into(),
                lane: id[..2].into(),
                pool: "model",
                ..NewJob::default()
            };
            now += Duration::from_millis(1);
            assert_eq!(store.add_jobs(&[job.clone(), job.clone()], now).await.unwrap(), [id]);
            assert!(store.add_jobs(&[job], now).await.unwrap().is_empty());
        }
        now
    }

    #[tokio::test]
    async fn a_lane_runs_one_job_at_a_time_and_repositories_take_turns() {
        let (store, _folder) = new_store().await;
        let now = add_jobs(&store, &["a1x", "a1y", "a2x", "b1x"]).await;
        let mut claims = Vec::new();
        while let Some(claim) = store.claim_next("model", LEASE, now).await.unwrap() {
            claims.push(claim);
        }
        let ids: Vec<_> = claims.iter().map(|claim| &claim.id).collect();
        assert_eq!(ids, ["a1x", "b1x", "a2x"]);

        store.end_attempt(&claims[0], AttemptOutcome::Done, "", now).await.unwrap();
        assert!(store.claim_next("quick", LEASE, now).await.unwrap().is_none());
        assert_eq!(store.claim_next("model", LEASE, now).await.unwrap().unwrap().id, "a1y");
    }

    #[tokio::test]
    async fn gateways_that_claim_at_once_get_different_lanes() {
        let (store, _folder) = new_store().await;
        let now = add_jobs(&store, &["a1x", "a1y", "a2x", "a2y"]).await;
        let gateways = [(); 4].map(|()| another_handle(&store));
        let claiming = gateways.iter().map(|gateway| gateway.claim_next("model", LEASE, now));
        let claims = futures::future::try_join_all(claiming).await.unwrap();
        let mut ids: Vec<_> = claims.into_iter().flatten().map(|claim| claim.id).collect();
        ids.sort();
        assert_eq!(ids, ["a1x", "a2x"]);
    }

    #[tokio::test]
    async fn a_job_passes_on_when_its_lease_ends_and_its_first_holder_can_do_no_more() {
        let (store, _folder) = new_store().await;
        let now = add_jobs(&store, &["a1x"]).await;
        let claim_after = async |leases| store.claim_next("model", LEASE, now + LEASE.mul_f32(leases)).await.unwrap();

        let first = claim_after(0.0).await.unwrap();
        assert!(store.renew_lease(&first, LEASE, now + LEASE / 2).await.unwrap());
        assert!(claim_after(1.25).await.is_none());

        let second = claim_after(2.0).await.unwrap();
        assert_eq!(second.attempts, 2);
        store.end_attempt(&first, AttemptOutcome::Done, "", now).await.unwrap();
        assert!(!store.renew_lease(&first, LEASE, now).await.unwrap());

        store.end_attempt(&second, AttemptOutcome::HandedBack(LEASE), "", now).await.unwrap();
        let third = claim_after(2.0).await.unwrap();
        store.end_attempt(&third, AttemptOutcome::Failed, "why", now).await.unwrap();
        let failed = store.jobs(Some(JobState::Failed), 9, |repo| repo == "a").await.unwrap();
        let failed: Vec<_> = failed.iter().map(|job| (job.attempts, job.note.as_str())).collect();
        assert_eq!(failed, [(2, "why")]);
        assert!(claim_after(9.0).await.is_none());
    }

    #[tokio::test]
    async fn a_failed_job_can_be_requeued_and_only_an_ended_job_expires() {
        let (store, _folder) = new_store().await;
        let now = add_jobs(&store, &["a1x"]).await;
        let claim = async || store.claim_next("model", LEASE, now).await.unwrap().unwrap();
        store.end_attempt(&claim().await, AttemptOutcome::Failed, "why", now).await.unwrap();
        assert!(store.requeue_failed_job("a1x", now).await.unwrap());
        assert!(!store.requeue_failed_job("a1x", now).await.unwrap());

        store.expire_jobs(LEASE, now + LEASE * 9).await.unwrap();
        store.end_attempt(&claim().await, AttemptOutcome::Done, "", now).await.unwrap();
        store.expire_jobs(LEASE, now + LEASE * 9).await.unwrap();
        assert_eq!(store.job("a1x").await.unwrap(), None);
    }
}
