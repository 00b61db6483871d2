//! Past review comments, and what they say of a new finding.

mod comment;
mod evidence;
mod topic;
mod wording;

pub use comment::{Exclusion, Fix, MARKER_PREFIX, Outcome, ReviewComment, Thread, parse_command};
pub use evidence::Evidence;
pub use topic::{Terms, Topic};
pub use wording::prose;
