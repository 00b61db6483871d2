//! The command line. The doc comments on commands, flags and their values are the `--help` text.

mod ask;
mod check;
mod command;
mod configuration;
mod doctor;
mod escaped;
mod eval;
mod feedback;
mod fix;
mod history;
mod jobs;
mod mcp;
mod refine;
mod report;
mod review;
#[cfg(feature = "server")]
mod server;
mod shared;

pub(crate) use ask::Ask;
pub(crate) use check::Check;
pub(crate) use command::{Args, Command};
pub(crate) use configuration::Configuration;
pub(crate) use doctor::Doctor;
pub(crate) use escaped::{Contender, EvalEscaped};
pub(crate) use eval::{Eval, EvalHistory, EvalLocate, EvalOptions, EvalRefine, EvalRepair, EvalReview, ReportOptions};
pub(crate) use feedback::{Decision, Feedback};
pub(crate) use fix::Fix;
pub(crate) use history::{
    ExportFormat, History, HistoryExport, HistoryForget, HistoryImport, HistoryScope, HistorySearch, HistorySync,
};
pub(crate) use jobs::{JobState, Jobs};
pub(crate) use mcp::Mcp;
pub(crate) use refine::{Lines, Refine};
pub(crate) use report::Report;
pub(crate) use review::{Effort, ReportFormat, Review};
#[cfg(feature = "server")]
pub(crate) use server::{Models, Role};
pub(crate) use shared::Format;
