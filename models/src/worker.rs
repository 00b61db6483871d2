//! A model owns a thread. Calls wait in a bounded queue, and one whose caller has gone is skipped or stopped.

use std::future::Future;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use precedent_platform::telemetry::metrics::Counted;
use tokio::sync::{mpsc, oneshot};

use crate::Error;
use crate::meter::Meter;

/// Room for every hunk and revision that a gateway with default settings has in flight.
const QUEUE_LENGTH: usize = 512;

type Job<M> = Box<dyn FnOnce(&M) + Send>;

/// Fails once nobody is waiting for the result. A job calls it between steps.
pub(crate) type Checkpoint<'a> = &'a dyn Fn() -> Result<(), Error>;

pub(crate) struct Worker<M> {
    /// Shared, so that loading goes on when the caller that began it gives up.
    queue: Shared<BoxFuture<'static, Result<mpsc::Sender<Job<M>>, Error>>>,
    pub(crate) meter: Meter,
}

impl<M: Send + 'static> Worker<M> {
    /// `load` is not polled before the first call.
    pub(crate) fn new(name: &str, load: impl Future<Output = Result<M, Error>> + Send + 'static) -> Self {
        let start = async {
            let model = load.await?;
            let (queue, mut jobs) = mpsc::channel::<Job<M>>(QUEUE_LENGTH);
            let serve = move || std::iter::from_fn(|| jobs.blocking_recv()).for_each(|job| job(&model));
            std::thread::Builder::new().name("model".to_owned()).spawn(serve).map_err(Error::compute)?;
            Ok(queue)
        };
        Self { queue: start.boxed().shared(), meter: Meter::new(name) }
    }

    pub(crate) async fn load(&self) -> Result<(), Error> {
        self.queue.clone().await.map(drop)
    }

    /// How loading went, if it has ended.
    pub(crate) fn loaded(&self) -> Option<Result<(), Error>> {
        self.queue.peek().map(|queue| queue.clone().map(drop))
    }

    /// Runs `work` on the model's thread, and says how long it ran.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&M, Checkpoint<'_>) -> Result<T, Error> + Send + 'static,
    ) -> Result<(T, Duration), Error> {
        let (reply, result) = oneshot::channel();
        let (meter, caller) = (self.meter.clone(), tracing::Span::current());
        let waiting = (Instant::now(), Counted::new(&meter.waiting), tracing::info_span!("wait for the model"));
        let job = move |model: &M| {
            meter.queue.observe(waiting.0.elapsed().as_secs_f64());
            drop(waiting);
            let _running = (Counted::new(&meter.running), tracing::info_span!(parent: &caller, "compute").entered());
            tracing::debug!("started work");
            let started = Instant::now();
            let wanted = || if reply.is_closed() { Err(Error::Cancelled) } else { Ok(()) };
            // Jobs only read the model, so a panic in one leaves it fit for the next.
            let outcome = catch_unwind(AssertUnwindSafe(|| wanted().and_then(|()| work(model, &wanted))));
            let outcome = outcome.unwrap_or_else(|_| Err(Error::compute("the model panicked")));
            let took = started.elapsed();
            tracing::debug!(?took, error = outcome.as_ref().err().map(tracing::field::display), "ended work");
            // It fails only if the caller has gone.
            let _ = reply.send(outcome.map(|value| (value, took)));
        };
        self.queue.clone().await?.try_send(Box::new(job)).map_err(|_| Error::Busy(QUEUE_LENGTH))?;
        result.await.map_err(Error::compute)?
    }
}

/// Runs slow file or numeric work off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(Error::compute)?
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;

    /// A job that runs until its caller goes. The future ends once the job has started.
    async fn occupy(worker: &Worker<AtomicBool>) -> impl Future {
        let (started, has_started) = oneshot::channel();
        let mut call = Box::pin(worker.run::<()>(|_, wanted| {
            started.send(()).unwrap();
            loop {
                wanted()?;
                std::thread::yield_now();
            }
        }));
        tokio::select! { _ = &mut call => unreachable!("the job has no end"), _ = has_started => call }
    }

    #[tokio::test]
    async fn work_stops_or_never_starts_when_its_caller_goes() {
        let worker = Worker::new("test", async { Ok(AtomicBool::new(false)) });
        let running = occupy(&worker).await;
        assert!(worker.run(|ran, _| Ok(ran.swap(true, Ordering::SeqCst))).now_or_never().is_none());
        drop(running);
        assert!(!worker.run(|ran, _| Ok(ran.load(Ordering::SeqCst))).await.unwrap().0);
    }

    #[tokio::test]
    async fn a_full_queue_refuses_at_once() {
        let worker = Worker::new("test", async { Ok(AtomicBool::new(false)) });
        let _running = occupy(&worker).await;
        let calls = (0..=QUEUE_LENGTH).map(|_| worker.run(|_, _| Ok(())).now_or_never());
        assert_eq!(calls.flatten().collect::<Vec<_>>(), [Err(Error::Busy(QUEUE_LENGTH))]);
    }

    #[tokio::test]
    async fn a_panic_costs_one_call() {
        let worker = Worker::new("test", async { Ok(7) });
        assert_eq!(worker.run::<()>(|_, _| panic!("on purpose")).await, Err(Error::compute("the model panicked")));
        assert_eq!(worker.run(|model, _| Ok(*model)).await.unwrap().0, 7);
    }
}
