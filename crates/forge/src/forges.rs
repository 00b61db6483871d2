//! The forges that the settings name, and the choice among them by an address.

use std::collections::HashSet;

use precedent_domain::Repo;
use precedent_settings::{Check, HttpUrl, Settings};
use tokio::time::Instant;

use crate::address::PullRequestAddress;
use crate::diagnosis::check_site;
use crate::error::Error;
use crate::kind::ForgeKind;
use crate::owners;
use crate::project::Project;
use crate::site::Site;

/// The forges that the settings name, at most one of each kind.
///
/// An address only chooses among them, so no other host is ever contacted.
pub struct Forges(Vec<Site>);

impl Forges {
    /// Returns the forges that have a URL or a credential in the settings.
    pub fn configured(settings: &Settings) -> Result<Self, Error> {
        Self::new(settings, false)
    }

    /// Returns the configured forges, and also github.com and gitlab.com unless another of their kind is configured.
    pub fn with_public(settings: &Settings) -> Result<Self, Error> {
        Self::new(settings, true)
    }

    fn new(settings: &Settings, allow_anonymous: bool) -> Result<Self, Error> {
        let mut sites = Vec::new();
        for kind in ForgeKind::ALL {
            sites.extend(Site::from_settings(kind, settings, allow_anonymous)?);
        }
        separate_names(&mut sites);
        Ok(Self(sites))
    }

    /// Returns whether no forge is set up.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns what the names of each forge's repositories start with, such as `git.example.com/`.
    pub fn repo_prefixes(&self) -> Vec<&str> {
        self.0.iter().map(|site| site.repo_prefix.as_str()).collect()
    }

    pub(crate) fn site(&self, kind: ForgeKind) -> Option<&Site> {
        self.0.iter().find(|site| site.kind == kind)
    }

    /// Returns the project at `address`, which is a repository's page or clone URL.
    ///
    /// If forges share a host, the one with the longest matching path is chosen. The project waits for no retry past
    /// `deadline`.
    pub fn project(&self, address: &str, deadline: Instant) -> Result<Project, Error> {
        let (site, name) = self.locate(address)?;
        site.project(&name, deadline)
    }

    /// Lists the projects of the organisation, group or user at `address`, or returns `None` if that is a repository's.
    ///
    /// The address of a subgroup looks like a repository's, so it must end in `/*`. Any other owner's may.
    pub async fn projects_of_owner(&self, address: &str, deadline: Instant) -> Result<Option<Vec<Project>>, Error> {
        let without_wildcard = address.trim().strip_suffix("/*");
        let (site, name) = self.locate(without_wildcard.unwrap_or(address))?;
        let owner = site.path_of(&name).unwrap_or_default();
        if owner.contains('/') && without_wildcard.is_none() {
            return Ok(None);
        }
        let paths = owners::repo_paths(&site.api(Vec::new(), deadline)?, &site.spec.owners, owner).await?;
        let names = paths.iter().filter_map(|path| format!("{}{path}", site.repo_prefix).parse().ok());
        names.map(|name| site.project(&name, deadline)).collect::<Result<_, _>>().map(Some)
    }

    /// Returns the forge that an address lies on, and the address as a name.
    fn locate(&self, address: &str) -> Result<(&Site, Repo), Error> {
        // GitLab separates a repository's path from its pages by `/-/`.
        let repo_url = address.split("/-/").next().unwrap_or(address);
        let name = repo_url.parse::<Repo>().map_err(|error| Error::Usage(error.to_string()))?;
        let url = repo_url.parse::<HttpUrl>().ok();
        let port = url.as_ref().and_then(explicit_port);
        let usual_port = url.and_then(|url| url.join([]).port_or_known_default());
        let site = self
            .0
            .iter()
            .filter(|site| port.is_none() || port == explicit_port(&site.url))
            .filter(|site| site.path_of(&name).is_some())
            .max_by_key(|site| (site.url_prefix.len(), site.port() == usual_port, site.repo_prefix == site.url_prefix))
            .ok_or_else(|| self.no_forge_for(&name))?;
        Ok((site, name))
    }

    /// Returns the project and the number of the pull request at `address`, which is its page or one below that.
    pub fn pull_request(&self, address: &str, deadline: Instant) -> Result<(Project, u32), Error> {
        let Some(address) = PullRequestAddress::parse(address.trim()).filter(|address| address.number > 0) else {
            return Err(Error::Usage("a pull request's address looks like https://HOST/OWNER/NAME/pull/12".to_owned()));
        };
        Ok((self.project(address.repo_url, deadline)?, address.number))
    }

    /// Checks that each forge that has a credential is new enough, accepts it, and allows it what the settings need.
    pub async fn check(&self, deadline: Instant) -> Vec<Check> {
        let sites = self.0.iter().filter(|site| site.has_credential());
        let mut checks = futures::future::join_all(sites.map(|site| check_site(site, deadline))).await;
        for Site { kind, repo_prefix, .. } in self.0.iter().filter(|site| site.repo_prefix != site.url_prefix) {
            let advice = "give that name to tokens, and to `--repo` in its checkouts";
            let message =
                format!("it shares a host with another forge, so its repositories are {repo_prefix}*; {advice}");
            checks.push(Check::warning(kind.name(), message));
        }
        checks
    }

    fn no_forge_for(&self, name: &Repo) -> Error {
        let urls: Vec<_> = self.0.iter().map(|site| site.url.to_string()).collect();
        let known = if urls.is_empty() { String::new() } else { format!(" (there are: {})", urls.join(", ")) };
        let [others @ .., last] = ForgeKind::ALL.map(|kind| format!("`{}.url`", kind.name()));
        let advice = format!("put its address in {} or {last}, and a token beside that", others.join(", "));
        Error::Usage(format!("no forge is set up for {name}{known}; {advice}"))
    }
}

