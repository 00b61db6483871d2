//! Why a request to a model server failed, and what that says about trying again.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use reqwest::StatusCode;
use serde_json::Value;

/// Declares case-insensitive regular expressions that are compiled on first use.
macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $pattern:literal;)*) => {$(
        $(#[$doc])*
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new(concat!("(?i)", $pattern)).expect("the pattern is valid"));
    )*};
}

patterns! {
    /// The words by which a proxy or a dying engine reports an outage as HTTP 500.
    OUTAGE = r"connection ?error|cannot connect|connection refused|enginedead|enginecore|unavailable|overloaded|shutting down|loading model|unexpectedly stopped|\bEOF\b|connection reset";
    /// The words by which llama.cpp and LiteLLM report a refusal as HTTP 500.
    UNSUPPORTED = r"unsupported|not support|requires --|response_format|json_schema|grammar|required for format";
    OVERFLOW = r"context.(?:length|size|window)|maximum model length|(?:prompt|input) is too long";
    STATED_WINDOW = r#"(?:maximum context length is|maximum model length of|context length is only|context (?:length|size) \(|"n_ctx":) ?(\d+)"#;
    STATED_ANSWER_LIMIT = r"(?:supports at most|max_\w*tokens\W+(?:must be less than or equal to|must be at most|\d+ >|is \[1,)) ?(\d+)";
    /// The words by which OpenAI reports, as HTTP 400, that a model's reasoning has used up its tokens.
    OUT_OF_TOKENS = r"output limit was reached";
    STATED_PAUSE = r"(?:try again|retry) (?:in|after) ((?:\d+(?:\.\d+)? ?(?:ms|milliseconds?|seconds?|minutes?|s|m) ?)+)";
}

/// The reason why a request got no usable answer.
#[derive(Debug)]
pub(super) enum Failure {
    /// No whole response arrived.
    Transport {
        cause: String,
        is_timeout: bool,
    },
    TooLarge,
    /// The server ended its answer early, as vLLM does when it is stopped.
    Aborted,
    Status(ErrorResponse),
}

/// A response whose status is not a success.
#[derive(Debug)]
pub(super) struct ErrorResponse {
    pub(super) status: StatusCode,
    /// The pause that the headers ask for.
    pub(super) retry_after: Option<Duration>,
    /// The parsed body, or the body as a string if it is not JSON.
    pub(super) body: Value,
}

/// What may come of sending a request again as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Prospect {
    /// It will fail again.
    None,
    /// It may work, but the fault may as well lie with this request.
    Uncertain,
    /// It will work once a restart or a rate limit is over.
    AfterOutage,
}

impl Failure {
    pub(super) fn prospect(&self, has_ever_answered: bool) -> Prospect {
        match self {
            Self::TooLarge => Prospect::None,
            Self::Aborted => Prospect::AfterOutage,
            Self::Transport { .. } if has_ever_answered => Prospect::AfterOutage,
            // The address is more likely wrong than restarting.
            Self::Transport { is_timeout: true, .. } => Prospect::None,
            Self::Transport { .. } => Prospect::Uncertain,
            Self::Status(response) => response.prospect(),
        }
    }

    /// Returns the pause that the server asks for, in a header or in words.
    pub(super) fn stated_pause(&self) -> Option<Duration> {
        let Self::Status(response) = self else { return None };
        response.retry_after.or_else(|| {
            let words = STATED_PAUSE.captures(&response.text())?[1].replace("milliseconds", "ms").replace(' ', "");
            humantime::parse_duration(&words).ok()
        })
    }
}

/// Returns the status of an error that a proxy has sent as a success, because it had already sent the headers.
pub(super) fn status_in_body(body: &Value) -> Option<StatusCode> {
    let error = if body["object"] == "error" { body } else { &body["error"] };
    let has_result = body["choices"].get(0).is_some() || body["data"].is_array();
    if has_result || (error.is_null() && !body["choices"].is_array() && body != "") {
        return None;
    }
    let code = error["code"].to_string().trim_matches('"').parse().ok().filter(|code| (400..600).contains(code));
    let text = error.to_string().to_lowercase().replace('_', " ");
    let guess = if text.contains("rate limit") {
        429
    } else if text.contains("invalid request") {
        400
    } else {
        500
    };
    StatusCode::from_u16(code.unwrap_or(guess)).ok()
}

