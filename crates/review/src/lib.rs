//! The judgements that go into a review, and the formats in which it is reported.
//!
//! - [`Pruner`] keeps the candidates that lead to an edit, and make a point of their own.
//! - [`split_reviewed`] finds the hunks of a pull request that an earlier review has read.
//! - [`not_yet_posted`] finds the findings that would not repeat a comment on the pull request.
//! - [`report`] writes a review for people, programs and forges.
//!
//! This crate does no I/O, and knows nothing of gRPC, candle or a forge's API.

mod causes;
mod compat;
#[cfg(test)]
mod fixtures;
mod groups;
mod incremental;
mod marker;
mod prune;
mod quotes;
pub mod report;
mod wording;

pub use causes::group_by_cause;
pub use compat::*;
pub use groups::group_excerpts;
pub use incremental::{HunkSplit, ReviewedHunk, split_reviewed};
pub use marker::{CommentMarker, PostedFinding, not_yet_posted};
pub use prune::Pruner;
pub use quotes::{lines_to_search, locate_quote};
