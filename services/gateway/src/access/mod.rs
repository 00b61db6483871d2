//! Who may call the gateway, about which repositories, and how often.

mod file;
mod rate;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

pub use file::TokensError;
use precedent_forge::Repo;
use precedent_platform::grpc::bearer::{self, TokenDigest};
use rate::Bucket;
use tonic::{Request, Status};

use crate::metrics::Refusal;
use crate::pattern::Pattern;

/// The gateway's callers.
#[derive(Debug, Clone)]
pub struct Access(Option<Arc<HashMap<TokenDigest, Arc<Caller>>>>);

#[derive(Debug)]
pub(crate) struct Caller {
    /// Empty if the gateway asks for no token.
    pub(crate) name: String,
    pub(crate) scopes: Vec<Pattern>,
    reviews: Option<Mutex<Bucket>>,
}

impl Access {
    /// Anyone may do anything.
    pub fn open() -> Self {
        Self(None)
    }

    /// Runs on a call's headers, so that a stranger's request is never read.
    pub(crate) fn authenticate(&self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let caller = match (&self.0, bearer::presented(&request)) {
            (None, _) => Caller::unlimited(),
            (Some(_), None) => {
                return Err(Refusal::Token
                    .answer("this gateway needs a token; set PRECEDENT_TOKEN, or send `authorization: Bearer TOKEN`"));
            }
            (Some(callers), Some(digest)) => callers
                .get(&digest)
                .cloned()
                .ok_or_else(|| Refusal::Token.answer("this gateway does not know the token"))?,
        };
        request.extensions_mut().insert(caller);
        Ok(request)
    }
}

impl Caller {
    /// Anyone if the gateway asks for no token, and the gateway's own jobs.
    pub(crate) fn unlimited() -> Arc<Self> {
        Arc::new(Self { name: String::new(), scopes: vec![Pattern::Under(String::new())], reviews: None })
    }

    pub(crate) fn of<T>(request: &Request<T>) -> Result<Arc<Self>, Status> {
        request.extensions().get().cloned().ok_or_else(|| Status::internal("the call was not authenticated"))
    }

    /// The repository of this name, if the caller may use it.
    pub(crate) fn repo(&self, name: &str) -> Result<Repo, Status> {
        let repo = name.parse::<Repo>().map_err(|error| Status::invalid_argument(error.to_string()))?;
        if !self.covers(repo.as_str()) {
            return Err(Refusal::Scope.answer(format!("the token {:?} is not for {repo}", self.name)));
        }
        Ok(repo)
    }

    /// A result belongs to its repository or, without one, to whoever asked for it.
    pub(crate) fn may_read(&self, repo: &str, owner: &str) -> bool {
        self.covers(repo) || (repo.is_empty() && owner == self.name)
    }

    /// Counts one review against the caller's rate.
    pub(crate) fn start_review(&self) -> Result<(), Status> {
        let Some(bucket) = &self.reviews else { return Ok(()) };
        bucket.lock().unwrap_or_else(PoisonError::into_inner).take(Instant::now()).map_err(|wait| {
            let (name, seconds) = (&self.name, wait.as_secs_f64().ceil());
            Refusal::RateLimit
                .answer(format!("the token {name:?} is over its reviews_per_minute; try again in {seconds} s"))
        })
    }

    pub(crate) fn covers(&self, name: &str) -> bool {
        self.scopes.iter().any(|scope| scope.covers(name))
    }
}
