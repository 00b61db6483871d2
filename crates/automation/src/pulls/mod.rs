//! Reviewing pull requests, commenting on them, and following what people say there.

mod commands;
mod discussion;
mod feedback;
mod fetch;
mod posting;
mod progress;
mod review;
mod run;
mod snapshot;
mod triggers;

pub(crate) use commands::run_command;
pub(crate) use discussion::read_discussion;
pub(crate) use run::PullRun;
pub(crate) use triggers::{Trigger, review_for_caller, review_for_chat, review_for_job};
