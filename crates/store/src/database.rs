//! All that differs between SQLite and PostgreSQL.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use precedent_settings::{Settings, data_lock_file, root_cause};
use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::PgConnectOptions;
use sqlx::{AnyConnection, AnyPool, ConnectOptions, Connection, Executor};

use crate::error::StoreError;
use crate::migrations::{POSTGRES_MIGRATIONS, SQLITE_MIGRATIONS};

const SQLITE_FILE: &str = "precedent.db";
const SQLITE_CONNECTIONS: u32 = 4;
const SQLITE_PRAGMAS: &str = "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON";
/// The longest that SQLite sleeps between two tries for a lock.
const SQLITE_POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How long a server that is down is tried. The review that asked is held up for as long.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// The start of a transaction that the server ends if its gateway falls silent. Otherwise a gateway that was frozen or
/// cut off would keep its locks, and stop all the others, until the connection timed out hours later.
macro_rules! postgres_begin {
    () => {
        "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'"
    };
}

#[derive(Clone)]
pub(crate) enum Database {
    Sqlite { folder: PathBuf },
    Postgres { server: Box<PgConnectOptions>, options: AnyConnectOptions },
}

impl Database {
    pub(crate) fn from_settings(settings: &Settings) -> Result<Self, precedent_settings::Error> {
        sqlx::any::install_default_drivers();
        let Some(url) = &settings.store.url else {
            return Ok(Self::Sqlite { folder: settings.data_dir()? });
        };
        let form = "it must be postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded";
        Self::postgres(url.expose(), settings.tls.ca_file.as_deref())
            .ok_or_else(|| precedent_settings::Error::bad_value("store.url", form))
    }

