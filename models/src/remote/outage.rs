//! Waiting out a model server's restart or rate limit.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::failure::{Failure, Prospect};
use crate::deadline::has_time_for;

/// The jitter adds up to as much again, so that calls which failed together do not return together.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(200))
    .with_max_delay(Duration::from_secs(4))
    .with_jitter()
    .without_max_times();
/// The number of further attempts after a failure that is no outage.
const MAX_UNCERTAIN_RETRIES: u32 = 2;

/// What all calls to one server know of its health.
pub(super) struct OutageTracker {
    /// How long an outage is waited out (`models.outage_wait`).
    max_wait: Duration,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    has_ever_answered: bool,
    /// When calls first and last met the present outage.
    outage: Option<(Instant, Instant)>,
}

/// The retries of one request.
pub(super) struct Retries<'a> {
    tracker: &'a OutageTracker,
    first_failure: Option<Instant>,
    uncertain_retries: u32,
}

impl OutageTracker {
    pub(super) fn new(max_wait: Duration) -> Self {
        Self { max_wait, state: Mutex::default() }
    }

    /// Records that something is at the address, whatever it said.
    pub(super) fn record_response(&self) {
        self.state.lock().has_ever_answered = true;
    }

    pub(super) fn record_success(&self) {
        self.state.lock().outage = None;
    }

    pub(super) fn retries(&self) -> (impl Iterator<Item = Duration> + Send + Sync + Unpin + use<>, Retries<'_>) {
        (BACKOFF.build(), Retries { tracker: self, first_failure: None, uncertain_retries: 0 })
    }

    /// Records that a call has met an outage, and returns how long that has lasted.
    fn record_outage(&self) -> Duration {
        let now = Instant::now();
        let outage = &mut self.state.lock().outage;
        // An outage that no call has met for a whole wait may have ended, so this counts as a new one.
        let first_seen =
            outage.filter(|&(_, last_seen)| now - last_seen <= self.max_wait).map_or(now, |(first, _)| first);
        *outage = Some((first_seen, now));
        now - first_seen
    }
}

impl Retries<'_> {
    /// Returns the pause before the next attempt, or `None` to give up. `backoff` is the pause that we would choose.
    pub(super) fn pause_after(&mut self, failure: &Failure, backoff: Duration) -> Option<Duration> {
        let has_ever_answered = self.tracker.state.lock().has_ever_answered;
        let pause = failure.stated_pause().map_or(backoff, |stated| stated + backoff.min(Duration::from_secs(1)));
        let is_worth_waiting = match failure.prospect(has_ever_answered) {
            Prospect::None => false,
            Prospect::Uncertain => {
                self.uncertain_retries += 1;
                self.uncertain_retries <= MAX_UNCERTAIN_RETRIES && pause <= self.tracker.max_wait
            }
            Prospect::AfterOutage => {
                // Other calls may succeed between this one's failures, if it is this one that brings the server down.
                let own_wait = self.first_failure.get_or_insert_with(Instant::now).elapsed();
                self.tracker.record_outage().max(own_wait) + pause <= self.tracker.max_wait
            }
        };
        (is_worth_waiting && has_time_for(pause)).then_some(pause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::with_timeout;

    const MINUTE: Duration = Duration::from_mins(1);

    /// Returns how long a call waits for a server that refuses every connection.
    async fn time_to_give_up(tracker: &OutageTracker) -> Duration {
        let started = Instant::now();
        let refused = Failure::Transport { cause: "refused".into(), is_timeout: false };
        let (mut backoff, mut retries) = tracker.retries();
        while let Some(pause) = retries.pause_after(&refused, backoff.next().unwrap()) {
            tokio::time::sleep(pause).await;
        }
        started.elapsed()
    }

    #[tokio::test(start_paused = true)]
    async fn an_address_that_has_never_answered_fails_within_seconds() {
        assert!(time_to_give_up(&OutageTracker::new(MINUTE)).await < Duration::from_secs(2));
    }

    #[tokio::test(start_paused = true)]
    async fn an_outage_is_waited_out_once_and_not_by_every_call() {
        let tracker = OutageTracker::new(MINUTE);
        tracker.record_response();
        assert!((50..=60).contains(&time_to_give_up(&tracker).await.as_secs()));
        assert!(time_to_give_up(&tracker).await < Duration::from_secs(10));

        tracker.record_success();
        assert!((50..=60).contains(&time_to_give_up(&tracker).await.as_secs()));
    }

    #[tokio::test(start_paused = true)]
    async fn the_wait_ends_in_time_to_tell_the_caller_why() {
        let tracker = OutageTracker::new(10 * MINUTE);
        tracker.record_response();
        assert!((48..58).contains(&with_timeout(Some(MINUTE), time_to_give_up(&tracker)).await.as_secs()));
    }
}
