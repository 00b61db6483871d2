//! Past review comments, and what they say of a new finding.

mod comment;
mod evidence;
mod outcome;
mod terms;
mod topic;
mod wording;

pub use comment::{Exclusion, MARKER_PREFIX, ReviewComment, Standing, Thread, parse_command};
pub use evidence::Evidence;
pub use outcome::{Fix, Outcome};
pub use terms::Terms;
pub use topic::Topic;
pub use wording::prose;
