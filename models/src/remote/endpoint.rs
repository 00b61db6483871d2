//! Sends JSON to a model server, with retries and with errors that say what to check.

use std::time::Duration;

use backon::Retryable;
use precedent_settings::{HttpUrl, Secret, Settings};
use precedent_telemetry::traces;
use precedent_text::{abbreviate, one_line};
use reqwest::{Client, RequestBuilder, StatusCode, Url};
use serde_json::Value;

use super::failure::{ErrorResponse, Failure, status_in_body};
use super::outage::OutageTracker;
use super::stream::join_events;
use crate::error::Error;

const MAX_RESPONSE_BYTES: usize = 16 << 20;
/// The most characters of a server's own error message that an error repeats.
const MAX_SERVER_MESSAGE_CHARS: usize = 200;
/// The time limit of a question about the server, which a review can do without.
const QUESTION_TIMEOUT: Duration = Duration::from_secs(5);

/// The base address of an OpenAI-compatible server, and the means to call it.
pub(crate) struct Endpoint {
    client: Client,
    pub(super) url: HttpUrl,
    api_key: Option<Secret>,
    outages: OutageTracker,
}

impl Endpoint {
    pub(crate) fn new(url: HttpUrl, api_key: Option<Secret>, settings: &Settings) -> Result<Self, Error> {
        let client = precedent_http::client_without_pool(&url, &settings.tls).map_err(Error::Settings)?;
        Ok(Self { client, url, api_key, outages: OutageTracker::new(settings.models.outage_wait.0) })
    }

    /// Returns the address of a path of the OpenAI API.
    pub(super) fn api(&self, path: &str) -> Url {
        self.url.join(path.split('/'))
    }

    /// Returns the address of a path of the server's own API, which lies beside `/v1`.
    pub(super) fn native_api(&self, path: &str) -> Url {
        let mut url = self.url.join([]);
        let root = url.path().trim_end_matches('/').trim_end_matches("/v1").to_owned();
        url.set_path(&format!("{root}/{path}"));
        url
    }

    /// Whether the address is that of Azure OpenAI, by its host or by the version that its dated API needs.
    pub(super) fn is_azure(&self) -> bool {
        let url = self.url.join([]);
        url.query().is_some() || url.host_str().is_some_and(|host| host.ends_with(".azure.com"))
    }

    /// Posts `request`, waits out any outage, and returns the body of a successful response.
    pub(super) async fn post(&self, url: Url, request: &Value) -> Result<Value, Failure> {
        let (backoff, mut retries) = self.outages.retries();
        let attempt = || self.send(self.client.post(url.clone()).json(request));
        let mut has_logged_wait = false;
        let log_wait = |failure: &Failure, _| {
            if !std::mem::replace(&mut has_logged_wait, true) {
                self.log(failure, "trying again");
            }
        };
        let outcome =
            attempt.retry(backoff).adjust(|failure, pause| retries.pause_after(failure, pause?)).notify(log_wait).await;
        outcome.inspect(|_| self.outages.record_success())
    }

    /// Asks about the server, once and briefly. A question with a `body` is posted.
    pub(super) async fn ask(&self, url: Url, body: Option<&Value>) -> Result<Value, Failure> {
        let request = match body {
            Some(body) => self.client.post(url).json(body),
            None => self.client.get(url),
        };
        self.send(request.timeout(QUESTION_TIMEOUT)).await
    }

