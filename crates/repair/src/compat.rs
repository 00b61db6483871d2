//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{ElementStrategy, LineStrategy, RepairTask, Selection, SourceFile};

#[deprecated(note = "renamed to `ElementStrategy`")]
pub use crate::ElementStrategy as Elements;

#[deprecated(note = "renamed to `FileStrategy`")]
pub use crate::FileStrategy as Files;

#[deprecated(note = "renamed to `LineStrategy`")]
pub use crate::LineStrategy as Lines;

#[deprecated(note = "renamed to `PatchError`")]
pub use crate::PatchError as Refusal;

#[deprecated(note = "renamed to `RepairTask`")]
pub type Case<'a> = RepairTask<'a>;

#[deprecated(note = "renamed to `EditedFile`")]
pub type Edited = crate::EditedFile;

#[deprecated(note = "renamed to `FailedAttempt`")]
pub type Failure = crate::FailedAttempt;

#[deprecated(note = "renamed to `RankedFile`")]
pub type Located = crate::RankedFile;

#[deprecated(note = "renamed to `BugLocation`")]
pub type Place = crate::BugLocation;

#[deprecated(note = "renamed to `SourceFile`")]
pub type Source = SourceFile;

#[deprecated(note = "renamed to `SHORTLIST_FILES`")]
pub const SHORTLIST: usize = crate::SHORTLIST_FILES;

#[deprecated(note = "renamed to `MAX_SOURCE_FILES`")]
pub const MAX_FILES: usize = crate::MAX_SOURCE_FILES;

#[deprecated(note = "renamed to `MAX_SOURCE_BYTES`")]
pub const MAX_FILE_BYTES: usize = crate::MAX_SOURCE_BYTES;

#[deprecated(note = "renamed to `MAX_TOTAL_SOURCE_BYTES`")]
pub const MAX_TOTAL_BYTES: usize = crate::MAX_TOTAL_SOURCE_BYTES;

#[deprecated(note = "renamed to `fuse_rankings`")]
pub fn fuse(count: usize, orders: &[(f32, Vec<usize>)]) -> Vec<usize> {
    crate::fuse_rankings(count, orders)
}

#[deprecated(note = "renamed to `import_neighbours`")]
pub fn neighbours(sources: &[SourceFile], given: &[usize]) -> BTreeSet<usize> {
    crate::import_neighbours(sources, given)
}

impl RepairTask<'_> {
    #[deprecated(note = "renamed to `file_summaries`")]
    pub fn cards(&self, sources: &[SourceFile]) -> Vec<String> {
        self.file_summaries(sources)
    }
}

impl Selection<'_> {
    #[deprecated(note = "renamed to `empty`")]
    pub fn none() -> Self {
        Self::empty()
    }

    #[deprecated(note = "renamed to `has_non_primary_elements`")]
    pub fn has_other_elements(&self) -> bool {
        self.has_non_primary_elements()
    }

    #[deprecated(note = "renamed to `add_ranked_files`")]
    pub fn add_ranked(&mut self, ranked: &[usize]) {
        self.add_ranked_files(ranked);
    }

    #[deprecated(note = "renamed to `add_import_neighbours`")]
    pub fn add_neighbours(&mut self) {
        self.add_import_neighbours();
    }

    #[deprecated(note = "renamed to `apply_strategies`")]
    pub fn apply(&mut self, elements: ElementStrategy, lines: LineStrategy) {
        self.apply_strategies(elements, lines);
    }

    #[deprecated(note = "renamed to `add_model_choices`")]
    pub fn add_chosen(&mut self, chosen: &[Value]) {
        self.add_model_choices(chosen);
    }
}
