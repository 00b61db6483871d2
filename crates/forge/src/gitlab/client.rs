//! The client for one project on GitLab. The files beside this one implement its traits.

use crate::api::Api;

/// The query parameter for the largest page that GitLab gives.
pub(super) const FULL_PAGES: (&str, &str) = ("per_page", "100");

/// The lowest role that may push.
pub(super) const DEVELOPER_ACCESS_LEVEL: u32 = 30;

pub(super) struct GitLab {
    pub(super) api: Api,
}
