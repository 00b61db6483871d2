//! The one deadline of a call, which every step under it shares.

use std::time::Duration;

use precedent_platform::grpc;
use precedent_review::{Loss, Problem, Stage};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Status};

/// Bounds on the time that is kept back for storing and sending the result.
const MARGIN: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(2));
const MAX_POSTING: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub(crate) struct Deadline {
    pub(crate) arrived: Instant,
    /// When work stops.
    work_ends: Instant,
    /// When the answer must leave.
    pub(crate) answer_due: Instant,
    halt: CancellationToken,
}

/// Why a step gave no result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Fault {
    pub(crate) problem: Problem,
    pub(crate) kind: FaultKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FaultKind {
    Deadline,
    /// A model answered, but unusably. Asking again may help.
    BadAnswer,
    /// The service is set up in a way that rules the call out.
    Unsupported,
    Other,
}

#[derive(Clone)]
struct Arrival(Instant);

/// The caller's clock runs while a large request is still being received.
pub(crate) fn stamp_arrival(mut request: Request<()>) -> Request<()> {
    request.extensions_mut().insert(Arrival(Instant::now()));
    request
}

impl Deadline {
    pub(crate) fn of<T>(request: &Request<T>, default: Duration, halt: CancellationToken) -> Self {
        let arrived = request.extensions().get().map_or_else(Instant::now, |&Arrival(at)| at);
        Self::after(arrived, grpc::deadline(request).unwrap_or(default), halt)
    }

    /// For work that no caller waits for.
    pub(crate) fn from_now(timeout: Duration) -> Self {
        Self::after(Instant::now(), timeout, CancellationToken::new())
    }

    fn after(arrived: Instant, timeout: Duration, halt: CancellationToken) -> Self {
        let margin = (timeout / 10).clamp(MARGIN.0, MARGIN.1).min(timeout);
        Self { arrived, work_ends: arrived + (timeout - margin), answer_due: arrived + (timeout - margin / 2), halt }
    }

    /// The same, with work ending early enough to post its result.
    pub(crate) fn before_posting(&self) -> Self {
        Self { work_ends: self.work_ends - ((self.work_ends - self.arrived) / 5).min(MAX_POSTING), ..self.clone() }
    }

    pub(crate) fn has_passed(&self) -> bool {
        self.halt.is_cancelled() || Instant::now() >= self.work_ends
    }

    /// Runs `step` until the deadline, and then drops it, which cancels any call that it has open.
    pub(crate) async fn bound<T>(&self, step: impl Future<Output = T>) -> Result<T, Fault> {
        if self.has_passed() {
            return Err(self.fault());
        }
        let outcome = self.halt.run_until_cancelled(tokio::time::timeout_at(self.work_ends, step)).await;
        outcome.and_then(Result::ok).ok_or_else(|| self.fault())
    }

    /// The time limit for a call to another service. It is a little longer, so that ours is the one that is reported.
    pub(crate) fn for_peer(&self) -> Duration {
        self.work_ends.saturating_duration_since(Instant::now()) + MARGIN.1
    }

    pub(crate) fn fault(&self) -> Fault {
        let message = match self.halt.is_cancelled() {
            true => "the gateway was shut down before the work was done; try again",
            false => {
                "time ran out before the work was done; allow more with --timeout, the call's deadline or `review.timeout`"
            }
        };
        Fault { problem: Problem::new(Stage::Gateway, message), kind: FaultKind::Deadline }
    }
}

impl Fault {
    pub(crate) fn new(stage: Stage, kind: FaultKind, message: impl ToString) -> Self {
        Self { problem: Problem::new(stage, message.to_string()), kind }
    }

    pub(crate) fn loss(&self) -> Loss {
        if self.kind == FaultKind::Deadline { Loss::Deadline } else { Loss::Error }
    }
}

impl From<Fault> for Status {
    fn from(Fault { problem, kind }: Fault) -> Self {
        let message = format!("{}: {}", problem.stage, problem.message);
        match kind {
            FaultKind::Deadline => Status::deadline_exceeded(message),
            FaultKind::BadAnswer => Status::aborted(message),
            FaultKind::Unsupported => Status::failed_precondition(message),
            FaultKind::Other => Status::unavailable(message),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn work_stops_shortly_before_the_callers_deadline_or_else_the_default() {
        let seconds = Duration::from_secs;
        for (request, expected) in [
            (grpc::with_timeout((), seconds(10)), seconds(9)),
            (grpc::with_timeout((), seconds(3600)), seconds(3598)),
            (grpc::with_timeout((), Duration::from_millis(1)), Duration::ZERO),
            (Request::new(()), seconds(58)),
        ] {
            let deadline = Deadline::of(&request, seconds(60), CancellationToken::new());
            let fault = deadline.bound(std::future::pending::<()>()).await.unwrap_err();
            assert_eq!((fault.kind, deadline.arrived.elapsed()), (FaultKind::Deadline, expected));
        }
    }
}
