//! The two steps of stopping a service.

use std::io;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// The signals that stop a service: first `drain`, and then `halt` if calls are still open.
#[derive(Debug, Clone, Default)]
pub struct Shutdown {
    /// The token that is cancelled when the service must stop taking new calls.
    pub drain: CancellationToken,
    /// The token that is cancelled when time is up, and open calls must answer with what they have finished.
    pub halt: CancellationToken,
}

impl Shutdown {
    /// Returns a shutdown that drains at the first SIGTERM or Ctrl-C, and halts at the second.
    pub fn on_signals() -> io::Result<Self> {
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let shutdown = Self::default();
        let steps = [shutdown.drain.clone(), shutdown.halt.clone()];
        tokio::spawn(async move {
            for step in steps {
                tokio::select! {
                    _ = terminate.recv() => step.cancel(),
                    _ = interrupt.recv() => step.cancel(),
                }
            }
        });
        Ok(shutdown)
    }
}
