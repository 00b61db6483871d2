//! What every Precedent process needs in order to run, whichever role it plays.
//!
//! - [`grpc`] serves a role, and calls one.
//! - [`telemetry`] starts the process's logs and the export of its traces.
//! - [`terminal`] keeps progress bars and log lines from overwriting each other.

mod compat;
pub mod grpc;
pub mod telemetry;
pub mod terminal;

pub use compat::*;
