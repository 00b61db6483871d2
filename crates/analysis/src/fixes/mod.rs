//! What a repository's commits say about its bugs: which commits are fixes, whom they blame, and what undoes them.

mod edits;
mod message;
mod undone;

pub use edits::{CodeLine, Edit, edits};
pub use message::{
    Attribution, declares_revert, is_bug_fix, is_no_bug_fix, landed_pull_request, named_commits, named_culprits,
};
pub use undone::{PastFix, find_undone_fixes, may_hold_fix};
