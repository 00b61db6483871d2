//! Measuring reviews and revisions against what people did.
//!
//! A data file gives [`Row`]s. What a configuration makes of one is scored as a [`Case`], and a [`Report`] sums the cases
//! up and compares the configurations. This crate does no I/O, and calls no model.

mod bleu;
mod case;
mod render;
mod report;
mod rows;
mod statistics;

pub use case::{Attempt, Case};
pub use render::{html, text};
pub use report::{Cases, Report};
pub use rows::{Error, Label, MAX_BYTES, Row, read_rows};
