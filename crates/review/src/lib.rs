//! The judgements that go into a review, and the formats in which it is reported.
//!
//! - [`Pruner`] keeps the candidates that lead to an edit, and make a point of their own.
//! - [`split_reviewed`] finds the hunks of a pull request that an earlier review has read.
//! - [`not_yet_posted`] finds the findings that would not repeat a comment on the pull request.
//! - [`parse_lint_results`] reads what linters have found.
//! - [`report`] writes a review for people, programs and forges.
//!
//! This crate does no I/O, and knows nothing of gRPC, candle or a forge's API.

mod causes;
mod compat;
#[cfg(test)]
mod fixtures;
mod groups;
mod incremental;
mod lint;
mod marker;
mod prune;
mod quotes;
pub mod report;
mod wording;

pub use causes::group_by_cause;
pub use compat::*;
pub use groups::group_excerpts;
pub use incremental::{HunkSplit, ReviewedHunk, split_reviewed};
pub use lint::{LintError, MAX_LINT_BYTES, parse_lint_results, repeats_lint_result};
pub use marker::{CommentMarker, PostedFinding, PostedReply, ReplyKind, find_again, not_yet_posted};
pub use prune::Pruner;
pub use quotes::{lines_to_search, locate_quote};
