//! Running CPU-bound work off the async threads.

/// Runs parsing or scoring on a thread where it holds up no other request. A panic in `work` passes to the caller.
pub async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop the calling task too.
        Err(_) => std::future::pending().await,
    }
}
