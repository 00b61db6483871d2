//! The runners behind `precedent eval`, which put labelled data through a gateway.
//!
//! `precedent-eval` reads the data and computes the scores, and `commands::eval` handles the flags and prints the
//! reports. A runner shows only its progress.

pub(crate) mod artefact;
pub(crate) mod backtest;
pub(crate) mod configurations;
mod embedding;
pub(crate) mod escaped;
pub(crate) mod judge;
pub(crate) mod judged_reviews;
#[cfg_attr(not(feature = "server"), path = "local_models_unavailable.rs")]
mod local_models;
pub(crate) mod locating;
pub(crate) mod repair_runner;
pub(crate) mod row_runner;
