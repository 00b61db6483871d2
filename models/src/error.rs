//! Why a model gave no result, and the gRPC code for each cause.

use std::fmt::Display;
use std::path::Path;

use precedent_text::first_line;
use tonic::{Code, Status};

use crate::backend::PAGE;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Settings(String),
    #[error(
        "cannot download {model}: {cause}. Set `models.hub_url` to a mirror or `models.hub_token` for a gated model, \
         give the role a local folder or an OpenAI-compatible `url`, or choose another `--profile`"
    )]
    Download { model: String, cause: String },
    #[error("cannot load {model}: {cause}")]
    Load { model: String, cause: String },
    #[error("the model server at {url} {what}")]
    Server { url: String, what: String },
    /// The server is up, and refused this one request.
    #[error("the model server at {url} refused the request: {cause}")]
    Refused { url: String, cause: String },
    #[error("{0}")]
    Invalid(String),
    #[error("the model has {0} calls waiting; add replicas, or lower `review.concurrency`")]
    Busy(usize),
    #[error("the model's answer was cut off at {0} tokens")]
    CutOff(u32),
    #[error("the model's answer was empty")]
    Empty,
    #[error("the model's answer holds no whole code block")]
    NoCode,
    #[error("a model server gives no vector for each token; unset `embedding.url` to use a built-in model")]
    NoTokenVectors,
    #[error("the call was cancelled")]
    Cancelled,
    #[error("inference failed: {0}")]
    Compute(String),
}

impl Error {
    /// Whether the next call would fare no better, whatever it asked.
    pub fn is_outage(&self) -> bool {
        self.code() == Code::Unavailable
    }

    fn code(&self) -> Code {
        match self {
            Self::Download { .. } | Self::Load { .. } | Self::Server { .. } => Code::Unavailable,
            Self::Invalid(_) | Self::Refused { .. } => Code::InvalidArgument,
            Self::Busy(_) => Code::ResourceExhausted,
            Self::CutOff(_) | Self::Empty | Self::NoCode => Code::Aborted,
            Self::NoTokenVectors => Code::FailedPrecondition,
            Self::Cancelled => Code::Cancelled,
            Self::Settings(_) | Self::Compute(_) => Code::Internal,
        }
    }

    /// Refuses a prompt that leaves no room for its answer. Some servers would cut it without a word.
    pub(crate) fn unless_it_fits(input: usize, output: u32, window: u32) -> Result<(), Self> {
        let message = format!(
            "a prompt of {input} tokens and an answer of up to {output} exceed the model's window of {window}; see `context_tokens` and `kv_cache`"
        );
        (input + output as usize <= window as usize).then_some(()).ok_or(Self::Invalid(message))
    }

    /// Refuses a call that would not fit even if it were alone.
    pub(crate) fn unless_cache_holds(pages: usize, capacity: usize) -> Result<(), Self> {
        let (needed, held) = (pages * PAGE, capacity * PAGE);
        let message = format!("the call needs keys and values for {needed} tokens, and `kv_cache` holds {held}");
        (pages <= capacity).then_some(()).ok_or(Self::Invalid(message))
    }

    pub(crate) fn no_page() -> Self {
        Self::compute("a page that was promised is not there")
    }

    pub(crate) fn not_numbers() -> Self {
        Self::compute("the model's outputs are not numbers")
    }

    pub(crate) fn compute(cause: impl Display) -> Self {
        Self::Compute(first_line(cause))
    }
}

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        Self::compute(error)
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        Status::new(error.code(), error.to_string())
    }
}

/// Why a checkpoint could not be loaded. Whoever knows the model's name makes it an [`Error::Load`].
#[derive(Debug)]
pub(crate) struct Cause(pub(crate) String);

impl Cause {
    /// For `map_err`: names the file that an error is about.
    pub(crate) fn at<E: Display>(path: &Path) -> impl Fn(E) -> Self {
        move |error| Self(format!("{}: {}", path.display(), first_line(error)))
    }

    pub(crate) fn loading(self, model: &str) -> Error {
        Error::Load { model: model.to_owned(), cause: self.0 }
    }
}

impl<E: Display> From<E> for Cause {
    fn from(error: E) -> Self {
        Self(first_line(error))
    }
}
