//! What the models were shown for a hunk, and what became of each thing that they said.
//!
//! The API's `review.proto` documents each field.

use serde::Serialize;

use crate::{Review, Severity, Snippet, Suggestion};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Explanation {
    pub path: String,
    pub line: u32,
    pub end_line: u32,
    pub passes: Vec<PassReport>,
    pub candidates: Vec<Verdict>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct PassReport {
    pub name: String,
    pub cached: bool,
    pub context: Vec<Snippet>,
    pub prompt: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Verdict {
    pub pass: String,
    pub line: u32,
    pub category: String,
    /// None if it is off the diff.
    pub severity: Option<Severity>,
    pub message: String,
    pub fate: String,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<Suggestion>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    Context,
    Plain,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Kept,
    Unchanged,
    Duplicate,
    BelowSeverity,
    OffDiff,
    HeldBack,
    OverHunkCap,
    OverReviewCap,
}

impl Pass {
    pub fn name(self) -> &'static str {
        match self {
            Self::Context => "context",
            Self::Plain => "plain",
        }
    }
}

impl Fate {
    pub const ALL: [Self; 8] = [
        Self::Kept,
        Self::Unchanged,
        Self::Duplicate,
        Self::BelowSeverity,
        Self::OffDiff,
        Self::HeldBack,
        Self::OverHunkCap,
        Self::OverReviewCap,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Kept => "kept",
            Self::Unchanged => "unchanged",
            Self::Duplicate => "duplicate",
            Self::BelowSeverity => "below_severity",
            Self::OffDiff => "off_diff",
            Self::HeldBack => "held_back",
            Self::OverHunkCap => "over_hunk_cap",
            Self::OverReviewCap => "over_review_cap",
        }
    }
}

impl Verdict {
    /// For an issue on a line that the excerpt does not change.
    pub fn off_diff(pass: Pass, line: u32, message: String) -> Self {
        Self { pass: pass.name().to_owned(), line, message, fate: Fate::OffDiff.name().to_owned(), ..Self::default() }
    }

    pub fn has_fate(&self, fate: Fate) -> bool {
        self.fate == fate.name()
    }
}

impl Review {
    pub fn verdicts(&self) -> impl Iterator<Item = &Verdict> {
        self.explanation.iter().flat_map(|hunk| &hunk.candidates)
    }
}
