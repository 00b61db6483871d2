//! Work that is acknowledged first and done later, once, by whichever gateway is free.

mod installation;
mod lease;
pub(crate) mod metrics;
mod queue;
pub(crate) mod rpc;
mod task;
mod worker;

pub(crate) use lease::Lane;
pub(crate) use queue::{Queue, enqueue};
pub(crate) use task::Task;
pub(crate) use worker::work;
