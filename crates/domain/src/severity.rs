//! How much a finding matters.

use serde::{Deserialize, Serialize};

/// The seriousness of a finding. A more serious level compares as greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case", try_from = "String")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    /// The code behaves correctly, but could be better.
    Info,
    /// The code behaves wrongly.
    Warning,
    /// The code can crash, lose data or open a security hole.
    Critical,
}

impl Severity {
    /// Every level, the most serious first.
    pub const ALL: [Self; 3] = [Self::Critical, Self::Warning, Self::Info];

    /// Returns the name that results and settings use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl TryFrom<String> for Severity {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        Self::ALL
            .into_iter()
            .find(|severity| severity.name().eq_ignore_ascii_case(&name))
            .ok_or("a severity is critical, warning or info")
    }
}
