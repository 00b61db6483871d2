//! Measuring reviews, revisions and repairs against what people did.
//!
//! A data file gives labelled [`Row`]s. What a configuration makes of a row is scored as a [`ScoredRow`], and a
//! [`Report`] sums those up and compares the configurations. [`backtest`] replays a team's review history instead,
//! and [`escaped`] replays the changes that brought its bugs.
//! [`locating`] and [`repairs`] measure the repair of known [`Bug`]s. Most reports are shown as a [`Page`].
//! [`activity`] shows what a deployment's own reviews have come to.
//!
//! This crate does no I/O, and calls no model.

pub mod activity;
pub mod backtest;
mod bleu;
mod bug;
mod compat;
mod data_file;
pub mod escaped;
mod figures;
mod judgement;
pub mod locating;
mod page;
mod render;
pub mod repairs;
mod report;
mod rows;
mod run;
mod scoring;
mod shown_change;
mod statistics;

pub use bug::{Bug, parse_bugs};
pub use compat::*;
pub use data_file::{DataError, DataFile, MAX_DATA_BYTES};
pub use judgement::{Correctness, JudgedFinding, Judgement, MAX_JUDGED_FINDINGS, findings_prompt, read_judgements};
pub use page::Page;
pub use report::Report;
pub use rows::{Label, Row, parse_rows};
pub use run::ConfigurationRun;
pub use scoring::{Attempt, ScoredRow};
pub use shown_change::ShownChange;
