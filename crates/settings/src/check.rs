//! The outcome of trying out something that the settings name, as `precedent doctor` reports it.

use std::error::Error;
use std::fmt::Display;
use std::time::Duration;

use serde::Serialize;

/// How long one check waits for an answer.
///
/// A caller that runs checks through a service must wait longer than this, or it will not learn which check hung.
pub const CHECK_TIMEOUT: Duration = Duration::from_secs(15);

/// One line of `precedent doctor`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Check {
    /// The thing that was checked, such as `store` or `generation model`.
    pub subject: String,
    pub status: CheckStatus,
    /// What the check found and, unless it passed, how to mend that.
    pub message: String,
}

/// The verdict of a [`Check`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Passed,
    /// The subject works, but the operator should look at it.
    Warning,
    Failed,
}

impl Check {
    pub fn passed(subject: &str, message: impl Display) -> Self {
        Self::new(subject, CheckStatus::Passed, message)
    }

    pub fn warning(subject: &str, message: impl Display) -> Self {
        Self::new(subject, CheckStatus::Warning, message)
    }

    pub fn failed(subject: &str, message: impl Display) -> Self {
        Self::new(subject, CheckStatus::Failed, message)
    }

    /// Returns a check that has passed with the result's value as its message, or has failed with its error.
    pub fn from_result(subject: &str, result: Result<impl Display, impl Display>) -> Self {
        match result {
            Ok(found) => Self::passed(subject, found),
            Err(error) => Self::failed(subject, error),
        }
    }

    /// Puts a role's name before the subject, so that `model` becomes `generation model`.
    pub fn in_role(self, role: &str) -> Self {
        Self { subject: format!("{role} {}", self.subject), ..self }
    }

    fn new(subject: &str, status: CheckStatus, message: impl Display) -> Self {
        Self { subject: subject.to_owned(), status, message: message.to_string() }
    }
}

/// Returns the message of an error's innermost cause. The outer errors tend to say only which library noticed.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let mut cause = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

#[cfg(feature = "proto")]
mod proto {
    use precedent_proto::v1;

    use super::{Check, CheckStatus};

    impl From<Check> for v1::Check {
        fn from(Check { subject, status, message }: Check) -> Self {
            let status = match status {
                CheckStatus::Passed => v1::CheckStatus::Passed,
                CheckStatus::Warning => v1::CheckStatus::Warning,
                CheckStatus::Failed => v1::CheckStatus::Failed,
            };
            Self { subject, status: status.into(), message }
        }
    }

    impl From<v1::Check> for Check {
        fn from(check: v1::Check) -> Self {
            let status = match check.status() {
                v1::CheckStatus::Passed => CheckStatus::Passed,
                v1::CheckStatus::Warning => CheckStatus::Warning,
                v1::CheckStatus::Failed | v1::CheckStatus::Unspecified => CheckStatus::Failed,
            };
            Self { subject: check.subject, status, message: check.message }
        }
    }
}
