//! The forges that the settings name. An address only chooses among them, so no other host is ever contacted.

use std::sync::{Arc, OnceLock};

use precedent_platform::settings::{self, HttpUrl, Secret, Settings, Tls};
use precedent_platform::{Check, http};
use reqwest::Client;
use tokio::time::Instant;

use crate::api::{Api, Credential, Error};
use crate::app::App;
use crate::gitea::Gitea;
use crate::github::GitHub;
use crate::gitlab::GitLab;
use crate::project::{Forge, Project};
use crate::row::link;
use crate::{Account, Repo};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ForgeKind {
    GitHub,
    GitLab,
    Gitea,
}

pub struct Forges(Vec<Site>);

pub(crate) struct Site {
    pub(crate) kind: ForgeKind,
    pub(crate) url: HttpUrl,
    pub(crate) webhook_secret: Option<Secret>,
    /// How the names of its repositories start.
    front: String,
    credential: Credential,
    tls: Tls,
    client: OnceLock<Result<Client, String>>,
}

impl ForgeKind {
    pub const ALL: [Self; 3] = [Self::GitHub, Self::GitLab, Self::Gitea];

    /// Also its section of the settings.
    pub fn name(self) -> &'static str {
        match self {
            Self::GitHub => "github",
            Self::GitLab => "gitlab",
            Self::Gitea => "gitea",
        }
    }
}

impl Forges {
    /// Those that have an address or a credential.
    pub fn configured(settings: &Settings) -> Result<Self, Error> {
        Self::new(settings, false)
    }

    /// Also github.com and gitlab.com, unless others take their place.
    pub fn with_public(settings: &Settings) -> Result<Self, Error> {
        Self::new(settings, true)
    }

