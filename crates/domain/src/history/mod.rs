//! Past review comments, and what they say of a new finding.

mod addressing;
mod comment;
mod evidence;
mod outcome;
mod terms;
mod topic;
mod wording;

pub use addressing::{mentions, objects, starts_with_mention};
pub use comment::{Exclusion, MARKER_PREFIX, ReviewComment, Standing, Thread, is_bot_login, parse_command};
pub use evidence::Evidence;
pub use outcome::{Fix, Outcome};
pub use terms::Terms;
pub use topic::Topic;
pub use wording::prose;
