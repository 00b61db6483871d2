//! The one deadline of a request, which all its steps share.

use std::time::Duration;

use precedent_domain::{Error, ErrorKind, Stage};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

/// Work stops a tenth of the time early, within these bounds, so that the result can still be stored and sent.
const MIN_MARGIN: Duration = Duration::from_millis(100);
const MAX_MARGIN: Duration = Duration::from_secs(2);
/// A review that will be posted stops a fifth of the time earlier still, up to this much.
const MAX_POSTING_TIME: Duration = Duration::from_secs(30);

/// When a request's work must stop, and when its answer must leave.
#[derive(Debug, Clone)]
pub struct Deadline {
    arrived: Instant,
    work_ends: Instant,
    answer_due: Instant,
    shutdown: CancellationToken,
}

impl Deadline {
    /// Makes the deadline of a call. Cancelling `shutdown` makes it pass at once.
    pub fn new(arrived: Instant, timeout: Duration, shutdown: CancellationToken) -> Self {
        let margin = (timeout / 10).clamp(MIN_MARGIN, MAX_MARGIN).min(timeout);
        let work_ends = arrived + (timeout - margin);
        let answer_due = arrived + (timeout - margin / 2);
        Self { arrived, work_ends, answer_due, shutdown }
    }

    /// Makes the deadline of work that no caller waits for.
    pub fn from_now(timeout: Duration) -> Self {
        Self::new(Instant::now(), timeout, CancellationToken::new())
    }

    /// Returns a deadline whose work ends early enough to post the result on a forge or in chat.
    pub fn leaving_time_to_post(&self) -> Self {
        let posting_time = ((self.work_ends - self.arrived) / 5).min(MAX_POSTING_TIME);
        Self { work_ends: self.work_ends - posting_time, ..self.clone() }
    }

    /// Returns a deadline whose work ends once `share`, from 0 to 1, of the time that is now left has passed.
    pub(crate) fn after_share(&self, share: f64) -> Self {
        let now = Instant::now().min(self.work_ends);
        Self { work_ends: now + (self.work_ends - now).mul_f64(share), ..self.clone() }
    }

    pub fn arrived(&self) -> Instant {
        self.arrived
    }

    /// Returns the time by which the answer must leave, which is shortly after work has stopped.
    pub fn answer_due(&self) -> Instant {
        self.answer_due
    }

    pub fn has_passed(&self) -> bool {
        self.shutdown.is_cancelled() || Instant::now() >= self.work_ends
    }

    /// Runs `step` until the deadline, and then drops it, which cancels any call that it has open.
    pub async fn run<T>(&self, step: impl Future<Output = T>) -> Result<T, Error> {
        if self.has_passed() {
            return Err(self.error());
        }
        match self.shutdown.run_until_cancelled(tokio::time::timeout_at(self.work_ends, step)).await {
            Some(Ok(value)) => Ok(value),
            Some(Err(_)) | None => Err(self.error()),
        }
    }

    /// Returns the time limit to send to another service. It is a little longer than ours, so that ours is reported.
    pub fn timeout_for_peer(&self) -> Duration {
        self.work_ends.saturating_duration_since(Instant::now()) + MAX_MARGIN
    }

    /// Returns the error of work that the deadline has cut off.
    pub fn error(&self) -> Error {
        let message = if self.shutdown.is_cancelled() {
            "the gateway was shut down before the work was done; try again"
        } else {
            "time ran out before the work was done; allow more with --timeout, the call's deadline or `review.timeout`"
        };
        Error::at(Stage::Gateway, ErrorKind::DeadlineExceeded, message)
    }
}

/// Converts a duration to the unit of a review's timings.
pub fn milliseconds(duration: Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn work_stops_shortly_before_the_callers_deadline() {
        let seconds = Duration::from_secs;
        for (timeout, expected) in [
            (seconds(10), seconds(9)),
            (seconds(60), seconds(58)),
            (seconds(3600), seconds(3598)),
            (Duration::from_millis(1), Duration::ZERO),
        ] {
            let deadline = Deadline::from_now(timeout);
            let error = deadline.run(std::future::pending::<()>()).await.unwrap_err();
            assert_eq!(error.kind, ErrorKind::DeadlineExceeded);
            assert_eq!(deadline.arrived().elapsed(), expected);
        }
    }
}
