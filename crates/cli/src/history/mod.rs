//! The work on a team's history that `precedent history` and its backtest share.

mod file;
mod policy;
mod stats;
mod upload;

pub(crate) use file::read_comments;
pub(crate) use policy::CheckoutPolicy;
pub(crate) use stats::{fetch_stats, stored_repos};
pub(crate) use upload::{MAX_BATCH_COMMENTS, Upload};
