//! Measuring reviews and revisions against what people did.
//!
//! A data file gives [`Row`]s. What a configuration makes of one is scored as a [`ScoredRow`], and a [`Report`] sums the cases
//! up and compares the configurations. A [`backtest`] replays a history instead. This crate does no I/O, and calls no model.

pub mod backtest;
mod bleu;
mod bug;
mod case;
mod compat;
pub mod locating;
mod page;
mod render;
pub mod repairs;
mod report;
mod rows;
mod statistics;

pub use bug::{Bug, parse_bugs};
pub use case::{Attempt, ScoredRow};
pub use compat::*;
pub use page::Page;
pub use report::{ConfigurationRun, Report};
pub use rows::{DataError, DataFile, Label, MAX_DATA_BYTES, Row, parse_rows};
