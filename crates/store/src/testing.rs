//! Stores for the tests. They are on SQLite or, if `PRECEDENT_TEST_POSTGRES_URL` names a server, in a new database there.

use precedent_domain::{Finding, Severity};
use precedent_settings::Sources;
use sqlx::{Connection, Executor};
use tempfile::TempDir;

use crate::migrations::SQLITE_MIGRATIONS;
use crate::store::Store;

pub(crate) fn store_with(setting: &'static str, value: String) -> Result<Store, precedent_settings::Error> {
    let sources = Sources { flags: vec![(setting, value)], ..Sources::default() };
    Store::new(&sources.load().unwrap())
}

/// Makes a store in a folder whose name would break a URL that is not escaped.
pub(crate) fn new_sqlite_store() -> (Store, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let store = store_with("data_dir", format!("{}/a ?b#%41", folder.path().display())).unwrap();
    (store, folder)
}

pub(crate) async fn new_store() -> (Store, Option<TempDir>) {
    let Ok(server) = std::env::var("PRECEDENT_TEST_POSTGRES_URL") else {
        let (store, folder) = new_sqlite_store();
        return (store, Some(folder));
    };
    let name = format!("test_{}", uuid::Uuid::new_v4().simple());
    let mut admin = sqlx::PgConnection::connect(&server).await.unwrap();
    admin.execute(sqlx::AssertSqlSafe(format!("CREATE DATABASE {name}"))).await.unwrap();
    let separator = if server.contains('?') { '&' } else { '?' };
    let store = store_with("store.url", format!("{server}{separator}dbname={name}")).unwrap();
    (store, None)
}

/// Gives a new SQLite store the tables of an earlier version, and runs `insert` on them.
pub(crate) async fn create_old_database(store: &Store, version: i64, insert: &'static str) {
    // The check creates the folder and the file.
    store.check().await;
    let options = sqlx::sqlite::SqliteConnectOptions::new().filename(store.database.name());
    let pool = sqlx::SqlitePool::connect_with(options).await.unwrap();
    SQLITE_MIGRATIONS.run_to(version, &pool).await.unwrap();
    pool.execute(insert).await.unwrap();
    pool.close().await;
}

/// Returns the store as a second gateway would have it.
pub(crate) fn another_handle(store: &Store) -> Store {
    Store::with_database(store.database.clone(), store.retention)
}

pub(crate) fn finding() -> Finding {
    Finding::from_rule("rule", Severity::Info, "message".into(), "a.go", 1, "code")
}
