//! A repository as the forges list an owner's.

use serde::Deserialize;

/// A row in the list. The aliases are GitLab's names.
#[derive(Deserialize)]
pub(crate) struct ListedRepo {
    #[serde(alias = "path_with_namespace")]
    pub(crate) full_name: String,
    archived: Option<bool>,
    mirror: Option<bool>,
    #[serde(alias = "empty_repo")]
    empty: Option<bool>,
    #[serde(alias = "merge_requests_enabled")]
    has_pull_requests: Option<bool>,
}

impl ListedRepo {
    pub(crate) fn takes_pull_requests(&self) -> bool {
        ![self.archived, self.mirror, self.empty].contains(&Some(true)) && self.has_pull_requests != Some(false)
    }
}