    async fn send(&self, mut request: RequestBuilder) -> Result<Value, Failure> {
        if let Some(key) = &self.api_key {
            request = request.bearer_auth(key.expose());
            if self.is_azure() {
                request = request.header("api-key", key.expose());
            }
        }
        let no_answer = |error: reqwest::Error| Failure::Transport {
            is_timeout: error.is_timeout(),
            cause: precedent_http::explain(error, "the role's `url`"),
        };
        let mut response = request.headers(traces::headers()).send().await.map_err(no_answer)?;
        self.outages.record_response();
        let bytes = precedent_http::read_body(&mut response, MAX_RESPONSE_BYTES).await.map_err(no_answer)?;
        let text = precedent_text::decode_text(&bytes.ok_or(Failure::TooLarge)?).text;
        let body = serde_json::from_str(&text).ok().or_else(|| join_events(&text)).unwrap_or(Value::String(text));

        let status = Some(response.status()).filter(StatusCode::is_success).and_then(|_| status_in_body(&body));
        let status = status.unwrap_or(response.status());
        if !status.is_success() {
            let retry_after = precedent_http::retry_after(response.headers());
            return Err(Failure::Status(ErrorResponse { status, retry_after, body }));
        }
        if matches!(body["choices"][0]["finish_reason"].as_str(), Some("abort" | "insufficient_system_resource")) {
            return Err(Failure::Aborted);
        }
        Ok(body)
    }

    /// Logs a failure without the server's own words, which may quote code. The target keeps it from a command's user.
    fn log(&self, failure: &Failure, what: &str) {
        match failure {
            Failure::Status(ErrorResponse { status, .. }) => {
                tracing::warn!(target: "precedent::model_server", url = %self.url, %status, "{what}");
            }
            other => tracing::warn!(target: "precedent::model_server", "{}; {what}", self.describe(other)),
        }
    }

    /// Logs a failure that ends a call, and returns its error.
    pub(super) fn error(&self, failure: &Failure) -> Error {
        self.log(failure, "the call failed");
        self.describe(failure)
    }

    fn describe(&self, failure: &Failure) -> Error {
        let response = match failure {
            Failure::Transport { cause, .. } => return self.server_error(format!("gave no answer: {cause}")),
            Failure::TooLarge => {
                return self.server_error(format!("sent more than the limit of {} MiB", MAX_RESPONSE_BYTES >> 20));
            }
            Failure::Aborted => return self.server_error("ended its answer early (abort)"),
            Failure::Status(response) => response,
        };
        let cause = format!("HTTP {}{}", response.status.as_u16(), self.quoted_message(&response.body));
        let advice = match response.status.as_u16() {
            _ if response.is_content_filter() => return Error::Filtered,
            _ if response.is_refusal() && response.is_overflow() => {
                return Error::Invalid(format!("the prompt does not fit the model's window: {cause}"));
            }
            _ if response.is_refusal() => return Error::Refused { url: self.url.to_string(), cause },
            300..=399 => "; redirects are not followed, so set the role's `url` to the final address",
            401 | 403 => "; check the role's `api_key`",
            404 | 405 => "; check the role's `model`, and that its `url` ends in /v1",
            _ => "",
        };
        let pause = failure.stated_pause().filter(|pause| pause.as_secs() > 0);
        let pause = pause.map(|pause| format!(", and asks to wait {} s", pause.as_secs())).unwrap_or_default();
        self.server_error(format!("answered {cause}{pause}{advice}"))
    }

    /// Returns an [`Error::Server`]. `what` says what the server did, starting with a verb.
    pub(super) fn server_error(&self, what: impl Into<String>) -> Error {
        Error::Server { url: self.url.to_string(), what: what.into() }
    }

    /// Returns the error for a successful response that is not what the API describes.
    pub(super) fn format_error(&self, body: &Value) -> Error {
        let message = self.quoted_message(body);
        self.server_error(format!("did not answer in the OpenAI format{message}; check that its `url` ends in /v1"))
    }

    /// Returns the server's own error message in parentheses, or an empty string if `body` has none. The API key is
    /// masked, because some servers repeat a key that they reject.
    fn quoted_message(&self, body: &Value) -> String {
        let candidates = [&body["error"]["message"], &body["error"], &body["message"], &body["detail"]];
        let Some(message) = candidates.into_iter().find_map(Value::as_str) else { return String::new() };
        let message = match &self.api_key {
            Some(key) => message.replace(key.expose(), "***"),
            None => message.to_owned(),
        };
        format!(" ({})", abbreviate(&one_line(&message), MAX_SERVER_MESSAGE_CHARS))
    }
}
