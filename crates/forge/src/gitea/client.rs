//! The client for one repository on Gitea. The files beside this one implement its traits.

use crate::api::Api;

/// The query parameter for the largest page that Gitea gives by default.
pub(super) const FULL_PAGES: (&str, &str) = ("limit", "50");

pub(super) struct Gitea {
    pub(super) api: Api,
}
