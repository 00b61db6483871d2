//! What became of the code that a past comment was about.

use serde::{Deserialize, Serialize};

/// The fate of the lines that a thread was about. When two accounts differ, the later variant wins.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// Nothing is known, as for an open pull request, a removed line or a renamed file.
    #[default]
    Unknown,
    /// The lines were merged as they were.
    Unchanged,
    /// A reply says that the point was dealt with. The fix may be elsewhere.
    ReportedFixed,
    /// The lines, or lines beside them, were changed before the merge. The comment need not be the cause.
    Changed,
}

/// The change that followed a comment. Each side holds whole lines.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fix {
    /// The lines as they were commented on.
    pub old: String,
    /// The lines as they were merged.
    pub new: String,
}

impl Outcome {
    /// Returns the name that results and the store use.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the outcome that has this [name](Self::name), or [`Self::Unknown`] if none has.
    pub fn from_name(name: &str) -> Self {
        let known = [Self::Unchanged, Self::ReportedFixed, Self::Changed];
        known.into_iter().find(|outcome| outcome.name() == name).unwrap_or_default()
    }

    /// Returns whether the team changed the code, or said that it did.
    pub fn is_acted_on(self) -> bool {
        matches!(self, Self::ReportedFixed | Self::Changed)
    }

    /// Returns a clause that tells a model or a reader the outcome, if it is known.
    pub(crate) fn description(self) -> Option<&'static str> {
        match self {
            Self::Unknown => None,
            Self::Unchanged => Some("the code was merged as it was"),
            Self::ReportedFixed => Some("it was reported fixed"),
            Self::Changed => Some("the code was then changed"),
        }
    }
}
