//! The ways in which settings can be wrong.

use std::path::PathBuf;

/// A mistake in the settings. No message repeats a value, because that might be a secret.
///
/// An `origin` is where the value came from: a file's path, an environment variable, or the command line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The settings file cannot be opened, is too large, or is not TOML.
    #[error("cannot read the settings in {path}: {cause}")]
    File { path: PathBuf, cause: String },
    #[error("{origin} sets `{key}`, which is not a setting; the nearest is `{nearest}`")]
    UnknownKey { origin: String, key: String, nearest: String },
    #[error("{origin} gives `{key}` a bad value: {cause}")]
    BadValue { origin: String, key: String, cause: String },
    /// The setting with this key needs the user's home folder, and there is none.
    #[error("this user has no home folder; set `{0}`")]
    NoHome(&'static str),
}

impl Error {
    /// Makes the error for a value that turns out to be bad once it is used, when its origin is no longer known.
    pub fn bad_value(key: &str, cause: impl Into<String>) -> Self {
        Self::BadValue { origin: "the configuration".to_owned(), key: key.to_owned(), cause: cause.into() }
    }
}
