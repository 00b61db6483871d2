//! A model owns a pool of threads. Calls wait in a bounded queue, and its scheduler works on them step by step.

use std::future::Future;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use precedent_platform::telemetry::metrics::Counted;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tracing::Span;

use crate::Error;
use crate::meter::Meter;

/// Room for every hunk and revision that a gateway with default settings has in flight.
const MAX_CALLS: usize = 512;

/// Decides what goes into each pass of one model.
pub(crate) trait Scheduler: Send + 'static {
    type Job: Send + 'static;
    type Output: Send + 'static;

    fn add(&mut self, job: Self::Job, call: Call<Self::Output>);

    /// Drops the calls that nobody is waiting for, and makes one pass. Says whether any call is left.
    fn step(&mut self) -> bool;

    /// Drops every call.
    fn clear(&mut self);
}

/// Made when it is first awaited. If that caller gives up, the next goes on from there.
pub(crate) type Lazy<T> = Shared<BoxFuture<'static, Result<T, Error>>>;

/// An output, and its call's share of the model's time.
pub(crate) type Reply<T> = Result<(T, Duration), Error>;

/// Someone who is waiting for an output. Dropping it tells them that the call failed.
pub(crate) struct Call<T> {
    reply: Option<oneshot::Sender<Reply<T>>>,
    meter: Meter,
    caller: Span,
    /// Until its first pass.
    waiting_since: Option<Instant>,
    state: (Counted, Span),
    compute: Duration,
    place: Option<OwnedSemaphorePermit>,
}

impl<T> Call<T> {
    pub(crate) fn new(meter: &Meter) -> (Self, oneshot::Receiver<Reply<T>>) {
        let (reply, receiver) = oneshot::channel();
        let call = Self {
            reply: Some(reply),
            meter: meter.clone(),
            caller: Span::current(),
            waiting_since: Some(Instant::now()),
            state: (Counted::new(&meter.waiting), tracing::info_span!("wait for the model")),
            compute: Duration::ZERO,
            place: None,
        };
        (call, receiver)
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.reply.as_ref().is_some_and(|reply| !reply.is_closed())
    }

    /// Ends its wait, if that has not ended.
    pub(crate) fn start(&mut self) {
        if let Some(since) = self.waiting_since.take() {
            self.meter.queue.observe(since.elapsed().as_secs_f64());
            self.state = (Counted::new(&self.meter.running), tracing::info_span!(parent: &self.caller, "compute"));
            self.state.1.in_scope(|| tracing::debug!("started work"));
        }
    }

    /// Adds its part of a pass that had `all` rows.
    pub(crate) fn charge(&mut self, took: Duration, own: usize, all: usize) {
        self.compute += took.mul_f64(own as f64 / all.max(1) as f64);
    }

    /// After this, it is not wanted.
    pub(crate) fn finish(&mut self, outcome: Result<T, Error>) {
        let Some(reply) = self.reply.take() else { return };
        let error = outcome.as_ref().err().map(tracing::field::display);
        self.state.1.in_scope(|| tracing::debug!(took = ?self.compute, error, "ended work"));
        // It fails only if the caller has gone.
        let _ = reply.send(outcome.map(|output| (output, self.compute)));
    }
}

impl<T> Drop for Call<T> {
    fn drop(&mut self) {
        self.finish(Err(if self.is_wanted() { Error::compute("the model panicked") } else { Error::Cancelled }));
    }
}

type Queue<S> = mpsc::UnboundedSender<(<S as Scheduler>::Job, Call<<S as Scheduler>::Output>)>;

pub(crate) struct Worker<S: Scheduler> {
    queue: Lazy<Queue<S>>,
    places: Arc<Semaphore>,
    pub(crate) meter: Meter,
}

