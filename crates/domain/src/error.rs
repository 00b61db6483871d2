//! The one error type of the engine, the automation and the gateway.

use std::fmt;
use std::ops::RangeInclusive;

use crate::problem::{Problem, Stage};
use crate::repo::InvalidRepo;

/// Why a request, or one step of it, has failed.
///
/// Each face of the gateway maps the [`ErrorKind`] to its own codes in one place. Inside a review, an error does not end
/// the request: it becomes one of the review's [`Problem`]s.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    /// The stage that failed, if the error arose in one.
    pub stage: Option<Stage>,
    /// What failed and what to do next, for a person to read.
    pub message: String,
}

/// The kinds of failure that callers treat differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The request is malformed, or past a limit of size.
    InvalidInput,
    NotFound,
    /// The request cannot succeed until someone changes a setting, a permission or the state of something.
    FailedPrecondition,
    /// The caller has no valid token.
    Unauthenticated,
    /// The caller's token does not cover the repository.
    PermissionDenied,
    /// A limit on rate or on concurrent work has been reached.
    Overloaded,
    /// Time ran out, or the gateway is shutting down.
    DeadlineExceeded,
    /// A model answered, but unusably. Asking again may help.
    BadAnswer,
    /// Something that the work depends on could not be reached.
    Unavailable,
    /// Something that the work depends on answered with an error.
    DependencyFailed,
    /// The work needs a newer version of Precedent.
    Unimplemented,
    /// Precedent has a bug.
    Internal,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, stage: None, message: message.to_string() }
    }

    /// Makes an error that arose in `stage`.
    pub fn at(stage: Stage, kind: ErrorKind, message: impl ToString) -> Self {
        Self { stage: Some(stage), ..Self::new(kind, message) }
    }

    pub fn invalid_input(message: impl ToString) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    /// Whether trying again cannot help.
    pub fn is_permanent(&self) -> bool {
        matches!(self.kind, ErrorKind::InvalidInput | ErrorKind::NotFound | ErrorKind::FailedPrecondition)
    }

    /// Returns the error as a review reports it.
    pub fn to_problem(&self) -> Problem {
        Problem::new(self.stage.unwrap_or(Stage::Gateway), self.message.clone())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.stage {
            Some(stage) => write!(formatter, "{}: {}", stage.name(), self.message),
            None => formatter.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<InvalidRepo> for Error {
    fn from(error: InvalidRepo) -> Self {
        Self::invalid_input(error)
    }
}

/// Refuses a request whose `field` has a count or a size outside `allowed`.
///
/// A field that is described as "the size of …" is measured in bytes.
pub fn check_range(field: &str, value: usize, allowed: RangeInclusive<usize>) -> Result<(), Error> {
    if allowed.contains(&value) {
        return Ok(());
    }
    let (least, most) = allowed.into_inner();
    let unit = if field.starts_with("the size") { " bytes" } else { "" };
    Err(Error::invalid_input(format!("{field} must be from {least} to {most}{unit}, but is {value}")))
}
