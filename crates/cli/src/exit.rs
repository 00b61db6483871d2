//! The ways in which a command ends: its exit status, and the error that it prints.

use std::fmt::Display;

/// The exit status. Other programs depend on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Complete = 0,
    /// A finding is at or above `--fail-on`, or there is no patch where one was asked for.
    Negative = 1,
    /// The flags, the settings or the input are at fault.
    Usage = 2,
    /// The work is partial, or it failed.
    Incomplete = 3,
    /// The user pressed Ctrl-C.
    Interrupted = 130,
    /// The process received SIGTERM.
    Terminated = 143,
}

/// An error that ends a command, with the exit status that it causes.
#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) exit: Exit,
    pub(crate) message: String,
}

impl Failure {
    /// Creates a failure for which the flags, the settings or the input are at fault.
    pub(crate) fn usage(message: impl Display) -> Self {
        Self { exit: Exit::Usage, message: message.to_string() }
    }

    /// Creates a failure for a valid request whose work could not be done.
    pub(crate) fn failed(message: impl Display) -> Self {
        Self { exit: Exit::Incomplete, message: message.to_string() }
    }
}

// Too much output from git is reported as too large a diff, so the two limits must agree.
const _: () = assert!(precedent_git::MAX_OUTPUT_BYTES == precedent_diff::MAX_BYTES);

/// Adds advice on flags, which the git crate does not know of.
impl From<precedent_git::Error> for Failure {
    fn from(error: precedent_git::Error) -> Self {
        use precedent_git::Error;
        match &error {
            Error::UnbornBranch => Self::usage(format!("{error}; leave out --base")),
            Error::NoDefaultBranch => Self::usage(format!("{error}; name it with --base")),
            Error::UnexpectedRange { base, head } => {
                Self::usage(format!("give a range as two flags: --base {base} --head {head}"))
            }
            Error::OutputTooLarge => Self::usage(precedent_diff::Error::TooLarge),
            _ => Self::usage(error),
        }
    }
}

impl From<precedent_forge::Error> for Failure {
    fn from(error: precedent_forge::Error) -> Self {
        match error {
            precedent_forge::Error::Usage(_) => Self::usage(error),
            _ => Self::failed(error),
        }
    }
}
