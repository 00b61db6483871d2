//! How a command ends.

use std::fmt::Display;

/// The exit status. Programs depend on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Complete = 0,
    /// A finding at or above `--fail-on`, or no patch where one was asked for.
    Negative = 1,
    Usage = 2,
    /// Partial or failed.
    Incomplete = 3,
    Interrupted = 130,
    Terminated = 143,
}

/// An end without a result.
#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) exit: Exit,
    pub(crate) message: String,
}

impl Failure {
    /// The flags, the settings or the input are at fault.
    pub(crate) fn usage(message: impl Display) -> Self {
        Self { exit: Exit::Usage, message: message.to_string() }
    }

    /// The request was sound, and the work could not be done.
    pub(crate) fn failed(message: impl Display) -> Self {
        Self { exit: Exit::Incomplete, message: message.to_string() }
    }
}
