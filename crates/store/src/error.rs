//! What can go wrong with the store.

use precedent_domain::{Error, ErrorKind, Stage};

/// A failure of the store. No message holds a password.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The database cannot be used until someone changes `setting`.
    #[error("cannot open {name}: {cause}; check `{setting}`")]
    Open { name: String, cause: String, setting: &'static str },
    /// The server is down, starting or full, and may answer later.
    #[error("cannot reach {name}: {cause}; check that it is running, and `store.url`")]
    Unreachable { name: String, cause: String },
    #[error("{0} was written by a newer version of Precedent; upgrade this one")]
    NewerFormat(String),
    #[error("the database gave no connection in time; check that it is running, and its load")]
    PoolTimeout,
    #[error("the store failed: {0}")]
    Query(sqlx::Error),
    #[error("a stored result is damaged: {0}")]
    DamagedProtobuf(#[from] prost::DecodeError),
    #[error("a stored record is damaged: {0}")]
    DamagedJson(#[from] serde_json::Error),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::PoolTimedOut => Self::PoolTimeout,
            error => Self::Query(error),
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::at(Stage::Store, ErrorKind::DependencyFailed, error)
    }
}
