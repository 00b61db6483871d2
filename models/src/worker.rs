//! Runs a built-in model on threads of its own. Requests wait in a bounded queue, and the model's [`Scheduler`] works
//! on them one forward pass at a time.
//!
//! A model has one thread for each core that the process may use, or `RAYON_NUM_THREADS`.

use std::future::Future;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use precedent_telemetry::metrics::GaugeGuard;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SetOnce, mpsc, oneshot};
use tracing::Span;

use crate::error::Error;
use crate::metrics::ModelMetrics;

/// The most requests that one model holds at once. That is room for every hunk and revision that a gateway with
/// default settings has in flight.
const MAX_REQUESTS: usize = 512;

/// The first failed test of a device. It is one for the process, because all its models share one CUDA context.
static DEVICE_FAILURE: SetOnce<Error> = SetOnce::const_new();

/// Waits until a built-in model finds that its device no longer works, which only a restart of the process can mend.
pub async fn device_failure() -> Error {
    DEVICE_FAILURE.wait().await.clone()
}

/// The policy that decides what goes into each forward pass of one model.
pub(crate) trait Scheduler: Send + 'static {
    type Input: Send + 'static;
    type Output: Send + 'static;

    /// Takes a new request.
    fn add(&mut self, input: Self::Input, request: RequestHandle<Self::Output>);

    /// Drops the cancelled requests, and makes one forward pass. Returns whether any request is left.
    fn step(&mut self) -> bool;

    /// Drops every request, to recover from a panic.
    fn clear(&mut self);

    /// Tests the model's device with work whose result is known.
    fn test_device(&self) -> candle_core::Result<()>;
}

/// A value that is computed when it is first awaited. If that caller gives up, the next goes on from there.
pub(crate) type Lazy<T> = Shared<BoxFuture<'static, Result<T, Error>>>;

/// A request's output, with its share of the model's time.
pub(crate) type Reply<T> = Result<(T, Duration), Error>;

/// A scheduler's link to the caller who is waiting for one output. Dropping it fails the request.
pub(crate) struct RequestHandle<T> {
    /// The channel to the caller, until the request has finished.
    reply: Option<oneshot::Sender<Reply<T>>>,
    metrics: ModelMetrics,
    caller_span: Span,
    /// The time of the request's arrival, until its first forward pass.
    waiting_since: Option<Instant>,
    phase: Phase,
    compute_time: Duration,
    /// The request's place among the [`MAX_REQUESTS`].
    permit: Option<OwnedSemaphorePermit>,
}

/// The telemetry that shows a request as either waiting or running, for as long as this value lives.
struct Phase {
    _gauge: GaugeGuard,
    span: Span,
}

impl<T> RequestHandle<T> {
    /// Returns a handle, and the caller's end of it. Dropping that end cancels the request.
    pub(crate) fn new(metrics: &ModelMetrics) -> (Self, oneshot::Receiver<Reply<T>>) {
        let (reply, receiver) = oneshot::channel();
        let handle = Self {
            reply: Some(reply),
            metrics: metrics.clone(),
            caller_span: Span::current(),
            waiting_since: Some(Instant::now()),
            phase: Phase {
                _gauge: GaugeGuard::new(&metrics.waiting_requests),
                span: tracing::info_span!("wait for the model"),
            },
            compute_time: Duration::ZERO,
            permit: None,
        };
        (handle, receiver)
    }

    /// Returns whether the request has neither finished nor been cancelled.
    pub(crate) fn is_active(&self) -> bool {
        self.reply.as_ref().is_some_and(|reply| !reply.is_closed())
    }

    /// Records that the request has left the queue. Only the first call has an effect.
    pub(crate) fn mark_running(&mut self) {
        let Some(since) = self.waiting_since.take() else { return };
        self.metrics.queue_seconds.observe(since.elapsed().as_secs_f64());
        self.phase = Phase {
            _gauge: GaugeGuard::new(&self.metrics.running_requests),
            span: tracing::info_span!(parent: &self.caller_span, "compute"),
        };
        self.phase.span.in_scope(|| tracing::debug!("started work"));
    }