    /// Parses a server's address. The parser's errors are dropped, because they may quote the password.
    fn postgres(url: &str, ca_file: Option<&Path>) -> Option<Self> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return None;
        }
        let mut url = url.parse::<AnyConnectOptions>().ok()?.database_url;
        if let Some(ca_file) = ca_file
            && !url.query_pairs().any(|(key, _)| key == "sslrootcert")
        {
            url.query_pairs_mut().append_pair("sslrootcert", &ca_file.to_string_lossy());
        }
        let server = Box::new(PgConnectOptions::from_url(&url).ok()?);
        let options = AnyConnectOptions::from_url(&url).ok()?;
        Some(Self::Postgres { server, options })
    }

    /// Names the database for messages, without its password.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Sqlite { folder } => folder.join(SQLITE_FILE).display().to_string(),
            Self::Postgres { server, .. } => {
                let database = server.get_database().unwrap_or(server.get_username());
                format!("PostgreSQL at {}:{}/{database}", server.get_host(), server.get_port())
            }
        }
    }

    pub(crate) fn begin_statement(&self) -> &'static str {
        match self {
            Self::Sqlite { .. } => "BEGIN",
            Self::Postgres { .. } => postgres_begin!(),
        }
    }

    /// Returns the statement that starts a transaction once no other that was started by it is open.
    pub(crate) fn begin_exclusive_statement(&self) -> &'static str {
        match self {
            Self::Sqlite { .. } => "BEGIN IMMEDIATE",
            // The key is "preceden" in ASCII. Old and new gateways share it during an upgrade, so it must not change.
            Self::Postgres { .. } => concat!(postgres_begin!(), "; SELECT pg_advisory_xact_lock(8102650157170189678)"),
        }
    }

    /// Returns how long the write lock must be free for a waiting writer to get it. SQLite's writers only poll for it.
    pub(crate) fn pause_between_locks(&self) -> Duration {
        match self {
            Self::Sqlite { .. } => SQLITE_POLL_INTERVAL,
            Self::Postgres { .. } => Duration::ZERO,
        }
    }

    /// Returns the condition that the column `result` holds the bytes `$4`.
    pub(crate) fn result_contains_condition(&self) -> &'static str {
        match self {
            Self::Sqlite { .. } => "instr(result, $4) > 0",
            Self::Postgres { .. } => "position($4 IN result) > 0",
        }
    }

    /// Returns the statement that overwrites what is left of deleted rows. PostgreSQL does that in its own time.
    pub(crate) fn purge_statement(&self) -> Option<&'static str> {
        match self {
            Self::Sqlite { .. } => Some("PRAGMA wal_checkpoint(TRUNCATE)"),
            Self::Postgres { .. } => None,
        }
    }

    pub(crate) fn migrations(&self) -> &'static Migrator {
        match self {
            Self::Sqlite { .. } => &SQLITE_MIGRATIONS,
            Self::Postgres { .. } => &POSTGRES_MIGRATIONS,
        }
    }

    /// Connects, and brings the tables up to date.
    pub(crate) async fn open(&self) -> Result<AnyPool, StoreError> {
        let _lock = self.migration_lock().await?;
        // A single connection says why it failed, where a pool would only say that it timed out.
        let mut trial = self.connect().await?;
        if let Self::Sqlite { .. } = self {
            trial.execute(SQLITE_PRAGMAS).await.map_err(|error| self.open_error(root_cause(&error)))?;
        }
        trial.close().await.map_err(|error| self.open_error(error))?;

        let pool = self.pool_options().connect_lazy_with(self.connect_options()?);
        match self.migrations().run(&pool).await {
            Ok(()) => Ok(pool),
            Err(MigrateError::VersionMissing(_)) => Err(StoreError::NewerFormat(self.name())),
            Err(error) => Err(self.open_error(error)),
        }
    }

    /// Opens one connection and leaves the tables as they are, because this program may be newer than the one in use.
    pub(crate) async fn connect_without_migrating(&self) -> Result<AnyConnection, StoreError> {
        let _lock = self.migration_lock().await?;
        self.connect().await
    }

    async fn connect(&self) -> Result<AnyConnection, StoreError> {
        let unreachable = |cause| StoreError::Unreachable { name: self.name(), cause };
        let options = self.connect_options()?;
        match tokio::time::timeout(CONNECT_TIMEOUT, options.connect()).await {
            Ok(Ok(connection)) => Ok(connection),
            Ok(Err(error)) if is_transient(&error) => Err(unreachable(root_cause(&error))),
            Ok(Err(sqlx::Error::Database(error))) => Err(self.open_error(error.message())),
            Ok(Err(error)) => Err(self.open_error(error)),
            Err(_) => Err(unreachable("it did not answer".to_owned())),
        }
    }

    fn connect_options(&self) -> Result<AnyConnectOptions, StoreError> {
        let options = match self {
            Self::Postgres { options, .. } => options.clone(),
            Self::Sqlite { folder } => {
                let path = std::path::absolute(folder.join(SQLITE_FILE)).map_err(|error| self.open_error(error))?;
                let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
                format!("sqlite:{path}?mode=rwc").parse().map_err(|error| self.open_error(error))?
            }
        };
        Ok(options.disable_statement_logging())
    }

    fn pool_options(&self) -> AnyPoolOptions {
        match self {
            Self::Postgres { .. } => AnyPoolOptions::new().acquire_timeout(CONNECT_TIMEOUT),
            Self::Sqlite { .. } => AnyPoolOptions::new()
                .max_connections(SQLITE_CONNECTIONS)
                // On a full disk, the first connection cannot make its files, and the pool would try until it times out.
                .idle_timeout(None)
                .max_lifetime(None)
                .test_before_acquire(false)
                .after_connect(|connection, _| Box::pin(async { connection.execute(SQLITE_PRAGMAS).await.map(drop) })),
        }
    }

    /// Locks a file beside a SQLite database, because sqlx takes no lock to migrate one and two commands may start at once.
    async fn migration_lock(&self) -> Result<Option<File>, StoreError> {
        let Self::Sqlite { folder } = self.clone() else { return Ok(None) };
        let locking = tokio::task::spawn_blocking(move || {
            let file = data_lock_file(&folder, "migration.lock")?;
            file.lock()?;
            Ok(file)
        });
        let locked = locking.await.map_err(std::io::Error::other).flatten();
        locked.map(Some).map_err(|error| self.open_error(error))
    }

    fn open_error(&self, cause: impl ToString) -> StoreError {
        let cause = cause.to_string();
        let setting = match self {
            Self::Sqlite { .. } => "data_dir",
            Self::Postgres { .. } if cause.contains("UnknownIssuer") => "tls.ca_file",
            Self::Postgres { .. } => "store.url",
        };
        StoreError::Open { name: self.name(), cause, setting }
    }
}

/// Whether a server is down, starting or full, and so may answer later without anyone's help.
fn is_transient(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Io(error) => error.kind() != std::io::ErrorKind::InvalidData,
        sqlx::Error::Database(error) => error.is_transient_in_connect_phase(),
        _ => false,
    }
}
