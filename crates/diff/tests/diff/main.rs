//! The diff reader, against stored awkward diffs, real git and generated input.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod from_git;
mod properties;
mod samples;
mod saved_forms;
mod support;
