//! The parts of GitHub's API and webhooks that Gitea copies, so that both folders share them.

pub(crate) mod payloads;
pub(crate) mod requests;
pub(crate) mod webhook;

/// Returns the path in the API of the repository `owner/name`.
pub(crate) fn repo_segments(path: &str) -> Vec<String> {
    ["repos"].into_iter().chain(path.split('/')).map(str::to_owned).collect()
}
