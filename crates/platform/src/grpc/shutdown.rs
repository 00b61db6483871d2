//! The two steps of stopping a service.

use std::io;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

#[derive(Debug, Clone, Default)]
pub struct Shutdown {
    /// Take no new calls.
    pub drain: CancellationToken,
    /// Time is up: answer the open calls with what is finished.
    pub halt: CancellationToken,
}

impl Shutdown {
    /// The first SIGTERM or Ctrl-C starts the drain, and a second cuts it short.
    pub fn on_signals() -> io::Result<Self> {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let shutdown = Self::default();
        let steps = [shutdown.drain.clone(), shutdown.halt.clone()];
        tokio::spawn(async move {
            for step in steps {
                tokio::select! { _ = terminate.recv() => step.cancel(), _ = interrupt.recv() => step.cancel() }
            }
        });
        Ok(shutdown)
    }
}
