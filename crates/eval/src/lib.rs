//! Measuring reviews, revisions and repairs against what people did.
//!
//! A data file gives labelled [`Row`]s. What a configuration makes of a row is scored as a [`ScoredRow`], and a
//! [`Report`] sums those up and compares the configurations. [`backtest`] replays a team's review history instead.
//! [`locating`] and [`repairs`] measure the repair of known [`Bug`]s. Every report can be shown as a [`Page`].
//!
//! This crate does no I/O, and calls no model.

pub mod backtest;
mod bleu;
mod bug;
mod compat;
mod data_file;
mod figures;
pub mod locating;
mod page;
mod render;
pub mod repairs;
mod report;
mod rows;
mod run;
mod scoring;
mod statistics;

pub use bug::{Bug, parse_bugs};
pub use compat::*;
pub use data_file::{DataError, DataFile, MAX_DATA_BYTES};
pub use page::Page;
pub use report::Report;
pub use rows::{Label, Row, parse_rows};
pub use run::ConfigurationRun;
pub use scoring::{Attempt, ScoredRow};
