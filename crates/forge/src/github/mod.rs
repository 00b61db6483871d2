//! GitHub, and GitHub Enterprise Server.

mod app;
mod changes;
mod client;
mod comments;
mod history;
mod jwt;
mod payloads;
mod resolvers;
#[cfg(test)]
mod tests;
mod webhook;

use crate::forge::ForgeSpec;
use crate::github_like;

pub(crate) const SPEC: ForgeSpec = ForgeSpec {
    settings: |settings| &settings.github.forge,
    load_app: Some(app::load),
    public_url: Some("https://github.com"),
    public_api_url: Some("https://api.github.com"),
    api_prefix: &["api", "v3"],
    has_subgroups: false,
    repo_segments: github_like::repo_segments,
    pull_request_path: "pull",
    file_path: "blob",
    line_range_separator: "-L",
    client: |api| Box::new(client::GitHub { api }),
    webhook: webhook::SPEC,
};
