//! The ways in which a call to a forge fails.

use precedent_domain::ErrorKind;

/// A failed call to a forge. The variant tells the caller whether to try again.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The address or the settings are at fault.
    #[error("{0}")]
    Usage(String),
    /// The forge did nothing, and would answer with this HTTP status again.
    #[error("{1}")]
    Refused(u16, String),
    /// A later attempt may work. A comment that was to be created may exist all the same.
    #[error("{0}")]
    Failed(String),
}

impl From<Error> for precedent_domain::Error {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Usage(_) => ErrorKind::InvalidInput,
            Error::Refused(404, _) => ErrorKind::NotFound,
            Error::Refused(..) => ErrorKind::FailedPrecondition,
            Error::Failed(_) => ErrorKind::Unavailable,
        };
        Self::new(kind, error)
    }
}
