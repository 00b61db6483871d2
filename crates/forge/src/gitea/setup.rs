//! Asks Gitea for its version, and for what a token may do.

use async_trait::async_trait;
use reqwest::Method;
use serde_json::json;

use super::client::{FULL_PAGES, Gitea};
use super::payloads::ServerVersion;
use crate::error::Error;
use crate::github_like::requests;
use crate::setup::{Needs, Setup};

/// Each scope, with a route that needs it. No repository can have the name `-`, so nothing is ever written.
const SCOPE_PROBES: [(&str, &[&str]); 2] = [
    ("write:repository", &["repos", "-", "-", "pulls", "0", "reviews"]),
    ("write:issue", &["repos", "-", "-", "issues", "0", "comments"]),
];

#[async_trait]
impl Setup for Gitea {
    async fn version(&self) -> Result<Option<String>, Error> {
        let answer: Option<ServerVersion> = self.api.root().get_if_allowed(&["version"], &[]).await?;
        Ok(answer.map(|answer| answer.version))
    }

    /// Gitea does not list a token's scopes, but it refuses a missing one before it looks for the repository.
    async fn missing_permissions(&self, _needs: Needs) -> Result<Vec<String>, Error> {
        let mut missing = Vec::new();
        for (scope, path) in SCOPE_PROBES {
            match self.api.root().send(Method::POST, path, Some(json!({}))).await {
                Err(Error::Refused(403, _)) => missing.push(format!("the scope `{scope}`")),
                Err(error @ Error::Failed(_)) => return Err(error),
                _ => {}
            }
        }
        Ok(missing)
    }

    async fn repos_with_low_role(&self, needs: Needs) -> Result<Vec<String>, Error> {
        if !needs.commit_status {
            return Ok(Vec::new());
        }
        requests::read_only_repos(&self.api, &[FULL_PAGES]).await
    }
}