    /// Adds the request's share of a forward pass, in which it had `rows` of the `batch_rows`.
    pub(crate) fn add_compute_time(&mut self, pass_time: Duration, rows: usize, batch_rows: usize) {
        self.compute_time += pass_time.mul_f64(rows as f64 / batch_rows.max(1) as f64);
    }

    /// Sends the outcome to the caller. Only the first call has an effect.
    pub(crate) fn finish(&mut self, outcome: Result<T, Error>) {
        let Some(reply) = self.reply.take() else { return };
        let error = outcome.as_ref().err().map(tracing::field::display);
        self.phase.span.in_scope(|| tracing::debug!(took = ?self.compute_time, error, "ended work"));
        // Sending fails only if the caller has gone.
        let _ = reply.send(outcome.map(|output| (output, self.compute_time)));
    }
}

impl<T> Drop for RequestHandle<T> {
    fn drop(&mut self) {
        let error = if self.is_active() { Error::panicked() } else { Error::Cancelled };
        self.finish(Err(error));
    }
}

/// What the async side asks of a model's thread.
#[expect(clippy::large_enum_variant, reason = "nearly every task is a request")]
enum Task<S: Scheduler> {
    Request(S::Input, RequestHandle<S::Output>),
    TestDevice,
}

/// The async side of a built-in model, which loads it on first use and queues requests for its scheduler.
pub(crate) struct Worker<S: Scheduler> {
    queue: Lazy<mpsc::UnboundedSender<Task<S>>>,
    permits: Arc<Semaphore>,
    pub(crate) metrics: ModelMetrics,
}

impl<S: Scheduler> Worker<S> {
    /// Creates a worker. `load` is not polled before the model is needed.
    pub(crate) fn new(metrics: ModelMetrics, load: impl Future<Output = Result<S, Error>> + Send + 'static) -> Self {
        let start = async {
            let scheduler = load.await?;
            let (sender, receiver) = mpsc::unbounded_channel();
            // In a shared pool, a thread that waits for its own model's work could take up all of another's.
            let pool =
                rayon::ThreadPoolBuilder::new().thread_name(|_| "model".to_owned()).build().map_err(Error::compute)?;
            std::thread::Builder::new()
                .spawn(move || pool.install(|| run_scheduler(scheduler, receiver)))
                .map_err(Error::compute)?;
            Ok(sender)
        };
        Self { queue: start.boxed().shared(), permits: Arc::new(Semaphore::new(MAX_REQUESTS)), metrics }
    }

    pub(crate) async fn load(&self) -> Result<(), Error> {
        self.queue.clone().await.map(drop)
    }

    /// Returns the outcome of loading, or `None` if loading has not ended.
    pub(crate) fn load_outcome(&self) -> Option<Result<(), Error>> {
        self.queue.peek().map(|queue| queue.clone().map(drop))
    }

    /// Queues a request, and waits for its output. A full queue refuses it at once.
    pub(crate) async fn submit(&self, input: S::Input) -> Reply<S::Output> {
        let permit = self.permits.clone().try_acquire_owned().map_err(|_| Error::Busy(MAX_REQUESTS))?;
        let queue = self.queue.clone().await?;
        let (mut request, reply) = RequestHandle::new(&self.metrics);
        request.permit = Some(permit);
        queue.send(Task::Request(input, request)).map_err(Error::compute)?;
        let reply = reply.await.map_err(Error::compute)?;
        if matches!(reply, Err(Error::Compute(_))) {
            queue.send(Task::TestDevice).map_err(Error::compute)?;
        }
        reply
    }
}

/// Sleeps until a request arrives, and steps the scheduler until it is idle again, for as long as the queue is open.
fn run_scheduler<S: Scheduler>(mut scheduler: S, mut queue: mpsc::UnboundedReceiver<Task<S>>) {
    while let Some(task) = queue.blocking_recv() {
        let work_until_idle = || {
            start_task(&mut scheduler, task);
            loop {
                while let Ok(task) = queue.try_recv() {
                    start_task(&mut scheduler, task);
                }
                if !scheduler.step() {
                    break;
                }
            }
        };
        if catch_unwind(AssertUnwindSafe(work_until_idle)).is_err() {
            scheduler.clear();
        }
    }
}

