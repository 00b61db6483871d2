//! What code needs to record metrics, and to carry a trace from one process to the next.
//!
//! Neither a metric nor a span may hold source code or a secret. Serving the metrics and exporting the traces is the
//! job of `precedent_platform`, so this crate knows nothing of gRPC.

pub mod metrics;
pub mod traces;
