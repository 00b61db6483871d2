//! One module per command.

pub(crate) mod doctor;
pub(crate) mod eval;
pub(crate) mod feedback;
pub(crate) mod fix;
pub(crate) mod help;
pub(crate) mod history;
pub(crate) mod jobs;
#[cfg(feature = "server")]
pub(crate) mod models;
#[cfg(feature = "server")]
mod probe;
pub(crate) mod refine;
pub(crate) mod review;
#[cfg(feature = "server")]
pub(crate) mod serve;
