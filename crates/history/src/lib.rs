//! How past review comments are matched with new code.
//!
//! A thread, a finding and a changed line each have a [`Topic`](precedent_domain::Topic). Embedded, that is a
//! [`TopicEmbedding`], and a [`SimilarityScale`] says how alike two are. Reviews and the backtest share these, so the
//! backtest measures what a review does. This crate does no I/O.

mod compat;
mod outcome;
mod similarity;

pub use compat::*;
pub use outcome::FileVersions;
pub use similarity::{SimilarityScale, TopicEmbedding, cosine};

/// The most threads that a model is shown for one hunk, and that one finding cites.
pub const MAX_PRECEDENTS: usize = 3;
