//! What `precedent doctor` says of one forge.

use precedent_settings::Check;
use precedent_text::{abbreviate, inline};
use tokio::time::Instant;

use crate::comments::Account;
use crate::error::Error;
use crate::site::Site;

const MAX_REPO_NAMES_CHARS: usize = 200;

pub(crate) async fn check_site(site: &Site, deadline: Instant) -> Check {
    let subject = site.kind.name();
    match tokio::time::timeout_at(deadline, examine(site, deadline)).await {
        Ok(Ok(check)) => check,
        Ok(Err(error)) => Check::failed(subject, error),
        Err(_) => Check::failed(subject, format!("{} did not answer", site.url)),
    }
}

async fn examine(site: &Site, deadline: Instant) -> Result<Check, Error> {
    let subject = site.kind.name();
    let api = site.api(Vec::new(), deadline)?;
    let credential = api.credential_name();
    let forge = (site.spec.client)(api);
    let who = match forge.account().await? {
        Account::Login(login) => format!("{} as {login}", site.url),
        Account::SomeBot => format!("{} as an app", site.url),
    };
    let needs = site.needs;
    let (version, missing, repos) =
        tokio::try_join!(forge.version(), forge.missing_permissions(needs), forge.repos_with_low_role(needs))?;

    if let Some(complaint) = version.and_then(|version| site.spec.least_version.complaint(&version)) {
        return Ok(Check::failed(subject, format!("{who}: {complaint}")));
    }
    if !missing.is_empty() {
        let message = format!("{who}, but {credential} lacks {}", missing.join(", and "));
        // Without webhooks, a credential may be meant only for reading.
        return Ok(if needs.webhooks { Check::failed(subject, message) } else { Check::warning(subject, message) });
    }
    if !repos.is_empty() {
        let repos = inline(&abbreviate(&repos.join(", "), MAX_REPO_NAMES_CHARS));
        return Ok(Check::warning(subject, format!("{who}, who needs write access to do all of its work in {repos}")));
    }
    Ok(Check::passed(subject, who))
}
