//! Replaying a team's review history, to see how often earlier comments would have helped with later ones.
//!
//! A *query* is a thread's first comment, if it has five words of prose and is not by the pull request's author. It can
//! recall the earlier threads of its repository's other pull requests. A recalled thread is a *hit* if its prose is
//! close to the query's by [`HIT_MODEL`]. That stands in for making the same point, and also accepts comments that
//! merely name the same things.
//!
//! Each repository's oldest pull requests, with 70% of its queries, are the *tune* split, which calibrates the floor of
//! recall. The others are the *test* split. The statistics treat queries as independent, which those of one pull
//! request are not quite.

mod example;
mod figures;
mod history;
mod judging;
mod ranking;
mod render;
mod report;
#[cfg(test)]
mod tests;

pub use history::Backtest;
pub use judging::{JudgeResults, JudgeTrial, judge_prompt, read_judgement};
pub use ranking::{Embeddings, HIT_MODEL};
pub use report::BacktestReport;

pub use crate::compat::backtest::*;
