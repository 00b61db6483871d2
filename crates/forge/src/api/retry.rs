//! Decides whether and when a failed request is sent again.
//!
//! A request is retried up to four times. The wait after an outage is 1, 2, 4 and 8 seconds. The wait after a rate limit
//! is what the forge asks for, or else that many minutes. A wait that would pass the caller's deadline is not begun.
//!
//! A request that creates something is sent again only if the forge cannot have acted on it: after a rate limit, a
//! failure to connect, or an expired token.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use precedent_settings::HttpUrl;
use tokio::time::Instant;

use crate::error::Error;

const MAX_RETRIES: usize = 4;

/// One sending of a request.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    earlier_attempts: u32,
}

impl Attempt {
    pub(super) fn is_first(self) -> bool {
        self.earlier_attempts == 0
    }

    pub(super) fn outage_wait(self) -> Duration {
        Duration::from_secs(1 << self.earlier_attempts)
    }

    pub(super) fn default_rate_limit_wait(self) -> Duration {
        self.outage_wait() * 60
    }
}

/// The reason why an attempt failed.
pub(super) enum AttemptError {
    /// Another attempt would fail in the same way.
    Permanent(Error),
    /// The forge no longer accepts an app's token. The next attempt gets a new one, and needs no wait.
    TokenExpired,
    Transient {
        /// What the forge did, as the rest of a sentence that starts with its URL.
        cause: String,
        wait: Duration,
        /// Whether the forge may have carried out the request all the same.
        may_have_acted: bool,
    },
}

pub(super) struct RetryPolicy<'a> {
    /// The URL that names the forge in logs and errors.
    pub(super) url: &'a HttpUrl,
    pub(super) deadline: Instant,
    /// Whether sending the request twice does no harm.
    pub(super) is_idempotent: bool,
}

impl RetryPolicy<'_> {
    /// Calls `send` until it succeeds or may not be called again.
    pub(super) async fn run<T, F>(&self, mut send: impl FnMut(Attempt) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, AttemptError>>,
    {
        let mut earlier_attempts = 0;
        let next_attempt = || {
            let attempt = Attempt { earlier_attempts };
            earlier_attempts += 1;
            send(attempt)
        };
        // The builder only counts the retries. Each failure brings its own wait, which the last one reports.
        next_attempt
            .retry(ConstantBuilder::new().with_max_times(MAX_RETRIES))
            .adjust(|error, next_retry| next_retry.and(self.wait_before_retry(error)))
            .notify(|error, wait| {
                if let AttemptError::Transient { cause, .. } = error {
                    tracing::info!("{} {cause}. Waiting {} s.", self.url, wait.as_secs());
                }
            })
            .await
            .map_err(|error| self.give_up(error))
    }

    /// Returns how long to wait before the request is sent again, or `None` if it must not be.
    fn wait_before_retry(&self, error: &AttemptError) -> Option<Duration> {
        match *error {
            AttemptError::Permanent(_) => None,
            AttemptError::TokenExpired => Some(Duration::ZERO),
            AttemptError::Transient { wait, may_have_acted, .. } => {
                let is_safe = self.is_idempotent || !may_have_acted;
                let has_time = wait < self.deadline.saturating_duration_since(Instant::now());
                (is_safe && has_time).then_some(wait)
            }
        }
    }

    fn give_up(&self, error: AttemptError) -> Error {
        match error {
            AttemptError::Permanent(error) => error,
            AttemptError::TokenExpired => Error::Failed(format!("{} does not accept the app's token", self.url)),
            AttemptError::Transient { cause, wait, .. } => {
                Error::Failed(format!("{} {cause}; try again in {} s", self.url, wait.as_secs()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outage(attempt: Attempt) -> AttemptError {
        AttemptError::Transient { cause: "answered 502".to_owned(), wait: attempt.outage_wait(), may_have_acted: true }
    }

    fn rate_limit(attempt: Attempt) -> AttemptError {
        let wait = attempt.default_rate_limit_wait();
        AttemptError::Transient { cause: "is limiting".to_owned(), wait, may_have_acted: false }
    }

    /// Runs a request that always fails. Returns the second at which each attempt began, and the final message.
    async fn run(is_idempotent: bool, seconds_left: u64, fail: fn(Attempt) -> AttemptError) -> (Vec<u64>, String) {
        let url = "https://forge.invalid".parse().unwrap();
        let start = Instant::now();
        let policy = RetryPolicy { url: &url, deadline: start + Duration::from_secs(seconds_left), is_idempotent };
        let mut seconds = Vec::new();
        let send = |attempt| {
            seconds.push(start.elapsed().as_secs());
            std::future::ready(Err::<(), _>(fail(attempt)))
        };
        let error = policy.run(send).await.unwrap_err();
        (seconds, error.to_string())
    }

    #[tokio::test(start_paused = true)]
    async fn an_outage_is_retried_four_times_with_doubling_waits() {
        let (seconds, message) = run(true, 3600, outage).await;
        assert_eq!(seconds, [0, 1, 3, 7, 15]);
        assert_eq!(message, "https://forge.invalid answered 502; try again in 16 s");
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_that_creates_is_repeated_only_if_the_forge_cannot_have_acted() {
        assert_eq!(run(false, 3600, outage).await.0, [0]);
        assert_eq!(run(false, 3600, rate_limit).await.0, [0, 60, 180, 420, 900]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_wait_that_would_pass_the_deadline_is_not_begun() {
        let (seconds, message) = run(true, 100, rate_limit).await;
        assert_eq!(seconds, [0, 60]);
        assert_eq!(message, "https://forge.invalid is limiting; try again in 120 s");
    }

    #[tokio::test(start_paused = true)]
    async fn an_expired_token_costs_an_attempt_but_no_wait() {
        let fail = |attempt: Attempt| if attempt.is_first() { AttemptError::TokenExpired } else { outage(attempt) };
        assert_eq!(run(true, 3600, fail).await.0, [0, 0, 2, 6, 14]);
    }
}
