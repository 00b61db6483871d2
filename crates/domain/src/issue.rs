//! The issues that a change's description links, and what the change leaves undone of them.

use serde::Serialize;

/// An issue of the change's own repository, which everyone who can read the change can read too.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LinkedIssue {
    pub number: u32,
    pub url: String,
    pub title: String,
    pub body: String,
}

/// How a change compares with one issue.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct IssueReport {
    pub number: u32,
    pub url: String,
    pub title: String,
    /// Whether a model has compared the whole change with the issue. Otherwise `missing` says nothing.
    pub compared: bool,
    /// What the issue asks for, and the change does not do. A model wrote this, so a report must escape it.
    pub missing: Vec<String>,
}

impl LinkedIssue {
    /// The most issues that are read for one change.
    pub const MAX_PER_CHANGE: usize = 3;
}
