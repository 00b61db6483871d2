//! Telling the operator that the GitHub App has a new installation.

use std::time::Duration;

use precedent_platform::http;
use precedent_platform::settings::{self, HttpUrl, Settings};
use precedent_text::markdown::code_span;
use serde_json::json;
use tonic::Status;

use crate::Gateway;
use crate::setback::Setback;

const SETTING: &str = "webhooks.installation_url";
const PATIENCE: Duration = Duration::from_secs(30);

/// The whole address, which is a secret, and that without its query.
pub(super) fn address(settings: &Settings) -> Result<Option<(&str, HttpUrl)>, settings::Error> {
    let Some(whole) = settings.webhooks.installation_url.as_ref().map(|it| it.expose()) else { return Ok(None) };
    let base =
        whole.split('?').next().unwrap_or(whole).parse().map_err(|cause: String| crate::bad_setting(SETTING, cause))?;
    Ok(Some((whole, base)))
}

/// `text` is what the incoming webhooks of Mattermost and Slack show.
pub(super) async fn announce(gateway: &Gateway, account: &str) -> Result<String, Setback> {
    let Ok(Some((url, base))) = address(&gateway.settings) else { return Ok(format!("there is no `{SETTING}`")) };
    let text = format!("Precedent has been installed for {}.", code_span(account));
    let request = http::client(&base, &gateway.settings.tls).map_err(Status::failed_precondition)?.post(url);
    let answer = request
        .json(&json!({"event": "installation", "account": account, "text": text}))
        .timeout(PATIENCE)
        .send()
        .await;
    match answer.map_err(|error| Status::unavailable(http::explain(error, &format!("`{SETTING}`"))))?.status() {
        status if status.is_success() => Ok(format!("announced {account}")),
        status => Err(Status::unavailable(format!("`{SETTING}` answered {status}")).into()),
    }
}
