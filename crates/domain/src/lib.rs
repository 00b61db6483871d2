//! The types that every part of Precedent shares. This crate does no I/O.
//!
//! A change is cut into [`Excerpt`]s. A model raises [`Candidate`]s on each, and those that survive pruning become
//! [`Finding`]s, which may carry a [`Suggestion`] and cite [`Precedent`]s from the team's past [`ReviewComment`]s.
//! A [`ReviewBuilder`] collects the outcome of every excerpt into a [`Review`].

mod answer;
mod base_file;
mod builder;
mod cached_answer;
mod candidate;
mod category;
mod citation;
mod compat;
mod effort;
mod error;
mod excerpt;
mod explanation;
mod file_report;
mod finding;
#[cfg(any(test, feature = "fixtures"))]
pub mod fixtures;
mod history;
mod hunk_outcome;
mod issue;
mod limits;
mod lint_result;
mod precedent;
mod problem;
mod proof;
mod public;
mod question;
mod repo;
mod repo_pattern;
mod review;
mod severity;
mod snapshot;
mod snippet;
mod suggestion;
mod summary;
mod undone_fix;
mod window;

pub use answer::{UnreadableAnswer, json_objects, nested_json_objects};
pub use base_file::BaseFile;
pub use builder::ReviewBuilder;
pub use cached_answer::{AnswerBatch, AnswerUse, CachedAnswer};
pub use candidate::{Candidate, Support};
pub use category::Category;
pub use citation::{Citation, Revision, Verification};
pub use effort::Effort;
pub use error::{Error, ErrorKind, check_range};
pub use excerpt::{Anchor, Excerpt};
pub use explanation::{Explanation, Fate, Pass, PassReport, Verdict};
pub use file_report::{FailureReason, FileChange, FileOutcome, FileReport, SkipReason};
pub use finding::{Finding, Side, Source, fingerprint};
pub use history::{
    Evidence, Exclusion, Fix, MARKER_PREFIX, Outcome, ReviewComment, Standing, Terms, Thread, Topic, is_bot_login,
    mentions, objects, parse_command, prose, starts_with_mention,
};
pub use hunk_outcome::HunkOutcome;
pub use issue::{IssueReport, LinkedIssue};
pub use limits::{MAX_DESCRIPTION_BYTES, MAX_EXCERPT_LINES, MAX_LINE_CHARS, short_code, short_id, short_line};
pub use lint_result::LintResult;
pub use precedent::Precedent;
pub use problem::{Problem, Stage};
pub use proof::Proof;
pub use question::{Answer, MAX_QUESTION_BYTES, Stance};
pub use repo::{InvalidRepo, Repo};
pub use repo_pattern::RepoPattern;
pub use review::{Review, StageUsage, Status};
pub use severity::Severity;
pub use snapshot::{FilePassage, SnapshotAnswer, SnapshotQuery};
pub use snippet::{Snippet, SnippetKind};
pub use suggestion::Suggestion;
pub use summary::{ChangeSummary, MAX_SUMMARY_CHARS, MAX_TEASER_CHARS};
pub use undone_fix::UndoneFix;
pub use window::Window;

/// The text that stands in place of a secret after redaction.
pub const REDACTED: &str = "<redacted>";
