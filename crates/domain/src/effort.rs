//! How thoroughly a change is reviewed.

use serde::Serialize;

/// The way in which a review finds problems. A more thorough one compares as greater.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Effort {
    /// The generator reads each hunk alone, and nothing is verified.
    #[default]
    Quick,
    /// A finder follows each group of files into the repository, and a verifier tries to refute each suspicion.
    Standard,
    /// Each group gets several finders, and its hunks are also read alone. All that they raise is verified.
    Deep,
}

impl Effort {
    pub const ALL: [Self; 3] = [Self::Quick, Self::Standard, Self::Deep];

    /// Returns the name that results, settings and metrics use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
