//! Who a request is for, and until when.

use precedent_domain::Repo;

use crate::deadline::Deadline;

/// What the engine knows of a request, whatever it asks for.
#[derive(Debug, Clone)]
pub struct RequestContext {
    /// The repository, which the caller may use. Without one there is no history, and nothing is cached.
    pub repo: Option<Repo>,
    /// The name of the caller's token. It is empty for a job, and if the gateway asks for no token.
    pub caller: String,
    pub deadline: Deadline,
}

/// The party that a request counts against when capacity is shared out.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Tenant {
    Repo(Repo),
    /// The name of the token, for a request that names no repository.
    Caller(String),
}

impl RequestContext {
    pub fn tenant(&self) -> Tenant {
        match &self.repo {
            Some(repo) => Tenant::Repo(repo.clone()),
            None => Tenant::Caller(self.caller.clone()),
        }
    }
}
