//! One module for each command. A command takes its arguments, has the work done, and prints the result.

pub(crate) mod ask;
pub(crate) mod check;
pub(crate) mod doctor;
pub(crate) mod eval;
pub(crate) mod feedback;
pub(crate) mod fix;
pub(crate) mod help;
pub(crate) mod history;
pub(crate) mod init;
pub(crate) mod jobs;
#[cfg(feature = "server")]
pub(crate) mod models;
pub(crate) mod refine;
pub(crate) mod report;
pub(crate) mod review;
#[cfg(feature = "server")]
pub(crate) mod serve;
