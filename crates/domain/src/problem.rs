//! The stages of a review, and the problems that arise in them.

use serde::Serialize;

/// A failure that kept a review from being complete.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// The name of the [`Stage`] that failed.
    pub stage: String,
    /// A sentence that says what failed, and what to do about it.
    pub message: String,
}

/// A part of the system in which a review spends time and can fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    /// The gateway itself, which answers for the deadline.
    Gateway,
    /// The counting of tokens against the review's budget.
    Budget,
    Forge,
    /// The search for code to show beside a hunk.
    Context,
    /// The SQL database.
    Store,
    Embedding,
    /// The vector index of past comments.
    Search,
    /// The model that lists a hunk's problems.
    Generation,
    /// The model that rewrites code as a comment asks.
    Refinement,
    /// The reading of the change, before any model.
    Analysis,
    /// The reading of the repository for a model.
    Snapshot,
}

impl Problem {
    pub fn new(stage: Stage, message: impl Into<String>) -> Self {
        Self { stage: stage.name().to_owned(), message: message.into() }
    }
}

impl Stage {
    /// Returns the name that results and metrics use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
