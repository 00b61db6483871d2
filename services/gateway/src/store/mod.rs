//! The SQL store, which holds the truth. The search index can be rebuilt from it.

mod comments;
mod reviews;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use comments::Saved;
use sqlx::SqlitePool;
use sqlx::migrate::MigrateError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions};
use tokio::sync::OnceCell;

const FILE: &str = "precedent.db";

pub(crate) struct Store {
    folder: PathBuf,
    keep_results: Duration,
    /// Opened on first use, so that a review that needs nothing stored works without it.
    pool: OnceCell<SqlitePool>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("cannot open {path}: {cause}; check `data_dir`")]
    Open { path: PathBuf, cause: String },
    #[error("{0} was written by a newer version of Precedent; upgrade this one")]
    Newer(String),
    #[error("the store failed: {0}")]
    Query(#[from] sqlx::Error),
    #[error("a stored result is damaged: {0}")]
    Damaged(#[from] prost::DecodeError),
}

impl Store {
    pub(crate) fn new(folder: PathBuf, keep_results: Duration) -> Self {
        Self { folder, keep_results, pool: OnceCell::new() }
    }

    /// Opens and migrates the database, if that has not been done.
    pub(crate) async fn open(&self) -> Result<(), Error> {
        self.pool().await.map(drop)
    }

    async fn pool(&self) -> Result<&SqlitePool, Error> {
        self.pool.get_or_try_init(|| connect(self.folder.clone())).await
    }
}

async fn connect(folder: PathBuf) -> Result<SqlitePool, Error> {
    let path = folder.join(FILE);
    let failed = |cause: &dyn ToString| Error::Open { path: path.clone(), cause: cause.to_string() };
    let lock = tokio::task::spawn_blocking(move || lock(&folder)).await.map_err(|error| failed(&error))?;
    let _lock = lock.map_err(|error| failed(&error))?;
    let options = SqliteConnectOptions::new()
        .filename(&path)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .busy_timeout(Duration::from_secs(30));
    let pool =
        SqlitePoolOptions::new().max_connections(4).connect_with(options).await.map_err(|error| failed(&error))?;
    match sqlx::migrate!().run(&pool).await {
        Ok(()) => Ok(pool),
        Err(MigrateError::VersionMissing(_)) => Err(Error::Newer(path.display().to_string())),
        Err(error) => Err(failed(&error)),
    }
}

/// sqlx takes no lock to migrate SQLite, and two commands may start at once.
fn lock(folder: &Path) -> std::io::Result<File> {
    let file = precedent_platform::data_lock_file(folder, "migration.lock")?;
    file.lock().map(|()| file)
}

#[cfg(test)]
mod tests {
    use super::*;

    pub(super) fn store() -> (Store, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        (Store::new(folder.path().join("a ?b"), Duration::from_secs(60)), folder)
    }

    #[tokio::test]
    async fn stores_that_start_at_once_share_one_database() {
        let (first, _folder) = store();
        let others: Vec<_> = (0..4).map(|_| Store::new(first.folder.clone(), Duration::ZERO)).collect();
        futures::future::try_join_all(others.iter().map(Store::open)).await.unwrap();
        assert!(first.folder.join(FILE).exists());
    }

    #[tokio::test]
    async fn a_database_of_a_newer_version_is_left_alone() {
        let (store, _folder) = store();
        let future = "INSERT INTO _sqlx_migrations VALUES (9999, 'later', CURRENT_TIMESTAMP, TRUE, x'00', 0)";
        sqlx::query(future).execute(store.pool().await.unwrap()).await.unwrap();
        assert!(matches!(Store::new(store.folder.clone(), Duration::ZERO).open().await, Err(Error::Newer(_))));
    }

    #[test]
    fn released_migrations_are_unchanged() {
        let checksum = |bytes: &[u8]| bytes[..6].iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        let found: Vec<_> = sqlx::migrate!().iter().map(|it| (it.version, checksum(&it.checksum))).collect();
        assert_eq!(found, [(1, "de9ac145b9b7".to_owned()), (2, "d54b7a73034e".to_owned())]);
    }
}
