//! The [`Setup`] trait, which asks whether a server and a credential are fit for Precedent's work.

use async_trait::async_trait;
use precedent_settings::{CommitStatus, Settings};

use crate::error::Error;

/// What the settings have Precedent do on a forge, besides reading and commenting.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Needs {
    pub(crate) webhooks: bool,
    pub(crate) commit_status: bool,
    pub(crate) resolving: bool,
}

impl Needs {
    pub(crate) fn new(settings: &Settings, webhooks: bool) -> Self {
        Self {
            webhooks,
            commit_status: settings.pull_requests.commit_status != CommitStatus::Off,
            resolving: settings.pull_requests.resolve_mended,
        }
    }
}

#[async_trait]
pub(crate) trait Setup {
    /// Returns the server's version, unless it has none or does not say.
    async fn version(&self) -> Result<Option<String>, Error>;

    /// Returns a phrase for each permission that the credential lacks everywhere, as far as the forge tells.
    async fn missing_permissions(&self, needs: Needs) -> Result<Vec<String>, Error>;

    /// Names some repositories in which the account's role is too low for what it `needs`.
    async fn repos_with_low_role(&self, needs: Needs) -> Result<Vec<String>, Error>;
}

/// The oldest version of a server that has every route which a review uses.
pub(crate) struct LeastVersion {
    pub(crate) product: &'static str,
    pub(crate) number: (u32, u32),
}

impl LeastVersion {
    /// Returns what to tell the operator if the server's `version` is older.
    pub(crate) fn complaint(&self, version: &str) -> Option<String> {
        let mut parts = version.trim_start_matches('v').split(['.', '-', '+']).map(str::parse::<u32>);
        let number = (parts.next()?.ok()?, parts.next()?.ok()?);
        (number < self.number).then(|| format!("it is version {}.{}, and {self}", number.0, number.1))
    }
}

impl std::fmt::Display for LeastVersion {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { product, number: (major, minor) } = self;
        write!(formatter, "Precedent needs {product} {major}.{minor} or later")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        let least = LeastVersion { product: "GitLab", number: (15, 7) };
        let expected = "it is version 15.4, and Precedent needs GitLab 15.7 or later";
        assert_eq!(least.complaint("15.4.6-ee").as_deref(), Some(expected));
        for version in ["15.7.0", "15.10.1", "19.0-pre", "development", ""] {
            assert_eq!(least.complaint(version), None, "{version}");
        }
    }
}
