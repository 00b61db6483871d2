//! Keeping one request's outgoing calls under its deadline, and accounting for them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use precedent_domain::{Error, ErrorKind, Problem, Repo, Stage, StageUsage};
use uuid::Uuid;

use crate::blocking::run_blocking;
use crate::deadline::{Deadline, milliseconds};
use crate::metrics::{Metrics, timed_step};
use crate::request_context::RequestContext;

/// The number of calls in a row that must find a service down before a request stops calling it, and so fails quickly.
const MAX_CONSECUTIVE_OUTAGES: u32 = 8;

/// What a service is told along with each call.
#[derive(Debug, Clone)]
pub struct CallScope {
    pub deadline: Deadline,
    /// A service may reuse its work only between calls that have the same cache scope.
    pub cache_scope: String,
}

/// A service's answer, with what it cost.
#[derive(Debug, Clone, Default)]
pub struct Reply<T> {
    pub value: T,
    pub usage: CallUsage,
}

/// The model that answered a call, and what that cost. It is all empty for a service that has no model.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CallUsage {
    pub model: String,
    /// A key that changes whenever the model's answers might. Without one, answers are not cached.
    pub model_key: String,
    pub input_tokens: u32,
    pub cached_tokens: u32,
    pub output_tokens: u32,
    pub compute_ms: u32,
}

/// What all of a request's calls have used, in the form in which a result reports it.
#[derive(Debug, Clone, Default)]
pub struct UsageReport {
    pub usage: BTreeMap<String, StageUsage>,
    pub timings: BTreeMap<String, u32>,
}

/// Runs the calls of one request: under its deadline, counted, and with a circuit breaker for each service.
pub struct CallTracker {
    scope: CallScope,
    /// The metrics that time each step. Only a review has them, so that an import does not skew those times.
    step_metrics: Option<Arc<dyn Metrics>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    tallies: BTreeMap<Stage, Tally>,
    /// The time spent on finding context, which is the engine's own work.
    context_time: Option<Duration>,
    /// The problems that lie with a service or the store, rather than with a model's answer.
    outages: Vec<Problem>,
}

#[derive(Default)]
struct Tally {
    usage: StageUsage,
    work_ms: u32,
    consecutive_outages: u32,
    /// The error that all further calls get at once, after the circuit breaker has opened.
    breaker_error: Option<Error>,
}

impl CallTracker {
    /// Starts to track a request. Without a repository, the services reuse nothing beyond this request.
    pub fn new(deadline: &Deadline, repo: Option<&Repo>) -> Self {
        let cache_scope = repo.map_or_else(|| Uuid::new_v4().to_string(), Repo::to_string);
        Self {
            scope: CallScope { deadline: deadline.clone(), cache_scope },
            step_metrics: None,
            state: Mutex::default(),
        }
    }

    /// Starts to track a review, whose steps are also timed.
    pub(crate) fn for_review(context: &RequestContext, metrics: Arc<dyn Metrics>) -> Self {
        Self { step_metrics: Some(metrics), ..Self::new(&context.deadline, context.repo.as_ref()) }
    }

    pub fn scope(&self) -> &CallScope {
        &self.scope
    }

    pub fn deadline(&self) -> &Deadline {
        &self.scope.deadline
    }

    /// Makes one call to the service of `stage`, and counts what it used.
    pub async fn call<T>(
        &self,
        stage: Stage,
        call: impl Future<Output = Result<Reply<T>, Error>>,
    ) -> Result<Reply<T>, Error> {
        if let Some(error) = self.state.lock().tally(stage).breaker_error.clone() {
            return Err(error);
        }
        let started = Instant::now();
        let finished = self.step(stage, call).await;

        let mut state = self.state.lock();
        let tally = state.tally(stage);
        match &finished {
            Ok(Ok(reply)) => tally.count_call(&reply.usage, started.elapsed()),
            _ => tally.count_call(&CallUsage::default(), started.elapsed()),
        }
        let outcome = finished?;
        tally.update_breaker(outcome.as_ref().err());
        outcome.inspect_err(|error| state.remember_outage(error))
    }

