//! What Precedent does by itself: it runs jobs, reviews and comments on pull requests, and answers in chat.
//!
//! A webhook or a message becomes a job in the store. A worker claims the job, and the dispatcher hands its task to
//! the code for pull requests or for chat. [`Automation`] is the only entry point, and [`Reviewer`] is all that this
//! crate knows of how a review is made.

mod automation;
mod catch_up;
mod chat;
mod dependencies;
mod dispatcher;
mod git_cache;
mod installation;
mod jobs;
mod metrics;
mod pull_request;
mod pulls;
mod reviewer;
mod rollout;
mod task;

pub use automation::{Automation, PullRequestReview, WebhookOutcome};
pub use reviewer::Reviewer;