impl ErrorResponse {
    /// Returns the whole body as text. Servers nest their messages in many ways, and a proxy quotes the server behind it.
    pub(super) fn text(&self) -> String {
        self.body.to_string()
    }

    /// Whether the server is up, and objects to something in the request.
    pub(super) fn is_refusal(&self) -> bool {
        match self.status.as_u16() {
            400 | 413 | 422 => true,
            // OpenRouter says this of a field that no provider of the model takes.
            404 => self.text().contains("requested parameters"),
            500 | 501 => UNSUPPORTED.is_match(&self.text()) || self.is_overflow(),
            _ => false,
        }
    }

    /// Whether the server might take the same conversation in a request with other fields.
    pub(super) fn is_about_form(&self) -> bool {
        self.is_refusal()
            && !self.is_overflow()
            && !self.is_content_filter()
            && !self.is_out_of_tokens()
            && self.stated_answer_limit().is_none()
    }

    /// Whether the prompt and its answer do not fit the model's window.
    pub(super) fn is_overflow(&self) -> bool {
        self.status == StatusCode::PAYLOAD_TOO_LARGE || OVERFLOW.is_match(&self.text())
    }

    pub(super) fn is_out_of_tokens(&self) -> bool {
        OUT_OF_TOKENS.is_match(&self.text())
    }

    pub(super) fn is_content_filter(&self) -> bool {
        self.body["error"]["code"] == "content_filter"
    }

    pub(super) fn stated_window(&self) -> Option<u32> {
        STATED_WINDOW.captures(&self.text())?[1].parse().ok()
    }

    /// Returns the most tokens that the model can write, if the request asked for more.
    pub(super) fn stated_answer_limit(&self) -> Option<u32> {
        STATED_ANSWER_LIMIT.captures(&self.text())?[1].parse().ok()
    }

    fn prospect(&self) -> Prospect {
        match self.status.as_u16() {
            _ if self.is_refusal() => Prospect::None,
            // OpenAI reports an unpaid bill as a rate limit.
            429 if self.text().contains("insufficient_quota") => Prospect::None,
            408 | 429 | 502 | 503 | 504 | 520..=524 | 529 => Prospect::AfterOutage,
            500 if OUTAGE.is_match(&self.text()) => Prospect::AfterOutage,
            500.. => Prospect::Uncertain,
            _ => Prospect::None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn response(status: u16, message: &str) -> ErrorResponse {
        let body = json!({"error": {"message": message}});
        ErrorResponse { status: StatusCode::from_u16(status).unwrap(), retry_after: None, body }
    }

    #[test]
    fn a_pause_is_read_from_the_words_of_each_service() {
        for (message, milliseconds) in [
            ("Rate limit reached. Please try again in 1.5s. Visit…", 1500),
            ("Please try again in 20ms.", 20),
            ("Please try again in 1m12s.", 72_000),
            ("Please retry after 7 seconds.", 7000),
        ] {
            assert_eq!(
                Failure::Status(response(429, message)).stated_pause(),
                Some(Duration::from_millis(milliseconds))
            );
        }
    }

    #[test]
    fn only_a_restart_or_a_rate_limit_is_waited_out() {
        for (status, message, prospect) in [
            (503, "Loading model", Prospect::AfterOutage),
            (500, "litellm.InternalServerError: OpenAIException - Connection error.", Prospect::AfterOutage),
            (500, "index out of range", Prospect::Uncertain),
            (500, "tools param requires --jinja flag", Prospect::None),
            (429, "insufficient_quota", Prospect::None),
            (401, "no key", Prospect::None),
        ] {
            assert_eq!(response(status, message).prospect(), prospect, "{message}");
        }
    }

    #[test]
    fn a_window_is_read_from_the_words_of_each_server() {
        for message in [
            "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens",
            "request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it",
            "The input (5000 tokens) is longer than the model's context length (4096 tokens).",
        ] {
            assert!(response(400, message).is_overflow(), "{message}");
            assert_eq!(response(400, message).stated_window(), Some(4096), "{message}");
        }
    }
}
