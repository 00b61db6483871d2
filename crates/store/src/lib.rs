//! The SQL store, on SQLite or PostgreSQL. It holds the truth: the search index can be rebuilt from it.
//!
//! [`Store`] is the only entry point. Each module adds the queries of one table, and both databases share every query.
//! A change to a table needs a new migration for each database, in `migrations/`. A released one never changes.

mod answers;
mod columns;
mod comments;
mod database;
mod error;
mod findings;
mod forgotten;
mod health;
mod histories;
mod jobs;
mod migrations;
mod outsiders;
mod pull_requests;
mod reviews;
mod store;
#[cfg(test)]
mod testing;
mod token_usage;
mod watched_repos;

pub use columns::storable;
pub use comments::{CommentLink, FixReport, SaveOutcome};
pub use error::StoreError;
pub use findings::{Decision, Feedback, SavedFeedback};
pub use forgotten::{AuthoredComment, ForgottenAuthors};
pub use health::StoreHealth;
pub use histories::{HistoryStats, IndexedHistory, SyncState};
pub use jobs::{AttemptOutcome, Backlog, Claim, Job, JobState, NewJob};
pub use pull_requests::{LatestReview, PostedReview, PullRequestRecord};
pub use reviews::StoredReview;
pub use store::Store;
pub use watched_repos::{SeenPullRequest, SeenPullRequests, WatchedRepo};
