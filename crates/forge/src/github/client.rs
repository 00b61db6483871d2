//! The client for one repository on GitHub. The files beside this one implement its traits.

use crate::api::Api;

/// The query parameter for the largest page that GitHub gives.
pub(super) const FULL_PAGES: (&str, &str) = ("per_page", "100");

pub(super) struct GitHub {
    pub(super) api: Api,
}
