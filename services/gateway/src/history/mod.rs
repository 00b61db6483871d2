//! A team's past: keeping its review comments, and bringing them and its feedback to bear on a review.

mod feedback;
mod forget;
mod index;
mod ingest;
mod recall;
pub(crate) mod rpc;
mod signatures;

pub(crate) use feedback::Decisions;
pub(crate) use index::count_indexed;
use precedent_forge::Repo;
pub(crate) use recall::Memory;
pub(crate) use signatures::Scales;

use crate::Gateway;
use crate::calls::Calls;

/// One repository's history, for the length of one call.
#[derive(Clone, Copy)]
pub(crate) struct History<'a> {
    pub(crate) gateway: &'a Gateway,
    pub(crate) repo: &'a Repo,
    pub(crate) calls: &'a Calls<'a>,
}
