//! Work that is acknowledged first and done later, once, by whichever gateway is free.
//!
//! Nothing here knows what a job's payload means. That is the business of a [`JobHandler`].

mod lease;
mod queue;
mod worker;

pub(crate) use lease::LaneLock;
pub(crate) use queue::JobQueue;
pub(crate) use worker::{JobHandler, run_workers};