    /// Runs one query of the store.
    pub async fn query<T>(&self, query: impl Future<Output = Result<T, impl Into<Error>>>) -> Result<T, Error> {
        let outcome = self.step(Stage::Store, query).await?.map_err(Into::into);
        outcome.inspect_err(|error| self.state.lock().remember_outage(error))
    }

    /// Runs `work` until the deadline, without counting it as a call. The only error is that time ran out.
    pub(crate) async fn step<T>(&self, stage: Stage, work: impl Future<Output = T>) -> Result<T, Error> {
        let work = self.deadline().run(work);
        match &self.step_metrics {
            Some(metrics) if !self.deadline().has_passed() => timed_step(&**metrics, stage.name(), work).await,
            _ => work.await,
        }
    }

    /// Runs a CPU-bound step of finding context.
    pub(crate) async fn find_context<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Error> {
        let timed_work = || {
            let started = Instant::now();
            let found = work();
            (found, started.elapsed())
        };
        let (found, duration) = self.step(Stage::Context, run_blocking(timed_work)).await?;
        *self.state.lock().context_time.get_or_insert_default() += duration;
        Ok(found)
    }

    /// Counts a call to `model` that the cache has saved.
    pub(crate) fn count_cached_call(&self, stage: Stage, model: &str) {
        let mut state = self.state.lock();
        let usage = &mut state.tally(stage).usage;
        usage.cached_calls += 1;
        usage.model = model.to_owned();
    }

    /// Whether a service or the store caused this problem, so that a later attempt might be spared it.
    pub(crate) fn was_outage(&self, problem: &Problem) -> bool {
        self.state.lock().outages.contains(problem)
    }

    pub fn report(&self) -> UsageReport {
        let state = self.state.lock();
        let mut report = UsageReport::default();
        if let Some(duration) = state.context_time {
            report.timings.insert("context_ms".to_owned(), milliseconds(duration));
        }
        for (stage, tally) in &state.tallies {
            report.usage.insert(stage.name().to_owned(), tally.usage.clone());
            report.timings.insert(format!("{}_ms", stage.name()), tally.work_ms);
        }
        report.timings.insert("total_ms".to_owned(), milliseconds(self.deadline().arrived().elapsed()));
        report
    }
}

impl State {
    fn tally(&mut self, stage: Stage) -> &mut Tally {
        self.tallies.entry(stage).or_default()
    }

    fn remember_outage(&mut self, error: &Error) {
        let problem = error.to_problem();
        if error.kind != ErrorKind::BadAnswer && !self.outages.contains(&problem) {
            self.outages.push(problem);
        }
    }
}

impl Tally {
    /// Counts a call. One that reports no compute time is charged the time that it took.
    fn count_call(&mut self, usage: &CallUsage, elapsed: Duration) {
        let work_ms = if usage.compute_ms > 0 { usage.compute_ms } else { milliseconds(elapsed) };
        self.work_ms = self.work_ms.saturating_add(work_ms);
        self.usage.calls += 1;
        self.usage.input_tokens = self.usage.input_tokens.saturating_add(usage.input_tokens);
        self.usage.cached_tokens = self.usage.cached_tokens.saturating_add(usage.cached_tokens);
        self.usage.output_tokens = self.usage.output_tokens.saturating_add(usage.output_tokens);
        if !usage.model.is_empty() {
            self.usage.model.clone_from(&usage.model);
        }
    }

    fn update_breaker(&mut self, error: Option<&Error>) {
        let Some(error) = error.filter(|error| error.kind == ErrorKind::Unavailable) else {
            self.consecutive_outages = 0;
            return;
        };
        self.consecutive_outages += 1;
        if self.consecutive_outages >= MAX_CONSECUTIVE_OUTAGES {
            self.breaker_error = Some(error.clone());
        }
    }
}
