//! A finished review. The API's `review.proto` documents each field.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Explanation, Finding};

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Review {
    pub id: String,
    pub repo: String,
    pub head: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub pull_request: String,
    pub status: Status,
    pub summary: String,
    pub teaser: String,
    pub digest: String,
    pub files: Vec<FileReport>,
    pub findings: Vec<Finding>,
    pub omitted_findings: u32,
    pub problems: Vec<Problem>,
    pub notes: Vec<String>,
    pub context: Vec<String>,
    pub usage: BTreeMap<String, StageUsage>,
    pub timings: BTreeMap<String, u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub explanation: Vec<Explanation>,
}

/// The default is the safe one: a review has failed until shown otherwise.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Complete,
    Partial,
    #[default]
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct FileReport {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_path: Option<String>,
    pub change: FileChange,
    pub added: u32,
    pub removed: u32,
    pub outcome: FileOutcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileChange {
    Added,
    Deleted,
    Modified,
    Renamed,
    Copied,
    TypeChanged,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileOutcome {
    Reviewed,
    Skipped,
    Failed,
}

/// Something that kept a review from being complete.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub stage: String,
    pub message: String,
}

/// Where time is spent and problems arise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Gateway,
    Budget,
    Forge,
    Context,
    Store,
    Embedding,
    Search,
    Generation,
    Refinement,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct StageUsage {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub model: String,
    pub calls: u32,
    pub cached_calls: u32,
    pub input_tokens: u32,
    pub output_tokens: u32,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Partial => "partial",
            Self::Failed => "failed",
        }
    }
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gateway => "gateway",
            Self::Budget => "budget",
            Self::Forge => "forge",
            Self::Context => "context",
            Self::Store => "store",
            Self::Embedding => "embedding",
            Self::Search => "search",
            Self::Generation => "generation",
            Self::Refinement => "refinement",
        }
    }
}

impl Problem {
    pub fn new(stage: Stage, message: impl Into<String>) -> Self {
        Self { stage: stage.name().to_owned(), message: message.into() }
    }
}

impl Review {
    /// Stands in for a result that never came, with the provisional findings that did.
    pub fn interrupted(problem: Problem, mut findings: Vec<Finding>) -> Self {
        findings.sort_by(Finding::cmp_by_rank);
        let status = if findings.is_empty() { Status::Failed } else { Status::Partial };
        let mut review = Self { status, findings, problems: vec![problem], ..Self::default() };
        review.summarise();
        review
    }

    /// Records what went wrong after the review was finished.
    pub fn add_problem(&mut self, problem: Problem) {
        self.problems.push(problem);
        if self.status == Status::Complete {
            self.status = Status::Partial;
            self.summarise();
        }
    }
}
