//! A limit on events per minute, which allows a whole minute's worth at once.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

const MINUTE: Duration = Duration::from_mins(1);

#[derive(Debug)]
pub(super) struct Bucket {
    interval: Duration,
    /// When the events so far would have ended, had they been evenly spaced.
    paid_until: Option<Instant>,
}

impl Bucket {
    pub(super) fn new(per_minute: NonZeroU32) -> Self {
        Self { interval: MINUTE / per_minute.get(), paid_until: None }
    }

    /// Counts an event, or says how long it is until there is room for one.
    pub(super) fn take(&mut self, now: Instant) -> Result<(), Duration> {
        let paid_until = self.paid_until.map_or(now, |until| until.max(now)) + self.interval;
        if paid_until > now + MINUTE {
            return Err(paid_until - (now + MINUTE));
        }
        self.paid_until = Some(paid_until);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_allowed_and_idle_time_saves_up_no_more_than_one() {
        let (mut bucket, start) = (Bucket::new(NonZeroU32::new(2).unwrap()), Instant::now());
        let waits = [0, 0, 0, 20, 30, 30, 900, 900, 900]
            .map(|second| bucket.take(start + Duration::from_secs(second)).err().map_or(0, |wait| wait.as_secs()));
        assert_eq!(waits, [0, 0, 30, 10, 0, 30, 0, 0, 30]);
    }
}
