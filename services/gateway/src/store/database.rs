//! All that differs between SQLite and PostgreSQL. Every query is shared.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use precedent_platform::settings::{self, Settings};
use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::PgConnectOptions;
use sqlx::{AnyConnection, AnyPool, ConnectOptions, Connection, Executor};

use super::Error;

const FILE: &str = "precedent.db";
pub(super) static SQLITE_MIGRATIONS: Migrator = sqlx::migrate!("migrations/sqlite");
pub(super) static POSTGRES_MIGRATIONS: Migrator = sqlx::migrate!("migrations/postgres");

/// The pool keeps trying a server that is down for this long, which also holds up the review that asked.
const POSTGRES_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) enum Database {
    /// In this folder.
    Sqlite(PathBuf),
    Postgres(Box<PgConnectOptions>, AnyConnectOptions),
}

impl Database {
    pub(super) fn of(settings: &Settings) -> Result<Self, settings::Error> {
        sqlx::any::install_default_drivers();
        let Some(url) = &settings.store.url else { return Ok(Self::Sqlite(settings.data_dir()?)) };
        let url = Some(url.expose()).filter(|url| url.starts_with("postgres://") || url.starts_with("postgresql://"));
        let parsed = url.and_then(|url| {
            let mut url = url.parse::<AnyConnectOptions>().ok()?.database_url;
            if let Some(file) = &settings.tls.ca_file
                && !url.query_pairs().any(|(key, _)| key == "sslrootcert")
            {
                url.query_pairs_mut().append_pair("sslrootcert", &file.to_string_lossy());
            }
            Some(Self::Postgres(
                Box::new(PgConnectOptions::from_url(&url).ok()?),
                AnyConnectOptions::from_url(&url).ok()?,
            ))
        });
        let form = "it must be postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded";
        parsed.ok_or_else(|| crate::bad_setting("store.url", form))
    }

    /// For messages, so without a password.
    pub(super) fn name(&self) -> String {
        match self {
            Self::Sqlite(folder) => folder.join(FILE).display().to_string(),
            Self::Postgres(server, _) => {
                let database = server.get_database().unwrap_or(server.get_username());
                format!("PostgreSQL at {}:{}/{database}", server.get_host(), server.get_port())
            }
        }
    }

    /// Starts a transaction that reads what it then writes, once no other such transaction is open.
    pub(super) fn begin_as_writer(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "BEGIN IMMEDIATE",
            // The key is "preceden" in ASCII.
            Self::Postgres(..) => "BEGIN; SELECT pg_advisory_xact_lock(8102650157170189678)",
        }
    }

    /// Overwrites what is left of deleted rows. PostgreSQL does that in its own time.
    pub(super) fn scrub(&self) -> Option<&'static str> {
        matches!(self, Self::Sqlite(_)).then_some("PRAGMA wal_checkpoint(TRUNCATE)")
    }

    pub(super) fn migrations(&self) -> &'static Migrator {
        if matches!(self, Self::Sqlite(_)) { &SQLITE_MIGRATIONS } else { &POSTGRES_MIGRATIONS }
    }

    /// Connects, and brings the tables up to date.
    pub(super) async fn open(&self) -> Result<AnyPool, Error> {
        let _lock = self.lock().await?;
        // A pool would only say that it timed out.
        self.reach().await?.close().await.map_err(|error| self.unusable(error))?;
        let pool = match self {
            Self::Sqlite(_) => sqlite_pool(),
            Self::Postgres(..) => AnyPoolOptions::new().acquire_timeout(POSTGRES_PATIENCE),
        };
        let pool = pool.connect_lazy_with(self.options()?);
        match self.migrations().run(&pool).await {
            Ok(()) => Ok(pool),
            Err(MigrateError::VersionMissing(_)) => Err(Error::Newer(self.name())),
            Err(error) => Err(self.unusable(error)),
        }
    }

    /// One connection. It migrates nothing, because this program may be newer than the one in use.
    pub(super) async fn visit(&self) -> Result<AnyConnection, Error> {
        let _lock = self.lock().await?;
        self.reach().await
    }

    async fn reach(&self) -> Result<AnyConnection, Error> {
        let unreachable = |cause| Error::Unreachable { name: self.name(), cause };
        let connecting = tokio::time::timeout(POSTGRES_PATIENCE, async { Ok(self.options()?.connect().await) }).await;
        match connecting.map_err(|_| unreachable("it did not answer".to_owned())).flatten()? {
            Ok(connection) => Ok(connection),
            Err(error) if is_passing(&error) => Err(unreachable(precedent_platform::root_cause(&error))),
            Err(sqlx::Error::Database(error)) => Err(self.unusable(error.message())),
            Err(error) => Err(self.unusable(error)),
        }
    }

    fn options(&self) -> Result<AnyConnectOptions, Error> {
        let options = match self {
            Self::Postgres(_, options) => options.clone(),
            Self::Sqlite(folder) => {
                let path = std::path::absolute(folder.join(FILE)).map_err(|error| self.unusable(error))?;
                let path = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
                format!("sqlite:{path}?mode=rwc").parse().map_err(|error| self.unusable(error))?
            }
        };
        Ok(options.disable_statement_logging())
    }

    /// sqlx takes no lock to migrate SQLite, and two commands may start at once.
    async fn lock(&self) -> Result<Option<File>, Error> {
        let Self::Sqlite(folder) = self.clone() else { return Ok(None) };
        let locking = tokio::task::spawn_blocking(move || lock(&folder)).await;
        locking.map_err(std::io::Error::other).flatten().map(Some).map_err(|error| self.unusable(error))
    }

    fn unusable(&self, cause: impl ToString) -> Error {
        let cause = cause.to_string();
        let setting = match self {
            Self::Sqlite(_) => "data_dir",
            Self::Postgres(..) if cause.contains("UnknownIssuer") => "tls.ca_file",
            Self::Postgres(..) => "store.url",
        };
        Error::Open { name: self.name(), cause, setting }
    }
}

fn sqlite_pool() -> AnyPoolOptions {
    AnyPoolOptions::new().max_connections(4).test_before_acquire(false).after_connect(|connection, _| {
        Box::pin(async {
            connection
                .execute("PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON")
                .await
                .map(drop)
        })
    })
}

/// Whether a server is down, starting or full, and so may answer later without anyone's help.
fn is_passing(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Io(error) => error.kind() != std::io::ErrorKind::InvalidData,
        sqlx::Error::Database(error) => error.is_transient_in_connect_phase(),
        _ => false,
    }
}

fn lock(folder: &Path) -> std::io::Result<File> {
    let file = precedent_platform::data_lock_file(folder, "migration.lock")?;
    file.lock().map(|()| file)
}
