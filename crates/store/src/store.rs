//! The handle on the database: opening it, and starting transactions.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use precedent_domain::Repo;
use precedent_settings::Settings;
use sqlx::{Any, AnyPool, Transaction};
use tokio::sync::OnceCell;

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
}

impl Store {
    /// Checks the settings, without connecting.
    pub fn new(settings: &Settings) -> Result<Self, precedent_settings::Error> {
        let database = Database::from_settings(settings)?;
        Ok(Self { database, retention: settings.gateway.keep_results.0, pool: OnceCell::new() })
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

    /// Starts a transaction that reads what it then writes. Only one such transaction is open at a time.
    pub(crate) async fn begin_exclusive(&self) -> Result<Transaction<'static, Any>, StoreError> {
        let pool = self.pool().await?;
        Ok(pool.begin_with(self.database.begin_exclusive_statement()).await?)
    }

    /// Runs `statements` in one transaction, each with the repository's name as `$1`.
    pub(crate) async fn execute_for_repo(&self, repo: &Repo, statements: &[&'static str]) -> Result<(), StoreError> {
        let mut transaction = self.begin_exclusive().await?;
        for &statement in statements {
            sqlx::query(statement).bind(repo.as_str()).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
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