/// Keeps apart the repositories of forges whose addresses differ only in their ports, which a [`Repo`] drops.
///
/// The forge on its scheme's own port keeps the plain names, or else the first one does.
fn separate_names(sites: &mut [Site]) {
    let mut by_claim: Vec<_> = sites.iter_mut().collect();
    by_claim.sort_by_key(|site| explicit_port(&site.url).is_some());
    let mut taken = HashSet::new();
    for site in by_claim {
        if !taken.insert(site.url_prefix.clone()) {
            site.add_port_to_names();
        }
    }
}

/// Returns the URL's port, unless that is its scheme's default.
fn explicit_port(url: &HttpUrl) -> Option<u16> {
    url.join([]).port()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::settings;

    const GITEA: &[(&str, &str)] = &[("gitea.url", "https://example.com:8443/Git/")];

    #[test]
    fn an_address_names_a_repository_only_on_a_forge_that_is_set_up() {
        let forges = Forges::with_public(&settings(GITEA)).unwrap();
        for (address, repo) in [
            ("https://github.com/Acme/widgets/pulls", Some("github.com/acme/widgets")),
            ("git@github.com:acme/widgets.git", Some("github.com/acme/widgets")),
            ("gitlab.com/acme/sub/widgets/-/merge_requests/1", Some("gitlab.com/acme/sub/widgets")),
            ("https://example.com:8443/git/acme/widgets.git", Some("example.com/git/acme/widgets")),
            ("https://example.com:9000/git/acme/widgets", None),
            ("https://example.com:8443/acme/widgets", None),
            ("https://github.com.example.com/acme/widgets", None),
            ("https://github.com/acme", None),
        ] {
            let project = forges.project(address, Instant::now()).ok();
            assert_eq!(project.as_ref().map(|project| project.repo.as_str()), repo, "{address}");
        }
    }

    #[test]
    fn two_forges_on_one_host_share_no_name() {
        let urls = [("github.url", "https://example.com:8443"), ("gitlab.url", "https://example.com")];
        let forges = Forges::configured(&settings(&urls)).unwrap();
        for (address, kind, repo) in [
            ("https://example.com/acme/app", ForgeKind::GitLab, "example.com/acme/app"),
            ("git@example.com:acme/app.git", ForgeKind::GitLab, "example.com/acme/app"),
            ("https://example.com:8443/acme/app", ForgeKind::GitHub, "example.com+8443/acme/app"),
            ("example.com+8443/acme/app", ForgeKind::GitHub, "example.com+8443/acme/app"),
        ] {
            let project = forges.project(address, Instant::now()).unwrap();
            assert_eq!((project.kind, project.repo.as_str()), (kind, repo), "{address}");
        }
    }

    #[test]
    fn a_pull_request_is_found_by_its_page_or_one_below() {
        let forges = Forges::configured(&settings(GITEA)).unwrap();
        let number = |address| forges.pull_request(address, Instant::now()).ok().map(|(_, number)| number);
        assert_eq!(number(" https://example.com:8443/git/acme/pulls/pulls/12/files#diff-3"), Some(12));
        assert_eq!(number("https://example.com:8443/git/acme/widgets/issues/12"), None);
        assert_eq!(number("https://github.com/acme/widgets/pull/12"), None, "it has no token");
    }

    #[test]
    fn a_merge_requests_older_address_names_the_same_one() {
        let forges = Forges::with_public(&settings(&[])).unwrap();
        let (project, number) = forges.pull_request("gitlab.com/a/b/c/merge_requests/7/diffs", Instant::now()).unwrap();
        assert_eq!(project.pull_request_url(number), "https://gitlab.com/a/b/c/-/merge_requests/7");
    }

    #[test]
    fn each_kind_of_github_has_its_api_in_its_own_place() {
        for (url, api_url, expected) in [
            ("https://github.com", None, "https://api.github.com "),
            ("https://acme.ghe.com", None, "https://api.acme.ghe.com "),
            ("https://git.example.com", None, "https://git.example.com api/v3"),
            ("https://git.example.com", Some("https://proxy.example.com/api/v3/"), "https://proxy.example.com api/v3"),
            ("https://git.example.com", Some("https://api.example.com"), "https://api.example.com "),
        ] {
            let keys =
                Vec::from_iter(api_url.map(|api| ("github.api_url", api)).into_iter().chain([("github.url", url)]));
            let forges = Forges::configured(&settings(&keys)).unwrap();
            let api = forges.project(&format!("{url}/a/b"), Instant::now()).unwrap().api;
            assert_eq!(format!("{} {}", api.base, api.prefix.join("/")), expected);
        }
    }

    #[tokio::test]
    async fn a_forge_without_a_credential_is_not_checked() {
        let forges = Forges::configured(&settings(GITEA)).unwrap();
        let checks = tokio::spawn(async move { forges.check(Instant::now()).await });
        assert_eq!(checks.await.unwrap(), []);
    }

    #[test]
    fn an_unknown_host_is_told_which_settings_to_use() {
        let forges = Forges::configured(&settings(GITEA)).unwrap();
        let error = forges.project("elsewhere.invalid/a/b", Instant::now()).err().unwrap();
        let expected = "no forge is set up for elsewhere.invalid/a/b (there are: https://example.com:8443/Git); \
                        put its address in `github.url`, `gitlab.url` or `gitea.url`, and a token beside that";
        assert_eq!(error.to_string(), expected);
    }
}
