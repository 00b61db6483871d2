//! The table of jobs.
//!
//! A worker holds a job by a lease, so the job of a gateway that dies passes to another. Jobs that share a *lane* run one
//! at a time, and each *pool* of workers takes only its own jobs. A job's payload is opaque here.

mod listing;
mod queue;
mod state;

pub use listing::{Backlog, Job};
pub use queue::{AttemptOutcome, Claim, NewJob};
pub use state::JobState;
