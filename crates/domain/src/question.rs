//! The answer to a person's question about a change, or to their reply to a finding.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Citation, StageUsage};

/// The size of the longest question.
pub const MAX_QUESTION_BYTES: usize = 16 << 10;

/// What the model has answered.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Answer {
    /// The answer, which may have several paragraphs and code blocks. A model wrote it, so a report must escape it.
    #[serde(rename = "answer")]
    pub text: String,
    /// The lines that the answer rests on. Each has been looked up in the repository.
    pub evidence: Vec<Citation>,
    #[serde(skip)]
    pub stance: Stance,
    /// Whether the model now holds that the finding under discussion is wrong.
    #[serde(skip)]
    pub concedes: bool,
    /// Remarks for whoever runs Precedent, such as that the model could not call tools.
    pub notes: Vec<String>,
    pub usage: BTreeMap<String, StageUsage>,
}

/// What a person's reply makes of a finding.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Stance {
    /// The reply only asks, or is not about a finding.
    #[default]
    Neutral,
    /// The reply holds that the finding is wrong, or not worth acting on.
    Objects,
    /// The reply agrees with the finding, and says what should be done.
    Supports,
}
