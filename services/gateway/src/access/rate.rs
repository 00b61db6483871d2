//! A limit on events per minute, which allows a whole minute's worth at once.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

const MINUTE: Duration = Duration::from_mins(1);

/// A token bucket, in the form of the generic cell rate algorithm.
#[derive(Debug)]
pub(super) struct RateLimiter {
    interval: Duration,
    /// The time at which the bucket will be full again.
    refilled_at: Option<Instant>,
}

impl RateLimiter {
    pub(super) fn new(per_minute: NonZeroU32) -> Self {
        Self { interval: MINUTE / per_minute.get(), refilled_at: None }
    }

    /// Counts an event, or returns how long it is until there is room for one.
    pub(super) fn try_acquire(&mut self, now: Instant) -> Result<(), Duration> {
        let refilled_at = self.refilled_at.unwrap_or(now).max(now) + self.interval;
        let latest_allowed = now + MINUTE;
        if refilled_at > latest_allowed {
            return Err(refilled_at - latest_allowed);
        }
        self.refilled_at = Some(refilled_at);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_allowed_and_idle_time_saves_up_no_more_than_one() {
        let mut limiter = RateLimiter::new(NonZeroU32::new(2).unwrap());
        let start = Instant::now();
        let wait_at =
            |second| limiter.try_acquire(start + Duration::from_secs(second)).err().unwrap_or_default().as_secs();
        let waits = [0, 0, 0, 20, 30, 30, 900, 900, 900].map(wait_at);
        assert_eq!(waits, [0, 0, 30, 10, 0, 30, 0, 0, 30]);
    }
}
