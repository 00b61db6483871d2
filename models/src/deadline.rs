//! The deadline of the call that a model is working for.

use std::time::Duration;

use tokio::time::Instant;

/// How long before its caller's time limit a model stops waiting for a server. The gateway stops two seconds before the
/// limit that it sends, and should still hear the cause.
const MARGIN: Duration = Duration::from_millis(2500);

tokio::task_local! {
    static DEADLINE: Option<Instant>;
}

/// Runs `work` so that a model in it gives up on a failing server before `timeout` has passed, and says what is wrong.
pub async fn with_timeout<T>(timeout: Option<Duration>, work: impl Future<Output = T>) -> T {
    DEADLINE.scope(timeout.map(|timeout| Instant::now() + timeout.saturating_sub(MARGIN)), work).await
}

/// Returns whether a pause of this length would end before the deadline, if there is one.
pub(crate) fn has_time_for(pause: Duration) -> bool {
    let deadline = DEADLINE.try_with(|deadline| *deadline).ok().flatten();
    deadline.is_none_or(|deadline| pause < deadline.saturating_duration_since(Instant::now()))
}
