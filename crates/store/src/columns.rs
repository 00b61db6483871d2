//! Rust values in the forms that the columns hold.

use std::time::{Duration, SystemTime};

/// Replaces NUL, which PostgreSQL's text cannot hold, with U+FFFD, which is what Markdown shows for it.
///
/// SQLite gets the same text, so that the two databases behave alike.
pub fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

pub(crate) fn unix_seconds(time: SystemTime) -> i64 {
    since_epoch(time).as_secs() as i64
}

pub(crate) fn unix_micros(time: SystemTime) -> i64 {
    since_epoch(time).as_micros() as i64
}

/// Returns the time before which a row has expired, if rows are kept for `retention`.
pub(crate) fn expiry(now: SystemTime, retention: Duration) -> SystemTime {
    SystemTime::UNIX_EPOCH + since_epoch(now).saturating_sub(retention)
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}
