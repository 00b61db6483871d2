//! The types that every part of Precedent shares. This crate does no I/O.
//!
//! A change is cut into [`Excerpt`]s. A model raises [`Candidate`]s on each, and those that survive pruning become
//! [`Finding`]s, which may carry a [`Suggestion`] and cite [`Precedent`]s from the team's past [`ReviewComment`]s.
//! A [`ReviewBuilder`] collects the outcome of every excerpt into a [`Review`].

mod answer;
mod base_file;
mod builder;
mod candidate;
mod category;
mod compat;
mod excerpt;
mod explanation;
mod finding;
#[cfg(any(test, feature = "fixtures"))]
pub mod fixtures;
mod history;
mod repo;
mod review;
mod snippet;
mod summary;

pub use answer::{UnreadableAnswer, json_objects};
pub use base_file::BaseFile;
pub use builder::{FailureReason, HunkOutcome, ReviewBuilder, SkipReason};
pub use candidate::Candidate;
pub use category::Category;
pub use excerpt::{Anchor, Excerpt, MAX_EXCERPT_LINES, MAX_LINE_CHARS, Window};
pub use explanation::{Explanation, Fate, Pass, PassReport, Verdict};
pub use finding::{Finding, Precedent, Severity, Side, Source, Suggestion, fingerprint};
pub use history::{
    Evidence, Exclusion, Fix, MARKER_PREFIX, Outcome, ReviewComment, Terms, Thread, Topic, parse_command, prose,
};
pub use repo::{InvalidRepo, Repo};
pub use review::{FileChange, FileOutcome, FileReport, Problem, Review, Stage, StageUsage, Status};
pub use snippet::{Snippet, SnippetKind, short_line};
pub use summary::{ChangeSummary, MAX_SUMMARY_CHARS, MAX_TEASER_CHARS};

/// The text that stands in place of a secret after redaction.
pub const REDACTED: &str = "<redacted>";
