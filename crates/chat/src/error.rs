//! The ways in which a call to Mattermost fails.

use precedent_domain::ErrorKind;

/// A failed call to Mattermost. The variant tells the caller whether to try again.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Mattermost would refuse the same request again.
    #[error("{0}")]
    Refused(String),
    /// A later attempt may work.
    #[error("{0}")]
    Failed(String),
}

impl From<Error> for precedent_domain::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(cause) => Self::new(ErrorKind::FailedPrecondition, cause),
            Error::Failed(cause) => Self::new(ErrorKind::Unavailable, cause),
        }
    }
}