impl<S: Scheduler> Worker<S> {
    /// `load` is not polled before the first call.
    pub(crate) fn new(meter: Meter, load: impl Future<Output = Result<S, Error>> + Send + 'static) -> Self {
        let start = async {
            let (scheduler, (queue, calls)) = (load.await?, mpsc::unbounded_channel());
            // In a shared pool, a thread that waits for its own model's work could take up all of another's.
            let threads = rayon::ThreadPoolBuilder::new().thread_name(|_| "model".to_owned()).build();
            let threads = threads.map_err(Error::compute)?;
            std::thread::Builder::new()
                .spawn(move || threads.install(|| serve(scheduler, calls)))
                .map_err(Error::compute)?;
            Ok(queue)
        };
        Self { queue: start.boxed().shared(), places: Arc::new(Semaphore::new(MAX_CALLS)), meter }
    }

    pub(crate) async fn load(&self) -> Result<(), Error> {
        self.queue.clone().await.map(drop)
    }

    /// How loading went, if it has ended.
    pub(crate) fn loaded(&self) -> Option<Result<(), Error>> {
        self.queue.peek().map(|queue| queue.clone().map(drop))
    }

    pub(crate) async fn run(&self, job: S::Job) -> Reply<S::Output> {
        let place = self.places.clone().try_acquire_owned().map_err(|_| Error::Busy(MAX_CALLS))?;
        let queue = self.queue.clone().await?;
        let (mut call, reply) = Call::new(&self.meter);
        call.place = Some(place);
        queue.send((job, call)).map_err(Error::compute)?;
        reply.await.map_err(Error::compute)?
    }
}

fn serve<S: Scheduler>(mut scheduler: S, mut calls: mpsc::UnboundedReceiver<(S::Job, Call<S::Output>)>) {
    while let Some(first) = calls.blocking_recv() {
        let work = || {
            scheduler.add(first.0, first.1);
            loop {
                std::iter::from_fn(|| calls.try_recv().ok()).for_each(|(job, call)| scheduler.add(job, call));
                if !scheduler.step() {
                    break;
                }
            }
        };
        if catch_unwind(AssertUnwindSafe(work)).is_err() {
            scheduler.clear();
        }
    }
}

/// Makes a panic an error, so that it costs one call and not its batch.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::compute("the model panicked")))
}

/// Makes one pass over all of `batch`. If that fails, makes one for each member, and gives those that fail alone.
pub(crate) fn together_or_apart<T>(batch: &[T], mut pass: impl FnMut(&[T]) -> Result<(), Error>) -> Vec<(&T, Error)> {
    match (batch, guarded(|| if batch.is_empty() { Ok(()) } else { pass(batch) })) {
        (_, Ok(())) => Vec::new(),
        ([only], Err(error)) => vec![(only, error)],
        _ => batch.chunks(1).filter_map(|one| Some((&one[0], guarded(|| pass(one)).err()?))).collect(),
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
    use super::*;

    /// Answers an odd number with itself, never answers an even one, and panics at zero.
    struct Echo(Vec<(u32, Call<u32>)>);

    impl Scheduler for Echo {
        type Job = u32;
        type Output = u32;

        fn add(&mut self, job: u32, call: Call<u32>) {
            self.0.push((job, call));
        }

        fn step(&mut self) -> bool {
            assert!(self.0.iter().all(|(job, _)| *job > 0), "on purpose");
            self.0.iter_mut().filter(|(job, _)| job % 2 == 1).for_each(|(job, call)| call.finish(Ok(*job)));
            self.0.retain(|(_, call)| call.is_wanted());
            !self.0.is_empty()
        }

        fn clear(&mut self) {
            self.0.clear();
        }
    }

    fn worker() -> Worker<Echo> {
        Worker::new(Meter::new("test"), async { Ok(Echo(Vec::new())) })
    }

    #[tokio::test]
    async fn a_full_queue_refuses_at_once() {
        let worker = worker();
        let mut calls: Vec<_> = (0..=MAX_CALLS).map(|_| Box::pin(tokio::task::unconstrained(worker.run(2)))).collect();
        assert_eq!(
            calls.iter_mut().filter_map(|call| call.now_or_never()).collect::<Vec<_>>(),
            [Err(Error::Busy(MAX_CALLS))]
        );
    }

    #[tokio::test]
    async fn a_model_outlives_a_panic_in_its_scheduler() {
        let worker = worker();
        assert_eq!(worker.run(0).await, Err(Error::compute("the model panicked")));
        assert_eq!(worker.run(7).await.unwrap().0, 7);
    }
}
