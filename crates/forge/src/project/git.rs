//! A repository's addresses outside the API: for git, and for a person who wants to see some lines.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use precedent_domain::Citation;
use url::Url;

use super::Project;
use crate::error::Error;
use crate::registry;

/// GitHub wants this name with an App's token. Otherwise every forge takes any name, with the token as the password.
const GIT_USER: &str = "x-access-token";

impl Project {
    /// Returns the address from which git fetches. It also has the commits of pull requests that come from forks.
    pub fn clone_url(&self) -> String {
        format!("{}.git", self.url)
    }

    /// Returns the value of the `Authorization` header for git, unless the forge is used without a credential.
    pub async fn git_authorization(&self) -> Result<Option<String>, Error> {
        let token = self.api.bearer_token().await?;
        Ok(token.map(|token| format!("Basic {}", BASE64_STANDARD.encode(format!("{GIT_USER}:{token}")))))
    }

    /// Returns the address of a commit's page.
    pub fn commit_url(&self, commit: &str) -> String {
        format!("{}/{}/{commit}", self.url, registry::spec(self.kind).commit_path)
    }

    /// Returns the address of the page that shows the cited lines as `commit` has them.
    pub fn lines_url(&self, commit: &str, Citation { path, line, end_line, .. }: &Citation) -> Option<String> {
        let spec = registry::spec(self.kind);
        let mut url = Url::parse(&format!("{}/{}/{commit}", self.url, spec.file_path)).ok()?;
        url.path_segments_mut().ok()?.extend(path.split('/'));
        let end = if end_line > line { format!("{}{end_line}", spec.line_range_separator) } else { String::new() };
        url.set_fragment(Some(&format!("L{line}{end}")));
        Some(url.into())
    }
}