fn start_task<S: Scheduler>(scheduler: &mut S, task: Task<S>) {
    match task {
        Task::Request(input, request) => scheduler.add(input, request),
        Task::TestDevice => {
            if let Err(Error::Compute(cause)) = catch_panic(|| Ok(scheduler.test_device()?)) {
                // Another model may have noticed first.
                let _ = DEVICE_FAILURE.set(Error::compute(format!("the device no longer works: {cause}")));
            }
        }
    }
}

/// Turns a panic into an error, so that it fails one request and not its whole batch.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::panicked()))
}

/// Runs `forward` on the whole batch and, if that fails, on each member alone. Returns the members that fail alone.
pub(crate) fn run_isolating_failures<T>(
    batch: &[T],
    mut forward: impl FnMut(&[T]) -> Result<(), Error>,
) -> Vec<(&T, Error)> {
    if batch.is_empty() {
        return Vec::new();
    }
    let Err(error) = catch_panic(|| forward(batch)) else { return Vec::new() };
    if let [only] = batch {
        return vec![(only, error)];
    }
    let mut failures = Vec::new();
    for member in batch {
        if let Err(error) = catch_panic(|| forward(std::slice::from_ref(member))) {
            failures.push((member, error));
        }
    }
    failures
}

/// Runs slow file or numeric work off the async threads.
pub(crate) async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(Error::compute)?
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A scheduler that answers an odd number with itself, never answers an even one, and panics at zero.
    struct EchoScheduler(Vec<(u32, RequestHandle<u32>)>);

    impl Scheduler for EchoScheduler {
        type Input = u32;
        type Output = u32;

        fn add(&mut self, number: u32, request: RequestHandle<u32>) {
            self.0.push((number, request));
        }

        fn step(&mut self) -> bool {
            for (number, request) in &mut self.0 {
                assert!(*number > 0, "on purpose");
                if *number % 2 == 1 {
                    request.finish(Ok(*number));
                }
            }
            self.0.retain(|(_, request)| request.is_active());
            !self.0.is_empty()
        }

        fn clear(&mut self) {
            self.0.clear();
        }

        fn test_device(&self) -> candle_core::Result<()> {
            Ok(())
        }
    }

    /// A scheduler on a GPU that has faulted.
    struct DeadScheduler;

    impl Scheduler for DeadScheduler {
        type Input = ();
        type Output = ();

        fn add(&mut self, (): (), mut request: RequestHandle<()>) {
            request.finish(Err(Error::compute("an illegal address")));
        }

        fn step(&mut self) -> bool {
            false
        }

        fn clear(&mut self) {}

        fn test_device(&self) -> candle_core::Result<()> {
            candle_core::bail!("an illegal address")
        }
    }

    fn worker() -> Worker<EchoScheduler> {
        Worker::new(ModelMetrics::new("test"), async { Ok(EchoScheduler(Vec::new())) })
    }

    #[tokio::test]
    async fn a_full_queue_refuses_at_once() {
        let worker = worker();
        let mut requests: Vec<_> =
            (0..=MAX_REQUESTS).map(|_| Box::pin(tokio::task::unconstrained(worker.submit(2)))).collect();
        let replies: Vec<_> = requests.iter_mut().filter_map(|request| request.now_or_never()).collect();
        assert_eq!(replies, [Err(Error::Busy(MAX_REQUESTS))]);
    }

    #[tokio::test]
    async fn a_model_outlives_a_panic_in_its_scheduler_but_not_its_device() {
        let worker = worker();
        assert_eq!(worker.submit(0).await, Err(Error::compute("the model panicked")));
        assert_eq!(worker.submit(7).await.unwrap().0, 7);
        assert_eq!(device_failure().now_or_never(), None);

        let worker = Worker::new(ModelMetrics::new("test"), async { Ok(DeadScheduler) });
        worker.submit(()).await.unwrap_err();
        assert_eq!(device_failure().await, Error::compute("the device no longer works: an illegal address"));
    }
}
