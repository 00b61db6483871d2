//! Asks GitLab for its version, and for what a token may do.

use async_trait::async_trait;

use super::client::{DEVELOPER_ACCESS_LEVEL, FULL_PAGES, GitLab};
use super::payloads::{OwnProject, ServerVersion, TokenDetails};
use crate::error::Error;
use crate::setup::{Needs, Setup};

/// The lowest role of a member.
const GUEST_ACCESS_LEVEL: u32 = 10;

impl GitLab {
    /// Names the first projects in which the account has at least this role.
    async fn projects_from(&self, access_level: u32) -> Result<Vec<String>, Error> {
        let level = access_level.to_string();
        let query = [FULL_PAGES, ("simple", "true"), ("min_access_level", &level)];
        let projects: Option<Vec<OwnProject>> = self.api.root().get_if_allowed(&["projects"], &query).await?;
        Ok(projects.into_iter().flatten().map(|project| project.path_with_namespace).collect())
    }
}

#[async_trait]
impl Setup for GitLab {
    async fn version(&self) -> Result<Option<String>, Error> {
        let answer: Option<ServerVersion> = self.api.root().get_if_allowed(&["version"], &[]).await?;
        Ok(answer.map(|answer| answer.version))
    }

    async fn missing_permissions(&self, _needs: Needs) -> Result<Vec<String>, Error> {
        let token: Option<TokenDetails> =
            self.api.root().get_if_allowed(&["personal_access_tokens", "self"], &[]).await?;
        let lacks_api = token.is_some_and(|token| token.scopes.iter().all(|scope| scope != "api"));
        Ok(Vec::from_iter(lacks_api.then(|| "the scope `api`".to_owned())))
    }

    async fn repos_with_low_role(&self, needs: Needs) -> Result<Vec<String>, Error> {
        if !needs.commit_status && !needs.resolving {
            return Ok(Vec::new());
        }
        let (mut all, writable) =
            tokio::try_join!(self.projects_from(GUEST_ACCESS_LEVEL), self.projects_from(DEVELOPER_ACCESS_LEVEL))?;
        all.retain(|project| !writable.contains(project));
        Ok(all)
    }
}
