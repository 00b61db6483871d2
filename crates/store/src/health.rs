//! The store's line in `precedent doctor`.

use precedent_settings::Check;

use crate::error::StoreError;
use crate::store::Store;

const SUBJECT: &str = "store";

/// What a look at the database found.
pub struct StoreHealth {
    pub check: Check,
    /// One repository that has threads, with which the search index can be checked.
    pub repo_with_threads: Option<String>,
}

impl Store {
    /// Checks the database over a connection of its own, without migrating it.
    pub async fn check(&self) -> StoreHealth {
        let failed = |message: String| StoreHealth { check: Check::failed(SUBJECT, message), repo_with_threads: None };
        let name = self.database.name();
        let mut connection = match self.database.connect_without_migrating().await {
            Ok(connection) => connection,
            Err(error) => return failed(error.to_string()),
        };

        let applied = sqlx::query_scalar("SELECT version FROM _sqlx_migrations").fetch_all(&mut connection).await;
        let applied: Vec<i64> = match applied {
            Ok(versions) => versions,
            Err(error) if self.pool.initialized() => {
                return failed(format!("{name} has lost its tables ({error}); restore a backup"));
            }
            // A database that no gateway has opened yet has no tables.
            Err(_) => Vec::new(),
        };
        if applied.into_iter().any(|version| !self.database.migrations().version_exists(version)) {
            return failed(StoreError::NewerFormat(name).to_string());
        }

        let any_repo = sqlx::query_scalar("SELECT repo FROM comments WHERE recallable LIMIT 1");
        let repo_with_threads = any_repo.fetch_one(&mut connection).await.ok();
        StoreHealth { check: Check::passed(SUBJECT, name), repo_with_threads }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{new_store, store_with};

    #[tokio::test]
    async fn a_database_that_is_emptied_while_it_is_open_fails_its_check() {
        let (store, _folder) = new_store().await;
        sqlx::query("DROP TABLE _sqlx_migrations").execute(store.pool().await.unwrap()).await.unwrap();
        assert!(store.check().await.check.message.contains("lost its tables"));
    }

    #[tokio::test]
    async fn a_server_that_is_down_is_named_without_its_password() {
        let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let store = store_with("store.url", format!("postgres://me:hunter2@{closed_port}/db")).unwrap();
        let message = store.check().await.check.message;
        let expected = format!("cannot reach PostgreSQL at {closed_port}/db: Connection refused");
        assert!(message.starts_with(&expected), "{message}");
    }
}
