//! The ids of the built-in checks that are written in code, and not as patterns.

use precedent_domain::UndoneFix;

pub(crate) const COMMIT_UNFINISHED: &str = "commit-unfinished";
pub(crate) const COMMIT_FORMAT: &str = "commit-format";
pub(crate) const COMMIT_SUBJECT_LENGTH: &str = "commit-subject-length";
pub(crate) const COMMIT_UNSIGNED: &str = "commit-unsigned";
pub(crate) const INVALID_SETTINGS: &str = "invalid-settings";

pub(super) const ALL: [&str; 6] =
    [COMMIT_UNFINISHED, COMMIT_FORMAT, COMMIT_SUBJECT_LENGTH, COMMIT_UNSIGNED, INVALID_SETTINGS, UndoneFix::RULE_ID];
