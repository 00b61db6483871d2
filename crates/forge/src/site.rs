//! One forge that the settings name: its address, its credential and its HTTP client.

use std::sync::OnceLock;

use precedent_domain::Repo;
use precedent_settings::{HttpUrl, Secret, Settings, Tls};
use reqwest::Client;
use tokio::time::Instant;

use crate::api::{Api, Credential};
use crate::error::Error;
use crate::forge::ForgeSpec;
use crate::kind::ForgeKind;
use crate::project::{KnownAccess, Project};
use crate::registry;
use crate::setup::Needs;

pub(crate) struct Site {
    pub(crate) kind: ForgeKind,
    pub(crate) spec: &'static ForgeSpec,
    pub(crate) url: HttpUrl,
    pub(crate) webhook_secret: Option<Secret>,
    /// The text that its repositories' addresses start with once they are normalised, such as `github.com/`.
    pub(crate) url_prefix: String,
    /// The text that the names of its repositories start with. It is `url_prefix`, unless another forge has that too.
    pub(crate) repo_prefix: String,
    /// The root of the API, if that is not at the usual path below `url`.
    api_url: Option<HttpUrl>,
    pub(crate) needs: Needs,
    /// The logins that the settings call bots, in lower case.
    bots: Vec<String>,
    credential: Credential,
    tls: Tls,
    /// The HTTP client, which is built on first use.
    client: OnceLock<Result<Client, String>>,
}

impl Site {
    /// Returns the site of this kind, or `None` if it has no address.
    ///
    /// The address defaults to the public instance if there is a credential, or if `allow_anonymous` is set.
    pub(crate) fn from_settings(
        kind: ForgeKind,
        settings: &Settings,
        allow_anonymous: bool,
    ) -> Result<Option<Self>, Error> {
        let spec = registry::spec(kind);
        let section = (spec.settings)(settings);
        let credential = load_credential(spec, settings)?;
        let public_url = spec.public_url.filter(|_| allow_anonymous || credential.is_some());
        let url = section.url.clone().or_else(|| public_url?.parse().ok());

        if section.webhook_secret.is_some() && (url.is_none() || credential.is_none()) {
            let name = kind.name();
            let missing_key = if credential.is_none() { "token" } else { "url" };
            return Err(Error::Usage(format!("`{name}.webhook_secret` needs `{name}.{missing_key}`")));
        }

        let Some(url) = url else { return Ok(None) };
        let Some(repo_prefix) = repo_prefix(&url) else { return Ok(None) };
        let bots =
            section.bots.as_deref().unwrap_or_default().split([',', ' ', '\n']).filter(|login| !login.is_empty());
        Ok(Some(Self {
            kind,
            spec,
            api_url: (spec.api_url)(settings, &url),
            needs: Needs::new(settings, section.webhook_secret.is_some()),
            bots: bots.map(|login| login.trim().trim_start_matches('@').to_lowercase()).collect(),
            url,
            webhook_secret: section.webhook_secret.clone(),
            url_prefix: repo_prefix.clone(),
            repo_prefix,
            credential: credential.unwrap_or(Credential::Anonymous),
            tls: settings.tls.clone(),
            client: OnceLock::new(),
        }))
    }

    pub(crate) fn has_credential(&self) -> bool {
        !matches!(self.credential, Credential::Anonymous)
    }

    /// Returns the port that the site is reached on, whether or not its URL spells that out.
    pub(crate) fn port(&self) -> Option<u16> {
        self.url.join([]).port_or_known_default()
    }

    /// Puts the port into the names of the site's repositories, as in `example.com+3000/`. A name cannot hold a colon.
    pub(crate) fn add_port_to_names(&mut self) {
        self.repo_prefix = self.url_prefix.replacen('/', &format!("+{}/", self.port().unwrap_or_default()), 1);
    }

    /// Returns the part of `name` below this site, if it lies there.
    pub(crate) fn path_of<'a>(&self, name: &'a Repo) -> Option<&'a str> {
        [&self.repo_prefix, &self.url_prefix].into_iter().find_map(|prefix| name.as_str().strip_prefix(prefix.as_str()))
    }

    /// Returns the project that `name` lies in, which must be on this site.
    pub(crate) fn project(&self, name: &Repo, deadline: Instant) -> Result<Project, Error> {
        let mut segments: Vec<_> = self.path_of(name).unwrap_or_default().split('/').collect();
        if !self.spec.has_subgroups {
            // What follows `owner/name` is a page of the repository.
            segments.truncate(2);
        }
        let path = segments.join("/");
        let repo = format!("{}{path}", self.repo_prefix).parse().ok().filter(|_| segments.len() > 1);
        let repo = repo.ok_or_else(|| Error::Usage(format!("{name} is an owner, not a repository")))?;
        let api = self.api((self.spec.repo_segments)(&path), deadline)?;
        Ok(Project {
            repo,
            kind: self.kind,
            url: format!("{}/{path}", self.url),
            forge: (self.spec.client)(api.clone()),
            api,
            known_access: KnownAccess::new(self.bots.clone()),
        })
    }

    /// Returns the forge's API for the repository at `repo` in it. No request is sent yet.
    pub(crate) fn api(&self, repo: Vec<String>, deadline: Instant) -> Result<Api, Error> {
        let (base, prefix) = match &self.api_url {
            Some(api_url) => self.split_api_url(api_url),
            None => (self.url.clone(), self.spec.api_prefix),
        };
        let client = self.client.get_or_init(|| precedent_http::client(&base, &self.tls));
        let client = client.clone().map_err(Error::Usage)?;
        let credential = self.credential.clone();
        Ok(Api { kind: self.kind, client, base, prefix, repo, credential, deadline })
    }

    /// Takes the usual prefix off the root of an API if it ends in that, because GraphQL's address is beside it.
    fn split_api_url(&self, api_url: &HttpUrl) -> (HttpUrl, &'static [&'static str]) {
        let prefix = self.spec.api_prefix;
        let base = api_url.to_string().strip_suffix(&format!("/{}", prefix.join("/"))).and_then(|url| url.parse().ok());
        base.map_or((api_url.clone(), &[]), |base| (base, prefix))
    }
}

/// Returns the forge's app if the settings name one, and otherwise its token.
fn load_credential(spec: &ForgeSpec, settings: &Settings) -> Result<Option<Credential>, Error> {
    if let Some(load_app) = spec.load_app
        && let Some(app) = load_app(settings)?
    {
        return Ok(Some(Credential::App(app)));
    }
    let token = (spec.settings)(settings).token.as_ref();
    Ok(token.map(|token| Credential::Token(token.expose().to_owned())))
}

/// Normalises a forge's URL in the way that [`Repo`] does, by naming a repository `x` there and taking that off again.
fn repo_prefix(url: &HttpUrl) -> Option<String> {
    let placeholder: Repo = url.join(["x"]).as_str().parse().ok()?;
    placeholder.as_str().strip_suffix('x').map(str::to_owned)
}
