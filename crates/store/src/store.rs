//! The handle on the database: opening it, and starting transactions.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use precedent_domain::Repo;
use precedent_settings::Settings;
use sqlx::{Any, AnyConnection, AnyPool, Transaction};
use tokio::sync::{Mutex, MutexGuard, OnceCell};

use crate::database::Database;
use crate::error::StoreError;

const RECONNECT_DELAY: Duration = Duration::from_secs(2);

/// The database that the settings name.
pub struct Store {
    pub(crate) database: Database,
    /// How long results and cached answers are kept (`gateway.keep_results`).
    pub(crate) retention: Duration,
    /// The pool is opened on first use, so that a review that needs nothing stored works without it.
    pub(crate) pool: OnceCell<AnyPool>,
    /// The queue of [`Self::begin_bulk_write`].
    bulk_writer: Mutex<()>,
}

/// An exclusive transaction that may take long.
pub(crate) struct BulkWrite<'a> {
    transaction: Transaction<'static, Any>,
    _turn: MutexGuard<'a, ()>,
}

impl BulkWrite<'_> {
    pub(crate) fn connection(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }

    pub(crate) async fn commit(self) -> Result<(), StoreError> {
        Ok(self.transaction.commit().await?)
    }
}

impl Store {
    /// Checks the settings, without connecting.
    pub fn new(settings: &Settings) -> Result<Self, precedent_settings::Error> {
        Ok(Self::with_database(Database::from_settings(settings)?, settings.gateway.keep_results.0))
    }

    pub(crate) fn with_database(database: Database, retention: Duration) -> Self {
        Self { database, retention, pool: OnceCell::new(), bulk_writer: Mutex::default() }
    }

    /// Opens and migrates the database. It waits for a server that is down, which may start after the gateway does.
    pub async fn open(&self) -> Result<(), StoreError> {
        let connect = || self.pool();
        connect
            .retry(ConstantBuilder::new().with_delay(RECONNECT_DELAY).without_max_times())
            .when(|error| matches!(error, StoreError::Unreachable { .. }))
            .notify(|error, _| tracing::warn!("not ready: {error}"))
            .await?;
        Ok(())
    }

    pub(crate) async fn pool(&self) -> Result<&AnyPool, StoreError> {
        self.pool.get_or_try_init(|| self.database.open()).await
    }

    pub(crate) async fn begin(&self) -> Result<Transaction<'static, Any>, StoreError> {
        let pool = self.pool().await?;
        Ok(pool.begin_with(self.database.begin_statement()).await?)
    }

    /// Starts a transaction that reads what it then writes. Only one such transaction is open at a time.
    pub(crate) async fn begin_exclusive(&self) -> Result<Transaction<'static, Any>, StoreError> {
        let pool = self.pool().await?;
        Ok(pool.begin_with(self.database.begin_exclusive_statement()).await?)
    }

    /// Starts an exclusive transaction for a history. It waits for the others without a connection, so that any number of
    /// imports leave the pool, and gaps between their locks, to reviews and to the leases of jobs.
    pub(crate) async fn begin_bulk_write(&self) -> Result<BulkWrite<'_>, StoreError> {
        let turn = match self.bulk_writer.try_lock() {
            Ok(turn) => turn,
            Err(_) => {
                let turn = self.bulk_writer.lock().await;
                tokio::time::sleep(self.database.pause_between_locks()).await;
                turn
            }
        };
        Ok(BulkWrite { transaction: self.begin_exclusive().await?, _turn: turn })
    }

    /// Runs `statements` in one transaction, each with the repository's name as `$1`.
    pub(crate) async fn execute_for_repo(&self, repo: &Repo, statements: &[&'static str]) -> Result<(), StoreError> {
        let mut transaction = self.begin_bulk_write().await?;
        for &statement in statements {
            sqlx::query(statement).bind(repo.as_str()).execute(transaction.connection()).await?;
        }
        transaction.commit().await
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use precedent_domain::Review;

    use super::*;
    use crate::testing::{another_handle, new_sqlite_store, new_store, store_with};

    #[tokio::test]
    async fn stores_that_start_at_once_share_one_database() {
        let (first, _folder) = new_store().await;
        let others: Vec<_> = (0..4).map(|_| another_handle(&first)).collect();
        futures::future::try_join_all(others.iter().map(Store::open)).await.unwrap();

        let now = SystemTime::now();
        others[0].save_review(&Review::default(), "", now).await.unwrap();
        assert!(first.review("", now).await.unwrap().is_some());
    }

    #[tokio::test]
    async fn imports_that_wait_for_each_other_hold_no_connections() {
        let (store, _folder) = new_store().await;
        let running = store.begin_bulk_write().await.unwrap();
        let waiting = futures::future::join_all((0..20).map(|_| store.begin_bulk_write()));
        let reading = async {
            for _ in 0..20 {
                store.review("", SystemTime::now()).await.unwrap();
            }
        };
        tokio::select! {
            biased;
            _ = waiting => unreachable!("the first transaction is still open"),
            () = reading => running.commit().await.unwrap(),
        }
    }

    #[tokio::test]
    async fn a_database_whose_log_cannot_be_written_fails_with_the_cause() {
        let (store, folder) = new_sqlite_store();
        std::fs::create_dir_all(folder.path().join("a ?b#%41/precedent.db-journal")).unwrap();
        let error = store.open().await.unwrap_err().to_string();
        assert!(error.contains("check `data_dir`"), "{error}");
        assert!(!error.contains("pool"), "{error}");
    }

    #[tokio::test]
    async fn a_database_of_a_newer_version_is_left_alone() {
        let (store, _folder) = new_store().await;
        let from_the_future = "UPDATE _sqlx_migrations SET version = 9999 WHERE version = 1";
        sqlx::query(from_the_future).execute(store.pool().await.unwrap()).await.unwrap();

        assert!(matches!(another_handle(&store).open().await, Err(StoreError::NewerFormat(_))));
        assert!(another_handle(&store).check().await.check.message.contains("newer version"));
    }

    #[tokio::test]
    async fn sqlite_lives_in_the_data_folder_whatever_its_name() {
        let (store, folder) = new_sqlite_store();
        store.open().await.unwrap();
        assert!(folder.path().join("a ?b#%41/precedent.db-wal").exists());
    }

    #[test]
    fn a_malformed_address_is_refused_without_its_password() {
        for url in ["mysql://me:hunter2@host/db", "postgres://me:hunter2/x@host/db"] {
            let error = store_with("store.url", url.to_owned()).err().unwrap().to_string();
            assert!(error.contains("`store.url`"), "{error}");
            assert!(!error.contains("hunter2"), "{error}");
        }
    }
}
