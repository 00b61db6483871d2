//! Measuring reviews and revisions against what people did.
//!
//! A data file gives [`Row`]s. What a configuration makes of one is scored as a [`Case`], and a [`Report`] sums the cases
//! up and compares the configurations. A [`backtest`] replays a history instead. This crate does no I/O, and calls no model.

pub mod backtest;
mod bleu;
mod bug;
mod case;
pub mod locating;
mod page;
mod render;
pub mod repairs;
mod report;
mod rows;
mod statistics;

pub use bug::{Bug, read_bugs};
pub use case::{Attempt, Case};
pub use page::Page;
pub use report::{Cases, Report};
pub use rows::{Error, Label, MAX_BYTES, Row, read_rows};
