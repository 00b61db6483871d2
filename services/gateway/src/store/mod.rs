//! The SQL store, which holds the truth. The search index can be rebuilt from it.

mod answers;
mod comments;
mod database;
mod findings;
mod forgotten;
mod histories;
mod jobs;
mod pull_requests;
mod reviews;

use std::time::{Duration, SystemTime};

pub(crate) use answers::{Answer, Answers};
pub(crate) use comments::Saved;
use database::Database;
pub(crate) use findings::{Decision, feedback_name};
pub(crate) use forgotten::Forgotten;
pub(crate) use jobs::{Claim, Ending, NewJob, state_name};
use precedent_forge::Repo;
use precedent_platform::Check;
use precedent_platform::settings::{self, Settings};
pub(crate) use pull_requests::{Latest, Record};
use sqlx::{Any, AnyPool, Transaction};
use tokio::sync::OnceCell;

const PAUSE_WHILE_DOWN: Duration = Duration::from_secs(2);

pub(crate) struct Store {
    database: Database,
    keep_results: Duration,
    /// Opened on first use, so that a review that needs nothing stored works without it.
    pool: OnceCell<AnyPool>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot open {name}: {cause}; check `{setting}`")]
    Open { name: String, cause: String, setting: &'static str },
    #[error("cannot reach {name}: {cause}; check that it is running, and `store.url`")]
    Unreachable { name: String, cause: String },
    #[error("{0} was written by a newer version of Precedent; upgrade this one")]
    Newer(String),
    #[error("the database gave no connection in time; check that it is running, and its load")]
    Silent,
    #[error("the store failed: {0}")]
    Query(sqlx::Error),
    #[error("a stored result is damaged: {0}")]
    Damaged(#[from] prost::DecodeError),
    #[error("a stored record is damaged: {0}")]
    Unreadable(#[from] serde_json::Error),
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        if matches!(error, sqlx::Error::PoolTimedOut) { Self::Silent } else { Self::Query(error) }
    }
}

impl From<Error> for tonic::Status {
    fn from(error: Error) -> Self {
        Self::unavailable(format!("store: {error}"))
    }
}

impl Store {
    pub(crate) fn new(settings: &Settings) -> Result<Self, settings::Error> {
        let keep_results = settings.gateway.keep_results.0;
        Ok(Self { database: Database::of(settings)?, keep_results, pool: OnceCell::new() })
    }

    /// Opens and migrates the database, if that has not been done. A server may start after the gateway does.
    pub(crate) async fn open(&self) -> Result<(), Error> {
        loop {
            match self.pool().await {
                Err(error @ Error::Unreachable { .. }) => tracing::warn!("not ready: {error}"),
                opened => return opened.map(drop),
            }
            tokio::time::sleep(PAUSE_WHILE_DOWN).await;
        }
    }

    /// Also gives a repository that has threads, if there is one.
    pub(crate) async fn check(&self) -> (Check, Option<String>) {
        let mut connection = match self.database.visit().await {
            Ok(connection) => connection,
            Err(error) => return (Check::failed("store", error), None),
        };
        // A database that no gateway has opened yet has no tables.
        let versions = sqlx::query_scalar("SELECT version FROM _sqlx_migrations").fetch_all(&mut connection).await;
        if let (Err(error), true) = (&versions, self.pool.initialized()) {
            let advice = format!("{} has lost its tables ({error}); restore a backup", self.database.name());
            return (Check::failed("store", advice), None);
        }
        if versions.unwrap_or_default().into_iter().any(|it| !self.database.migrations().version_exists(it)) {
            return (Check::failed("store", Error::Newer(self.database.name())), None);
        }
        let thread =
            sqlx::query_scalar("SELECT repo FROM comments WHERE recallable LIMIT 1").fetch_one(&mut connection);
        (Check::passed("store", self.database.name()), thread.await.ok())
    }

    async fn pool(&self) -> Result<&AnyPool, Error> {
        self.pool.get_or_try_init(|| self.database.open()).await
    }

    async fn writer(&self) -> Result<Transaction<'static, Any>, Error> {
        Ok(self.pool().await?.begin_with(self.database.begin_as_writer()).await?)
    }

    /// Runs all of `statements` for a repository, or none.
    async fn each(&self, repo: &Repo, statements: &[&'static str]) -> Result<(), Error> {
        let mut transaction = self.writer().await?;
        for statement in statements {
            sqlx::query(*statement).bind(repo.as_str()).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}

/// The time `earlier` than `now`.
fn since_1970(now: SystemTime, earlier: Duration) -> Duration {
    now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().saturating_sub(earlier)
}

fn microseconds(now: SystemTime, earlier: Duration) -> i64 {
    since_1970(now, earlier).as_micros() as i64
}

/// PostgreSQL's text cannot hold NUL. Both backends keep the replacement character, which is what Markdown shows for it.
pub(crate) fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// These run on SQLite or, if `PRECEDENT_TEST_POSTGRES_URL` names a server, each in a new database there.
#[cfg(test)]
mod tests {
    use precedent_platform::settings::Sources;
    use sqlx::{Connection, Executor};

    use super::*;

    fn with(setting: (&'static str, String)) -> Result<Store, settings::Error> {
        Store::new(&Sources { flags: vec![setting], ..Sources::default() }.load().unwrap())
    }

    pub(super) fn on_sqlite() -> (Store, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        (with(("data_dir", format!("{}/a ?b#%41", folder.path().display()))).unwrap(), folder)
    }

    pub(super) async fn store() -> (Store, Option<tempfile::TempDir>) {
        let Ok(server) = std::env::var("PRECEDENT_TEST_POSTGRES_URL") else {
            let (store, folder) = on_sqlite();
            return (store, Some(folder));
        };
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        let mut admin = sqlx::PgConnection::connect(&server).await.unwrap();
        admin.execute(sqlx::AssertSqlSafe(format!("CREATE DATABASE {name}"))).await.unwrap();
        let separator = if server.contains('?') { '&' } else { '?' };
        (with(("store.url", format!("{server}{separator}dbname={name}"))).unwrap(), None)
    }

    /// Makes a new SQLite store's database one of an earlier version, with a row in it.
    pub(super) async fn migrated_to(store: &Store, version: i64, insert: &'static str) {
        store.check().await;
        let options = sqlx::sqlite::SqliteConnectOptions::new().filename(store.database.name());
        let old = sqlx::SqlitePool::connect_with(options).await.unwrap();
        database::SQLITE_MIGRATIONS.run_to(version, &old).await.unwrap();
        old.execute(insert).await.unwrap();
        old.close().await;
    }

    /// Another gateway on the same database.
    pub(super) fn beside(store: &Store) -> Store {
        Store { database: store.database.clone(), keep_results: store.keep_results, pool: OnceCell::new() }
    }

    #[tokio::test]
    async fn stores_that_start_at_once_share_one_database() {
        let (first, _folder) = store().await;
        let others: Vec<_> = (0..4).map(|_| beside(&first)).collect();
        futures::future::try_join_all(others.iter().map(Store::open)).await.unwrap();
        let (review, now) = (Default::default(), std::time::SystemTime::now());
        others[0].save_review(&review, "", now).await.unwrap();
        assert!(first.review("", now).await.unwrap().is_some());
    }

    #[tokio::test]
    async fn a_database_of_a_newer_version_is_left_alone() {
        let (store, _folder) = store().await;
        let future = "UPDATE _sqlx_migrations SET version = 9999 WHERE version = 1";
        sqlx::query(future).execute(store.pool().await.unwrap()).await.unwrap();
        assert!(matches!(beside(&store).open().await, Err(Error::Newer(_))));
        assert!(beside(&store).check().await.0.message.contains("newer version"));
    }

    #[tokio::test]
    async fn a_database_that_is_emptied_while_it_is_open_fails_its_check() {
        let (store, _folder) = store().await;
        sqlx::query("DROP TABLE _sqlx_migrations").execute(store.pool().await.unwrap()).await.unwrap();
        assert!(store.check().await.0.message.contains("lost its tables"));
    }

    #[tokio::test]
    async fn sqlite_lives_in_the_data_folder_whatever_its_name() {
        let (store, folder) = on_sqlite();
        store.open().await.unwrap();
        assert!(folder.path().join("a ?b#%41/precedent.db-wal").exists());
    }

    #[tokio::test]
    async fn a_wrong_address_is_named_without_its_password() {
        let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let down = with(("store.url", format!("postgres://me:hunter2@{closed}/db"))).unwrap().check().await.0.message;
        assert!(down.starts_with(&format!("cannot reach PostgreSQL at {closed}/db: Connection refused")), "{down}");
        for url in ["mysql://me:hunter2@host/db", "postgres://me:hunter2/x@host/db"] {
            let error = with(("store.url", url.to_owned())).err().unwrap().to_string();
            assert!(error.contains("`store.url`") && !error.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn released_migrations_are_unchanged() {
        let checksums = |all: &sqlx::migrate::Migrator| -> Vec<_> {
            all.iter().map(|it| format!("{} {}", it.version, hex::encode(&it.checksum[..6]))).collect()
        };
        assert_eq!(
            checksums(&database::SQLITE_MIGRATIONS),
            ["1 de9ac145b9b7", "2 d54b7a73034e", "3 a335d29f0ca5", "4 5b26e9f95764", "5 789f481ef42d"]
        );
        assert_eq!(
            checksums(&database::POSTGRES_MIGRATIONS),
            ["1 d0973cdd9bbd", "2 213886a583d4", "3 b6404ecdf831", "4 ade06c41d495"]
        );
    }
}
