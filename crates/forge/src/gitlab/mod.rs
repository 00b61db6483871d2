//! GitLab, where a repository is a *project*, a pull request a *merge request*, and a comment a *note*.

mod changes;
mod client;
mod comments;
mod history;
mod listings;
mod payloads;
mod positions;
mod setup;
mod statuses;
#[cfg(test)]
mod tests;
mod webhook;

use crate::forge::ForgeSpec;
use crate::owners::OwnerRoutes;
use crate::setup::LeastVersion;

pub(crate) const SPEC: ForgeSpec = ForgeSpec {
    settings: |settings| &settings.gitlab,
    load_app: None,
    public_url: Some("https://gitlab.com"),
    api_url: |_, _| None,
    least_version: LeastVersion { product: "GitLab", number: (15, 7) },
    api_prefix: &["api", "v4"],
    has_subgroups: true,
    // The whole path is one segment, whose slashes are escaped.
    repo_segments: |path| vec!["projects".to_owned(), path.to_owned()],
    owners: OwnerRoutes {
        collections: ["groups", "users"],
        list: "projects",
        query: &[client::FULL_PAGES, ("include_subgroups", "true"), ("with_shared", "false")],
    },
    pull_request_path: "-/merge_requests",
    issue_path: "-/issues",
    commit_path: "-/commit",
    file_path: "-/blob",
    line_range_separator: "-",
    client: |api| Box::new(client::GitLab { api }),
    webhook: webhook::SPEC,
};
