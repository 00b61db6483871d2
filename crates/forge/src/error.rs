//! The ways in which a call to a forge fails.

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
