//! What a token may do with its repositories.

use serde::Deserialize;

/// An entry of a token's `allow`. The names are part of the file's format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Permission {
    /// Review, refine and fix, and fetch a stored review.
    Review,
    /// Have a review posted on its pull request.
    Post,
    Feedback,
    /// Search, count and export past comments.
    ReadHistory,
    /// Import, sync and reindex past comments.
    WriteHistory,
    /// Erase a history, or an author's part of it.
    Forget,
    /// List jobs, and retry one.
    Jobs,
    /// Use the embedding model on any text, as evaluations do.
    Evaluate,
    /// Ask questions, whose answers can show any file of the repository.
    Ask,
    /// Read the report, which counts and quotes everyone's reviews.
    Report,
}

impl Permission {
    /// The permissions of a token without `allow`. Add no new one here, or such tokens would gain reach by an upgrade.
    pub(super) const DEFAULT: [Self; 8] = [
        Self::Review,
        Self::Post,
        Self::Feedback,
        Self::ReadHistory,
        Self::WriteHistory,
        Self::Forget,
        Self::Jobs,
        Self::Evaluate,
    ];

    /// Whether this permission is enough for work that needs `needed`.
    pub(super) fn grants(self, needed: Self) -> bool {
        self == needed || matches!((self, needed), (Self::Post, Self::Review) | (Self::WriteHistory, Self::ReadHistory))
    }
}
