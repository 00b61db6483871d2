//! GitHub, and GitHub Enterprise Server.

mod app;
mod changes;
mod client;
mod comments;
mod history;
mod jwt;
mod listings;
mod payloads;
mod setup;
mod statuses;
#[cfg(test)]
mod tests;
mod threads;
mod webhook;

use crate::forge::ForgeSpec;
use crate::github_like;
use crate::owners::OwnerRoutes;
use crate::setup::LeastVersion;

pub(crate) const SPEC: ForgeSpec = ForgeSpec {
    settings: |settings| &settings.github.forge,
    load_app: Some(app::load),
    public_url: Some("https://github.com"),
    api_url: setup::api_url,
    least_version: LeastVersion { product: "GitHub Enterprise Server", number: (3, 0) },
    api_prefix: &["api", "v3"],
    has_subgroups: false,
    repo_segments: github_like::repo_segments,
    owners: OwnerRoutes { collections: ["orgs", "users"], list: "repos", query: &[client::FULL_PAGES] },
    pull_request_path: "pull",
    issue_path: "issues",
    commit_path: "commit",
    file_path: "blob",
    line_range_separator: "-L",
    client: |api| Box::new(client::GitHub { api }),
    webhook: webhook::SPEC,
};
