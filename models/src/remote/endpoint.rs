//! JSON over HTTP to a model server, with retries and errors that say what to check.

use std::time::Duration;

use precedent_platform::settings::{HttpUrl, Secret, Tls};
use precedent_platform::telemetry::traces;
use precedent_text::{abbreviate, one_line};
use reqwest::header::RETRY_AFTER;
use reqwest::{Client, StatusCode};
use serde_json::Value;

use crate::Error;

/// The pauses before the second and the third attempt, unless the server names its own.
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];
const MAX_RESPONSE_BYTES: usize = 16 << 20;

pub(super) struct Endpoint {
    client: Client,
    pub(super) url: HttpUrl,
    api_key: Option<Secret>,
}

struct Reply {
    status: StatusCode,
    retry_after: Option<Duration>,
    /// Null if it is not JSON.
    body: Value,
}

impl Endpoint {
    pub(super) fn new(url: HttpUrl, api_key: Option<Secret>, tls: &Tls) -> Result<Self, Error> {
        Ok(Self { client: precedent_platform::http::client(&url, tls).map_err(Error::Settings)?, url, api_key })
    }

    pub(super) async fn post(&self, path: &[&str], request: &Value) -> Result<Value, Error> {
        let mut reply = self.send(path, request).await;
        for pause in PAUSES {
            let pause = match &reply {
                Ok(it) if it.status.is_server_error() || it.status == StatusCode::TOO_MANY_REQUESTS => {
                    it.retry_after.unwrap_or(pause)
                }
                Ok(_) => break,
                Err(_) => pause,
            };
            tokio::time::sleep(pause).await;
            reply = self.send(path, request).await;
        }
        // Without the server's own words, which may quote code. The target keeps this from a command's user, who gets the error.
        match &reply {
            Ok(Reply { status, .. }) if status.is_success() => {}
            Ok(Reply { status, .. }) => {
                tracing::warn!(target: "precedent::model_server", url = %self.url, %status, "refused")
            }
            Err(error) => tracing::warn!(target: "precedent::model_server", "{error}"),
        }
        let Reply { status, body, .. } = reply?;
        let answered = format!("HTTP {}{}", status.as_u16(), self.complaint(&body));
        let advice = match status.as_u16() {
            200..300 => return Ok(body),
            400 | 413 | 422 => return Err(Error::Refused { url: self.url.to_string(), cause: answered }),
            300..400 => "; redirects are not followed, so set the role's `url` to the final address",
            401 | 403 => "; check the role's `api_key`",
            404 | 405 => "; check the role's `model`, and that its `url` ends in /v1",
            _ => "",
        };
        Err(self.fault(format!("answered {answered}{advice}")))
    }

    pub(super) fn fault(&self, what: String) -> Error {
        Error::Server { url: self.url.to_string(), what }
    }

    /// For a successful response that is not what the API describes.
    pub(super) fn unexpected(&self, body: &Value) -> Error {
        self.fault(format!(
            "did not answer in the OpenAI format{}; check that its `url` ends in /v1",
            self.complaint(body)
        ))
    }

    async fn send(&self, path: &[&str], request: &Value) -> Result<Reply, Error> {
        let lost = |error| {
            self.fault(format!("gave no answer: {}", precedent_platform::http::explain(error, "the role's `url`")))
        };
        let mut request =
            self.client.post(self.url.join(path.iter().copied())).headers(traces::headers()).json(request);
        if let Some(key) = &self.api_key {
            request = request.bearer_auth(key.expose());
        }
        let mut response = request.send().await.map_err(lost)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_RESPONSE_BYTES {
                return Err(self.fault(format!("sent more than the limit of {} MiB", MAX_RESPONSE_BYTES >> 20)));
            }
        }
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse::<u16>().ok());
        Ok(Reply {
            status: response.status(),
            retry_after: seconds.map(|seconds| Duration::from_secs(seconds.into())),
            body: serde_json::from_slice(&body).unwrap_or_default(),
        })
    }

    /// The server's own words, wherever it puts them, in parentheses. Some repeat a key that they reject.
    fn complaint(&self, body: &Value) -> String {
        let places = [&body["error"]["message"], &body["error"], &body["message"], &body["detail"]];
        let Some(words) = places.into_iter().find_map(Value::as_str) else { return String::new() };
        let words = self.api_key.as_ref().map_or_else(|| words.to_owned(), |key| words.replace(key.expose(), "***"));
        format!(" ({})", abbreviate(&one_line(&words), 200))
    }
}
