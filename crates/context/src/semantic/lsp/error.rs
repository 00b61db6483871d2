//! The ways in which a language server fails.

/// A language server's failure. Its message completes a sentence that starts with the server's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LspError {
    #[error("is not installed outside the checkout")]
    NotInstalled,
    #[error("stopped, or does not speak the protocol ({0})")]
    Broken(#[from] std::io::Error),
    /// The server answered one request with an error, and can take the next.
    #[error("answered: {0}")]
    Refused(String),
}
