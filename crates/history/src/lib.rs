//! Past review comments, and how they are matched with new code.
//!
//! A thread, a finding and a changed line each have a [`Topic`]. Embedded, that is a [`Signature`], and a [`Scale`] says
//! how alike two are. Reviews and the backtest share these, so the backtest measures what a review does. This crate does no I/O.

mod comment;
mod evidence;
mod outcome;
mod signature;
mod topic;
mod wording;

pub use comment::{Exclusion, Fix, OWN_MARK, Outcome, ReviewComment, Thread, command_in};
pub use evidence::Evidence;
pub use outcome::Versions;
pub use signature::{Scale, Signature, cosine};
pub use topic::{Terms, Topic};
pub use wording::prose;

/// The most threads that a model is shown for one hunk, and that one finding cites.
pub const MAX_PRECEDENTS: usize = 3;
