//! A forge's HTTP response, and what its headers say about paging and rate limits.

use std::time::{Duration, UNIX_EPOCH};

use precedent_text::{abbreviate, inline};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde_json::Value;

use crate::json;

/// The most characters of a forge's error message that are passed on.
const MAX_MESSAGE_CHARS: usize = 300;
/// A quota is low once less than this share of it is left.
const LOW_QUOTA_SHARE: f64 = 0.25;

/// Returns a header's value, trimmed, if it is there and is text.
pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

pub(crate) struct Response {
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    /// The body, or `None` if it is larger than the request allowed.
    pub(super) body: Option<Vec<u8>>,
}

/// The fields in which the forges explain an error. Each may be a text, or a list or an object of texts.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ErrorBody {
    message: Value,
    errors: Value,
    error: Value,
    error_description: Value,
}

/// Returns the texts in a part of an error. An object that has a `message` says nothing else that a person needs.
fn texts_in(part: &Value) -> Vec<&str> {
    match part {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => match fields.get("message") {
            Some(message) => texts_in(message),
            None => fields.values().flat_map(texts_in).collect(),
        },
        _ => Vec::new(),
    }
}

impl Response {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }

    /// Returns the forge's explanation of an error, made safe to print. It is empty if there is none.
    pub(super) fn error_message(&self) -> String {
        let body: ErrorBody = json::parse_object(self.body.as_deref().unwrap_or_default()).unwrap_or_default();
        let parts = [&body.message, &body.errors, &body.error, &body.error_description];
        let texts: Vec<_> = parts.into_iter().flat_map(texts_in).collect();
        inline(&abbreviate(&texts.join(": "), MAX_MESSAGE_CHARS))
    }

    /// Returns how long to wait if this response is a rate limit, which is `default_wait` unless the forge says.
    ///
    /// GitHub also uses 403 and 422 for a rate limit. That is told from a refusal by its headers or its message.
    pub(super) fn rate_limit_wait(&self, default_wait: Duration) -> Option<Duration> {
        let stated_wait = precedent_http::retry_after(&self.headers).or_else(|| self.time_until_reset());
        let is_rate_limit = match self.status {
            StatusCode::TOO_MANY_REQUESTS => true,
            StatusCode::FORBIDDEN => {
                stated_wait.is_some() || self.error_message().to_lowercase().contains("rate limit")
            }
            StatusCode::UNPROCESSABLE_ENTITY => self.error_message().contains("submitted too quickly"),
            _ => false,
        };
        is_rate_limit.then(|| stated_wait.unwrap_or(default_wait))
    }

    /// Returns the time until a used-up quota is renewed, plus a second because the headers count whole seconds.
    fn time_until_reset(&self) -> Option<Duration> {
        let epoch_seconds = |name| header(&self.headers, name)?.parse::<u32>().ok();
        let is_quota_spent = header(&self.headers, "x-ratelimit-remaining") == Some("0");
        let github_reset = epoch_seconds("x-ratelimit-reset").filter(|_| is_quota_spent);
        let gitlab_reset = epoch_seconds("ratelimit-reset").filter(|_| self.status == StatusCode::TOO_MANY_REQUESTS);
        let reset = Duration::from_secs(github_reset.or(gitlab_reset)?.into());
        let now = UNIX_EPOCH.elapsed().unwrap_or_default();
        Some(reset.saturating_sub(now) + Duration::from_secs(1))
    }
}

/// One page of a list.
pub(crate) struct Page<T> {
    pub(crate) items: Vec<T>,
    pub(super) headers: HeaderMap,
}

impl<T> Page<T> {
    /// Returns the number of the page that the `Link` header gives for `relation`, such as `next` or `last`.
    pub(crate) fn linked_page(&self, relation: &str) -> Option<u64> {
        let attribute = format!("rel=\"{relation}\"");
        let link = header(&self.headers, "link")?.split(',').find(|link| link.contains(&attribute))?;
        link.split(['?', '&', '>']).find_map(|pair| pair.strip_prefix("page="))?.parse().ok()
    }

    /// Returns whether the forge says that most of the credential's requests for now have been used.
    pub(crate) fn is_quota_low(&self) -> bool {
        ["x-ratelimit", "ratelimit"].into_iter().any(|prefix| {
            let number = |name| header(&self.headers, &format!("{prefix}-{name}"))?.parse::<f64>().ok();
            number("remaining").zip(number("limit")).is_some_and(|(left, limit)| left < limit * LOW_QUOTA_SHARE)
        })
    }

    /// Returns whether another page follows, given the number of items on the pages before this one.
    ///
    /// Gitea filters some lists after it has paged them, and gives only their total, so a short page proves nothing.
    pub(crate) fn has_next(&self, earlier_items: usize) -> bool {
        let total = header(&self.headers, "x-total-count").and_then(|total| total.parse::<usize>().ok());
        self.linked_page("next").is_some()
            || header(&self.headers, "x-next-page").is_some_and(|next| !next.is_empty())
            || total.is_some_and(|total| !self.items.is_empty() && earlier_items + self.items.len() < total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn response(status: StatusCode, body: &str) -> Response {
        Response { status, headers: HeaderMap::new(), body: Some(body.into()) }
    }

    #[test]
    fn every_form_of_explanation_is_passed_on() {
        for (body, message) in [
            (r#"{"message": "Unprocessable", "errors": ["diff too large"]}"#, "Unprocessable: diff too large"),
            (r#"{"message": "Invalid", "errors": [{"code": "custom", "message": "no line"}]}"#, "Invalid: no line"),
            (r#"{"error": "invalid_token", "error_description": "It has expired"}"#, "invalid_token: It has expired"),
            (r#"{"message": {"line_code": ["can't be blank"]}}"#, "can't be blank"),
            ("<html>", ""),
        ] {
            assert_eq!(response(StatusCode::BAD_REQUEST, body).error_message(), message);
        }
    }

    #[test]
    fn only_a_refusal_for_haste_is_a_rate_limit() {
        let wait = |body| response(StatusCode::UNPROCESSABLE_ENTITY, body).rate_limit_wait(Duration::MAX);
        assert_eq!(wait(r#"{"errors": [{"message": "was submitted too quickly"}]}"#), Some(Duration::MAX));
        assert_eq!(wait(r#"{"errors": ["Line could not be resolved"]}"#), None);
    }
}
