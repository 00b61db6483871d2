//! Telling the operator that the GitHub App has a new installation.

use std::time::Duration;

use precedent_domain::{Error, ErrorKind};
use precedent_settings::{HttpUrl, Secret, Settings, Tls};
use precedent_text::markdown::code_span;
use serde_json::json;

pub(crate) const URL_SETTING: &str = "webhooks.installation_url";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// The operator's webhook, to which each installation is announced.
pub(crate) struct InstallationHook {
    /// The whole address is a secret, because its query may hold a token.
    url: Secret,
    url_without_query: HttpUrl,
    tls: Tls,
}

impl InstallationHook {
    pub(crate) fn from_settings(settings: &Settings) -> Result<Option<Self>, precedent_settings::Error> {
        let Some(url) = &settings.webhooks.installation_url else { return Ok(None) };
        let without_query = url.expose().split('?').next().unwrap_or_default();
        let url_without_query =
            without_query.parse().map_err(|cause: String| precedent_settings::Error::bad_value(URL_SETTING, cause))?;
        Ok(Some(Self { url: url.clone(), url_without_query, tls: settings.tls.clone() }))
    }

    /// Posts the announcement, and returns the job's note.
    pub(crate) async fn announce(&self, account: &str) -> Result<String, Error> {
        let client = precedent_http::client(&self.url_without_query, &self.tls)
            .map_err(|cause| Error::new(ErrorKind::FailedPrecondition, cause))?;
        // The incoming webhooks of Mattermost and Slack show the field `text`.
        let text = format!("Precedent has been installed for {}.", code_span(account));
        let body = json!({"event": "installation", "account": account, "text": text});

        let response = client.post(self.url.expose()).json(&body).timeout(REQUEST_TIMEOUT).send().await;
        let response = response.map_err(|error| {
            Error::new(ErrorKind::Unavailable, precedent_http::explain(error, &format!("`{URL_SETTING}`")))
        })?;
        let status = response.status();
        if !status.is_success() {
            return Err(Error::new(ErrorKind::DependencyFailed, format!("`{URL_SETTING}` answered {status}")));
        }
        Ok(format!("announced {account}"))
    }
}
