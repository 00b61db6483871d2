//! Reviewing pull requests, commenting on them, and following what people say there.
//!
//! Our own comments on the forge are the record of which findings are open, so nothing is lost with the store.

mod answers;
mod ask;
mod commands;
mod comments;
mod discussion;
mod feedback;
mod fetch;
mod follow_ups;
mod posting;
mod progress;
mod publish;
mod questions;
mod recheck;
mod refine;
mod refresh;
mod review;
mod run;
mod signs;
mod skipping;
mod snapshot;
mod status;
mod summary;
mod triggers;
mod verdict;
mod writers;

pub(crate) use answers::answer_comment;
pub(crate) use ask::{Reach, answer_question};
pub(crate) use commands::run_command;
pub(crate) use discussion::read_discussion;
pub(crate) use refresh::refresh_summary;
pub(crate) use run::PullRun;
pub(crate) use triggers::{Trigger, reconsider, review_for_caller, review_for_chat, review_for_job};
