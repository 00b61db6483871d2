//! Sharing the gateway between repositories: which reviews are let in, and whose hunk goes to the models next.

mod admission;
mod turns;

pub(crate) use admission::{Admission, Admitted};
use precedent_forge::Repo;
pub(crate) use turns::Turns;

/// Whose work a review is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Tenant {
    Repo(String),
    /// The name of the token of a review that names no repository.
    Caller(String),
}

impl Tenant {
    pub(crate) fn new(repo: Option<&Repo>, caller: &str) -> Self {
        repo.map_or_else(|| Self::Caller(caller.to_owned()), |repo| Self::Repo(repo.to_string()))
    }
}
