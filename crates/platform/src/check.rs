//! One line of `precedent doctor`.

use std::fmt::Display;

use precedent_proto::v1;
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Check {
    pub subject: String,
    pub status: CheckStatus,
    /// What was found and, unless the check passed, how to mend it.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Passed,
    Warning,
    Failed,
}

impl Check {
    pub fn passed(subject: &str, message: impl Display) -> Self {
        Self { subject: subject.to_owned(), status: CheckStatus::Passed, message: message.to_string() }
    }

    pub fn warning(subject: &str, message: impl Display) -> Self {
        Self { status: CheckStatus::Warning, ..Self::passed(subject, message) }
    }

    pub fn failed(subject: &str, message: impl Display) -> Self {
        Self { status: CheckStatus::Failed, ..Self::passed(subject, message) }
    }

    pub fn of(subject: &str, outcome: Result<impl Display, impl Display>) -> Self {
        outcome.map_or_else(|error| Self::failed(subject, error), |found| Self::passed(subject, found))
    }

    /// Puts the role's name before the subject.
    pub fn in_role(self, role: &str) -> Self {
        Self { subject: format!("{role} {}", self.subject), ..self }
    }
}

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
