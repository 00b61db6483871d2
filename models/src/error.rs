//! This crate's errors, and the gRPC code of each.

use std::fmt::Display;
use std::path::Path;

use precedent_text::first_line;
use tonic::{Code, Status};

use crate::backend::PAGE_TOKENS;

/// The reason why a model gave no result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The settings name no usable model, profile or device.
    #[error("{0}")]
    Settings(String),
    /// The model's files could not be fetched from the hub.
    #[error(
        "cannot download {model}: {cause}. Set `models.hub_url` to a mirror or `models.hub_token` for a gated model, \
         give the role a local folder or an OpenAI-compatible `url`, or choose another `--profile`"
    )]
    Download { model: String, cause: String },
    /// The model's files are broken, or describe a model that cannot be run here.
    #[error("cannot load {model}: {cause}")]
    Load { model: String, cause: String },
    /// The server is unreachable, failing or wrongly configured. `what` says what it did, starting with a verb.
    #[error("the model server at {url} {what}")]
    Server { url: String, what: String },
    /// The server is up, and refused this one request.
    #[error("the model server at {url} refused the request: {cause}")]
    Refused { url: String, cause: String },
    /// The request cannot be served as it is, for example because its prompt is too long.
    #[error("{0}")]
    Invalid(String),
    /// The model's queue is full, with this many requests.
    #[error("the model has {0} calls waiting; add replicas, or lower `review.concurrency`")]
    Busy(usize),
    /// The answer reached this limit of tokens before it ended.
    #[error("the model's answer was cut off at {0} tokens")]
    CutOff(u32),
    /// The model's reasoning and answer reached this limit of tokens. `role` names its section of the settings.
    #[error(
        "the model's reasoning used up its {tokens} tokens; raise `{role}.reasoning_tokens`, or the model's window"
    )]
    ReasonedTooLong { tokens: u32, role: &'static str },
    #[error("the model server's content filter withheld the answer")]
    Filtered,
    /// The answer has nothing but reasoning and white space.
    #[error("the model's answer was empty")]
    Empty,
    /// A refiner's answer has no code block, or leaves one open.
    #[error("the model's answer holds no whole code block")]
    NoCode,
    /// BERTScore was asked of a remote embedder.
    #[error("a model server gives no vector for each token; unset `embedding.url` to use a built-in model")]
    NoTokenVectors,
    /// The caller stopped waiting.
    #[error("the call was cancelled")]
    Cancelled,
    /// Tokenising or a forward pass failed.
    #[error("inference failed: {0}")]
    Compute(String),
}

impl Error {
    /// Returns whether the model itself is unavailable, so that any other request would fail too.
    pub fn is_outage(&self) -> bool {
        self.code() == Code::Unavailable
    }

    /// Returns whether the model works, and only this one prompt or its answer is of no use.
    pub fn concerns_one_answer(&self) -> bool {
        matches!(self, Self::Invalid(_)) || self.code() == Code::Aborted
    }

    fn code(&self) -> Code {
        match self {
            Self::Download { .. } | Self::Load { .. } | Self::Server { .. } => Code::Unavailable,
            Self::Invalid(_) | Self::Refused { .. } => Code::InvalidArgument,
            Self::Busy(_) => Code::ResourceExhausted,
            Self::CutOff(_) | Self::ReasonedTooLong { .. } | Self::Filtered | Self::Empty | Self::NoCode => {
                Code::Aborted
            }
            Self::NoTokenVectors => Code::FailedPrecondition,
            Self::Cancelled => Code::Cancelled,
            Self::Settings(_) | Self::Compute(_) => Code::Internal,
        }
    }

    pub(crate) fn out_of_pages() -> Self {
        Self::compute("a page that was promised is not there")
    }

    pub(crate) fn non_finite_output() -> Self {
        Self::compute("the model's outputs are not numbers")
    }

    pub(crate) fn panicked() -> Self {
        Self::compute("the model panicked")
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

/// Refuses a prompt that leaves no room for its answer. Some servers would truncate it silently.
pub(crate) fn ensure_fits_window(input_tokens: usize, max_tokens: u32, window: u32) -> Result<(), Error> {
    if input_tokens + max_tokens as usize > window as usize {
        return Err(Error::Invalid(format!(
            "a prompt of {input_tokens} tokens and an answer of up to {max_tokens} exceed the model's window of \
             {window}; see `context_tokens` and `kv_cache`"
        )));
    }
    Ok(())
}

/// Refuses a request that would not fit in the KV cache even if it were alone there.
pub(crate) fn ensure_fits_kv_cache(needed_pages: usize, total_pages: usize) -> Result<(), Error> {
    if needed_pages > total_pages {
        let needed = needed_pages * PAGE_TOKENS;
        let total = total_pages * PAGE_TOKENS;
        let message = format!("the call needs keys and values for {needed} tokens, and `kv_cache` holds {total}");
        return Err(Error::Invalid(message));
    }
    Ok(())
}

/// The reason why a model's files could not be fetched or loaded. The caller that knows the model's name turns it
/// into an [`Error::Download`] or an [`Error::Load`].
#[derive(Debug)]
pub(crate) struct LoadError(pub(crate) String);

impl LoadError {
    /// Returns a function for `map_err` that puts the path of the file before an error's message.
    pub(crate) fn in_file<E: Display>(path: &Path) -> impl Fn(E) -> Self {
        move |error| Self(format!("{}: {}", path.display(), first_line(error)))
    }

    pub(crate) fn for_model(self, model: &str) -> Error {
        Error::Load { model: model.to_owned(), cause: self.0 }
    }
}

impl<E: Display> From<E> for LoadError {
    fn from(error: E) -> Self {
        Self(first_line(error))
    }
}
