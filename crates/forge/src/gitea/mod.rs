//! Gitea. Much of its API copies GitHub's, and that part is in [`crate::github_like`].

mod changes;
mod client;
mod comments;
mod history;
mod listings;
mod payloads;
mod setup;
mod statuses;
#[cfg(test)]
mod tests;
pub(crate) mod threads;
mod webhook;

use crate::forge::ForgeSpec;
use crate::github_like;
use crate::owners::OwnerRoutes;
use crate::setup::LeastVersion;

pub(crate) const SPEC: ForgeSpec = ForgeSpec {
    settings: |settings| &settings.gitea,
    load_app: None,
    public_url: None,
    api_url: |_, _| None,
    least_version: LeastVersion { product: "Gitea", number: (1, 17) },
    api_prefix: &["api", "v1"],
    has_subgroups: false,
    repo_segments: github_like::repo_segments,
    owners: OwnerRoutes { collections: ["orgs", "users"], list: "repos", query: &[client::FULL_PAGES] },
    pull_request_path: "pulls",
    issue_path: "issues",
    commit_path: "commit",
    file_path: "src/commit",
    line_range_separator: "-L",
    client: |api| Box::new(client::Gitea { api }),
    webhook: webhook::SPEC,
};
