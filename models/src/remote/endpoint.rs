//! Posts JSON to a model server, with retries and with errors that say what to check.
//!
//! A request whose connection is lost, or that is answered with HTTP 429 or 5xx, gets three attempts in all.

use std::time::Duration;

use backon::Retryable;
use precedent_settings::{HttpUrl, Secret, Tls};
use precedent_telemetry::traces;
use precedent_text::{abbreviate, one_line};
use reqwest::{Client, StatusCode};
use serde_json::Value;

use crate::error::Error;

/// The delays before the second and the third attempt, unless the server's `Retry-After` names another.
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];
/// The longest `Retry-After` that is believed. A longer one is ignored.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(u16::MAX as u64);
const MAX_RESPONSE_BYTES: usize = 16 << 20;
/// The most characters of a server's own error message that an error repeats.
const MAX_SERVER_MESSAGE_CHARS: usize = 200;

/// The base address of an OpenAI-compatible server, and the means to call it.
pub(super) struct Endpoint {
    client: Client,
    pub(super) url: HttpUrl,
    api_key: Option<Secret>,
}

struct JsonResponse {
    status: StatusCode,
    retry_after: Option<Duration>,
    /// The parsed body, or null if the body is not JSON.
    body: Value,
}

/// The reason why one attempt failed.
enum AttemptError {
    /// No whole response arrived.
    Transport(Error),
    /// The response's status is not a success.
    Status(JsonResponse),
}

impl AttemptError {
    fn is_transient(&self) -> bool {
        match self {
            Self::Transport(_) => true,
            Self::Status(JsonResponse { status, .. }) => {
                status.is_server_error() || *status == StatusCode::TOO_MANY_REQUESTS
            }
        }
    }

    fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Transport(_) => None,
            Self::Status(response) => response.retry_after,
        }
    }
}

impl Endpoint {
    pub(super) fn new(url: HttpUrl, api_key: Option<Secret>, tls: &Tls) -> Result<Self, Error> {
        Ok(Self { client: precedent_http::client(&url, tls).map_err(Error::Settings)?, url, api_key })
    }

    /// Posts `request` to `path` under the base address, and returns the body of a successful response.
    pub(super) async fn post(&self, path: &[&str], request: &Value) -> Result<Value, Error> {
        let attempt = || self.try_post(path, request);
        let outcome = attempt
            .retry(RETRY_DELAYS.into_iter())
            .when(AttemptError::is_transient)
            // Once no delay is left, a `Retry-After` must not add another attempt.
            .adjust(|error, delay| delay.map(|delay| error.retry_after().unwrap_or(delay)))
            .await;
        // The log leaves out the server's own words, which may quote code. Its target keeps it from a command's user,
        // who gets the error itself.
        outcome.map_err(|failure| match failure {
            AttemptError::Transport(error) => {
                tracing::warn!(target: "precedent::model_server", "{error}");
                error
            }
            AttemptError::Status(JsonResponse { status, body, .. }) => {
                tracing::warn!(target: "precedent::model_server", url = %self.url, %status, "refused");
                self.status_error(status, &body)
            }
        })
    }

    async fn try_post(&self, path: &[&str], request: &Value) -> Result<Value, AttemptError> {
        let response = self.send(path, request).await.map_err(AttemptError::Transport)?;
        if response.status.is_success() { Ok(response.body) } else { Err(AttemptError::Status(response)) }
    }

    async fn send(&self, path: &[&str], request: &Value) -> Result<JsonResponse, Error> {
        let no_answer = |error| {
            self.server_error(format!("gave no answer: {}", precedent_http::explain(error, "the role's `url`")))
        };
        let url = self.url.join(path.iter().copied());
        let mut request = self.client.post(url).headers(traces::headers()).json(request);
        if let Some(key) = &self.api_key {
            request = request.bearer_auth(key.expose());
        }
        let mut response = request.send().await.map_err(no_answer)?;
        let Some(body) = precedent_http::read_body(&mut response, MAX_RESPONSE_BYTES).await.map_err(no_answer)? else {
            return Err(self.server_error(format!("sent more than the limit of {} MiB", MAX_RESPONSE_BYTES >> 20)));
        };
        Ok(JsonResponse {
            status: response.status(),
            retry_after: precedent_http::retry_after(response.headers()).filter(|delay| *delay <= MAX_RETRY_AFTER),
            body: serde_json::from_slice(&body).unwrap_or_default(),
        })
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

    fn status_error(&self, status: StatusCode, body: &Value) -> Error {
        let cause = format!("HTTP {}{}", status.as_u16(), self.quoted_message(body));
        let advice = match status.as_u16() {
            400 | 413 | 422 => return Error::Refused { url: self.url.to_string(), cause },
            300..400 => "; redirects are not followed, so set the role's `url` to the final address",
            401 | 403 => "; check the role's `api_key`",
            404 | 405 => "; check the role's `model`, and that its `url` ends in /v1",
            _ => "",
        };
        self.server_error(format!("answered {cause}{advice}"))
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