    fn new(settings: &Settings, has_public: bool) -> Result<Self, Error> {
        let app = match (&settings.github.app_id, &settings.github.app_key_file) {
            (Some(id), Some(key_file)) => Some(Arc::new(App::new(id, key_file)?)),
            (None, None) => None,
            _ => return Err(Error::Usage("a GitHub App needs both `github.app_id` and `github.app_key_file`".into())),
        };
        let mut sites = Vec::new();
        for (kind, settings::Forge { url, token, webhook_secret }, app, public) in [
            (ForgeKind::GitHub, &settings.github.forge, app, Some("https://github.com")),
            (ForgeKind::GitLab, &settings.gitlab, None, Some("https://gitlab.com")),
            (ForgeKind::Gitea, &settings.gitea, None, None),
        ] {
            let credential =
                app.map(Credential::App).or(token.as_ref().map(|it| Credential::Token(it.expose().into())));
            let url = url.clone().or_else(|| public.filter(|_| has_public || credential.is_some())?.parse().ok());
            if webhook_secret.is_some() && (url.is_none() || credential.is_none()) {
                let (name, key) = (kind.name(), if credential.is_none() { "token" } else { "url" });
                return Err(Error::Usage(format!("`{name}.webhook_secret` needs `{name}.{key}`")));
            }
            sites.extend(url.and_then(|url| {
                let front = url.join(["x"]).as_str().parse::<Repo>().ok()?.as_str().strip_suffix('x')?.to_owned();
                let (credential, tls) = (credential.unwrap_or(Credential::None), settings.tls.clone());
                Some(Site {
                    kind,
                    url,
                    webhook_secret: webhook_secret.clone(),
                    front,
                    credential,
                    tls,
                    client: OnceLock::new(),
                })
            }));
        }
        Ok(Self(sites))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn site(&self, kind: ForgeKind) -> Option<&Site> {
        self.0.iter().find(|site| site.kind == kind)
    }

    /// `address` is a repository's page or clone URL.
    pub fn project(&self, address: &str, deadline: Instant) -> Result<Project, Error> {
        let page = address.split("/-/").next().unwrap_or(address);
        let name = page.parse::<Repo>().map_err(|error| Error::Usage(error.to_string()))?;
        let port = page.parse::<HttpUrl>().ok().and_then(|url| url.join([]).port());
        let sites = self.0.iter().filter(|site| port.is_none() || port == site.url.join([]).port());
        let site = sites.filter(|site| name.as_str().starts_with(&site.front)).max_by_key(|site| site.front.len());
        let site = site.ok_or_else(|| {
            let advice = "put its address in `github.url`, `gitlab.url` or `gitea.url`, and a token beside that";
            let known = Vec::from_iter(self.0.iter().map(|site| site.url.to_string())).join(", ");
            let known = if known.is_empty() { known } else { format!(" (there are: {known})") };
            Error::Usage(format!("no forge is set up for {name}{known}; {advice}"))
        })?;
        let parts = name.as_str()[site.front.len()..].split('/');
        let parts: Vec<_> = parts.take(if site.kind == ForgeKind::GitLab { usize::MAX } else { 2 }).collect();
        let path = parts.join("/");
        let repo = format!("{}{path}", site.front).parse().ok().filter(|_| parts.len() > 1);
        let repo = repo.ok_or_else(|| Error::Usage(format!("{name} is an owner, not a repository")))?;
        let in_api =
            if site.kind == ForgeKind::GitLab { vec!["projects", &path] } else { [&["repos"], &parts[..]].concat() };
        Ok(Project {
            repo,
            kind: site.kind,
            url: format!("{}/{path}", site.url),
            forge: site.forge(&in_api, deadline)?,
        })
    }

    /// `address` is a pull request's page, or one below it. Gives its number too.
    pub fn pull_request(&self, address: &str, deadline: Instant) -> Result<(Project, u32), Error> {
        let advice = "a pull request's address looks like https://HOST/OWNER/NAME/pull/12";
        let (page, number) = link(address.trim()).filter(|it| it.1 > 0).ok_or(Error::Usage(advice.to_owned()))?;
        Ok((self.project(page, deadline)?, number))
    }

    /// Whether each forge accepts its credential.
    pub async fn check(&self, deadline: Instant) -> Vec<Check> {
        let check = async |site: &Site| {
            let asking = tokio::time::timeout_at(deadline, async { site.forge(&[], deadline)?.account().await });
            match asking.await.unwrap_or_else(|_| Err(Error::Failed(format!("{} did not answer", site.url)))) {
                Ok(Account::Login(login)) => Check::passed(site.kind.name(), format!("{} as {login}", site.url)),
                Ok(Account::SomeBot) => Check::passed(site.kind.name(), format!("{} as an app", site.url)),
                Err(error) => Check::failed(site.kind.name(), error),
            }
        };
        futures::future::join_all(self.0.iter().filter(|it| !matches!(it.credential, Credential::None)).map(check))
            .await
    }
}

impl Site {
    fn forge(&self, repo: &[&str], deadline: Instant) -> Result<Box<dyn Forge>, Error> {
        let (base, prefix): (_, &[_]) = match self.kind {
            ForgeKind::GitHub if self.front == "github.com/" => {
                ("https://api.github.com".parse().map_err(Error::Usage)?, &[])
            }
            ForgeKind::GitHub => (self.url.clone(), &["api", "v3"]),
            ForgeKind::GitLab => (self.url.clone(), &["api", "v4"]),
            ForgeKind::Gitea => (self.url.clone(), &["api", "v1"]),
        };
        let client = self.client.get_or_init(|| http::client(&base, &self.tls)).clone().map_err(Error::Usage)?;
        let (repo, credential) = (repo.iter().map(|&part| part.to_owned()).collect(), self.credential.clone());
        let api = Api { client, base, prefix, repo, section: self.kind.name(), credential, deadline };
        Ok(match self.kind {
            ForgeKind::GitHub => Box::new(GitHub(api)),
            ForgeKind::GitLab => Box::new(GitLab(api)),
            ForgeKind::Gitea => Box::new(Gitea(api)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_address_names_a_repository_only_on_a_forge_that_is_set_up() {
        let flags = vec![("gitea.url", "https://example.com:8443/Git/".to_owned())];
        let settings = settings::Sources { flags, ..Default::default() }.load().unwrap();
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
            let project = Forges::with_public(&settings).unwrap().project(address, Instant::now()).ok();
            assert_eq!(project.as_ref().map(|it| it.repo.as_str()), repo, "{address}");
        }
        let forges = Forges::configured(&settings).unwrap();
        let number = |address| forges.pull_request(address, Instant::now()).ok().map(|it| it.1);
        assert_eq!(number(" https://example.com:8443/git/acme/pulls/pulls/12/files#diff-3"), Some(12));
        assert_eq!(number("https://example.com:8443/git/acme/widgets/issues/12"), None);
        assert_eq!(number("https://github.com/acme/widgets/pull/12"), None, "it has no token");
    }
}
