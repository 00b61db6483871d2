//! Turning a panic into an error, so that a bug never looks like work that was done.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use precedent_domain::{Error, ErrorKind};

/// Runs one request or job, and returns an error if it panics. The panic's text stays out, as it may quote code.
pub async fn catch_panic<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let outcome = AssertUnwindSafe(work).catch_unwind().await;
    outcome.unwrap_or_else(|_| {
        Err(Error::new(ErrorKind::Internal, "a bug in Precedent ended this work; see the gateway's log"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::blocking::run_blocking;

    #[tokio::test]
    async fn a_panic_on_a_blocking_thread_becomes_an_error_without_its_text() {
        let error = catch_panic::<()>(run_blocking(|| panic!("some source code"))).await.unwrap_err();
        assert_eq!(error.kind, ErrorKind::Internal);
        assert!(!error.message.contains("source code"));
    }
}
