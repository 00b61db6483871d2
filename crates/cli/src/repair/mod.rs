//! The client's part in a repair: it holds the files, runs the test, and tries again.

mod attempts;
mod environment;
mod sources;
mod test_runner;
mod workspace;

pub(crate) use attempts::{Attempt, Outcome, Repair, total_usage};
pub(crate) use environment::Environment;
pub(crate) use sources::SourceSet;
pub(crate) use test_runner::TestRunner;
pub(crate) use workspace::Workspace;
