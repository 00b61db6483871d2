//! Asks GitHub for its version, and for what a token or an app may do.

use async_trait::async_trait;
use precedent_settings::{HttpUrl, Settings};
use reqwest::Method;

use super::client::{FULL_PAGES, GitHub};
use super::payloads::{AppInfo, Meta};
use crate::api::Credential;
use crate::error::Error;
use crate::github_like::requests;
use crate::setup::{Needs, Setup};

/// The events without which an app misses pushes, commands or replies.
const NEEDED_EVENTS: [&str; 3] = ["pull_request", "issue_comment", "pull_request_review_comment"];

/// Returns `github.api_url`, or else the API's own host for github.com and for GitHub's cloud with data residency.
pub(super) fn api_url(settings: &Settings, url: &HttpUrl) -> Option<HttpUrl> {
    let host = url.join([]).host_str()?.trim_start_matches("www.").to_owned();
    let has_api_host = host == "github.com" || host.ends_with(".ghe.com");
    let usual = has_api_host.then(|| format!("https://api.{host}").parse().ok()).flatten();
    settings.github.api_url.clone().or(usual)
}

/// Returns a phrase for each permission and event that an app lacks.
pub(super) fn missing_from_app(app: &AppInfo, needs: Needs) -> Vec<String> {
    // Each row has the API's name, the name on the app's page, and the level that is needed.
    let mut needed = vec![
        ("pull_requests", "Pull requests", "write"),
        // GitHub lets only those resolve a thread who may push.
        ("contents", "Contents", if needs.resolving { "write" } else { "read" }),
        ("issues", "Issues", "read"),
    ];
    needed.extend(needs.commit_status.then_some(("statuses", "Commit statuses", "write")));

    let mut missing = Vec::new();
    if let Some(permissions) = &app.permissions {
        needed.retain(|&(key, _, level)| permissions.get(key).is_none_or(|held| held == "read" && level == "write"));
        missing.extend(needed.into_iter().map(|(_, name, level)| format!("the permission \"{name}: {level}\"")));
    }
    if let Some(events) = app.events.as_ref().filter(|_| needs.webhooks) {
        let unheard = NEEDED_EVENTS.into_iter().filter(|needed| events.iter().all(|event| event != needed));
        missing.extend(unheard.map(|event| format!("the event `{event}`")));
    }
    missing
}

#[async_trait]
impl Setup for GitHub {
    /// Only Enterprise Server has a version. An app cannot ask for it, because it has no token outside a repository.
    async fn version(&self) -> Result<Option<String>, Error> {
        if matches!(self.api.credential, Credential::App(_)) {
            return Ok(None);
        }
        let meta: Option<Meta> = self.api.root().get_if_allowed(&["meta"], &[]).await?;
        Ok(meta.and_then(|meta| meta.installed_version))
    }

    /// GitHub tells an app's permissions and a classic token's scopes, but nothing of a fine-grained token.
    async fn missing_permissions(&self, needs: Needs) -> Result<Vec<String>, Error> {
        if let Credential::App(app) = &self.api.credential {
            return app.missing_permissions(&self.api, needs).await;
        }
        let response = match self.api.root().send(Method::GET, &["user"], None).await {
            Err(Error::Refused(..)) => return Ok(Vec::new()),
            response => response?,
        };
        let has_repo = |scopes: &str| scopes.split(',').any(|scope| ["repo", "public_repo"].contains(&scope.trim()));
        let lacks_repo = response.header("x-oauth-scopes").is_some_and(|scopes| !has_repo(scopes));
        Ok(Vec::from_iter(lacks_repo.then(|| "the scope `repo`".to_owned())))
    }

    /// GitHub tells who may write only to an account that may push. Without that, no command or reply is heeded.
    async fn repos_with_low_role(&self, needs: Needs) -> Result<Vec<String>, Error> {
        if matches!(self.api.credential, Credential::App(_)) || !(needs.webhooks || needs.commit_status) {
            return Ok(Vec::new());
        }
        requests::read_only_repos(&self.api, &[FULL_PAGES]).await
    }
}
