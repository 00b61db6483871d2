//! The port through which the engine reports what it measures.

use std::time::Duration;

use precedent_domain::{Effort, Pass, Stage};
use tokio::time::Instant;
use tracing::Instrument;

/// The name of the step in which a hunk waits for its share of the models. Other steps are named after their [`Stage`].
pub const QUEUE_STEP: &str = "queue";

/// The one name under which calls of made-up tools are counted.
pub const UNKNOWN_TOOL: &str = "unknown";

/// Where measurements go.
pub trait Metrics: Send + Sync {
    fn record(&self, measurement: Measurement<'_>);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measurement<'a> {
    /// A step of a review has ended. Its duration includes any wait.
    Step {
        name: &'static str,
        duration: Duration,
    },
    /// The answer cache has been asked.
    CacheLookup {
        stage: Stage,
        is_hit: bool,
    },
    /// A piece of context has gone into a prompt.
    Snippet {
        kind: &'a str,
    },
    /// This many different secrets have been taken out of a change.
    RedactedSecrets(usize),
    FixAttempt(FixOutcome),
    ProofStep(ProofOutcome),
    /// A conversation has taken a turn that the cache did not have.
    Turn {
        effort: Effort,
        role: Pass,
    },
    /// A model has called a tool. The name of one that does not exist is [`UNKNOWN_TOOL`].
    ToolCall {
        effort: Effort,
        tool: &'static str,
    },
}

/// How an attempt at a repair has ended. The names label a metric.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum FixOutcome {
    Patch,
    /// The model gave no edit that passed the checks.
    Withheld,
    /// The request asked only for a ranking of the files.
    Located,
}

/// How one of the generator's steps in reproducing a finding has ended. The names label a metric.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum ProofOutcome {
    /// The model wrote a test.
    Written,
    /// The model gave no test that passed the checks.
    Withheld,
    /// A test has failed for its finding's reason.
    Confirmed,
    /// A test has failed for another reason.
    Rejected,
}

/// Runs one step of a review in a span of its own, and records how long it took.
pub async fn timed_step<T>(metrics: &dyn Metrics, name: &'static str, work: impl Future<Output = T>) -> T {
    let started = Instant::now();
    let outcome = work.instrument(tracing::info_span!("step", otel.name = name)).await;
    metrics.record(Measurement::Step { name, duration: started.elapsed() });
    outcome
}
