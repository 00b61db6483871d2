//! One caller, and what its token allows.

use std::num::NonZeroU32;
use std::time::Instant;

use parking_lot::Mutex;
use precedent_domain::{Error, Repo, RepoPattern};

use super::permission::Permission;
use super::rate::RateLimiter;
use crate::metrics::Refusal;

#[derive(Debug)]
pub(crate) struct Caller {
    /// The name of the token. It is empty if the gateway asks for none.
    pub(crate) name: String,
    /// The repositories that the caller may use.
    pub(crate) scopes: Vec<RepoPattern>,
    permissions: Vec<Permission>,
    review_rate: Option<Mutex<RateLimiter>>,
}

impl Caller {
    pub(super) fn new(
        name: String,
        scopes: Vec<RepoPattern>,
        permissions: Vec<Permission>,
        reviews_per_minute: Option<NonZeroU32>,
    ) -> Self {
        Self { name, scopes, permissions, review_rate: reviews_per_minute.map(RateLimiter::new).map(Mutex::new) }
    }

    /// Returns the caller of a gateway that asks for no token, who may do anything.
    pub(super) fn anonymous() -> Self {
        Self::new(
            String::new(),
            vec![RepoPattern::ALL],
            [&Permission::DEFAULT[..], &[Permission::Ask, Permission::Report]].concat(),
            None,
        )
    }

    /// Whether the caller may use the repository with this normalised name.
    pub(crate) fn covers(&self, repo: &str) -> bool {
        self.scopes.iter().any(|scope| scope.covers(repo))
    }

    /// Refuses work that the caller's token does not allow.
    pub(crate) fn check_permission(&self, needed: Permission) -> Result<(), Error> {
        if !self.permissions.iter().any(|permission| permission.grants(needed)) {
            return Err(
                Refusal::Permission.refuse(format!("the token {:?} lacks \"{needed}\" in its `allow`", self.name))
            );
        }
        Ok(())
    }

    /// Refuses a repository that the caller may not use.
    pub(crate) fn check_scope(&self, repo: &Repo) -> Result<(), Error> {
        if !self.covers(repo.as_str()) {
            return Err(Refusal::Scope.refuse(format!("the token {:?} is not for {repo}", self.name)));
        }
        Ok(())
    }

    /// Whether the caller may see a stored review. That belongs to its repository or, without one, to its `owner`.
    pub(crate) fn may_read_review(&self, repo: &str, owner: &str) -> bool {
        self.covers(repo) || (repo.is_empty() && owner == self.name)
    }

    /// Counts one review against the caller's `reviews_per_minute`, or refuses it.
    pub(crate) fn count_review(&self) -> Result<(), Error> {
        let Some(limiter) = &self.review_rate else { return Ok(()) };
        limiter.lock().try_acquire(Instant::now()).map_err(|wait| {
            let seconds = wait.as_secs_f64().ceil();
            let message = format!("the token {:?} is over its reviews_per_minute; try again in {seconds} s", self.name);
            Refusal::RateLimit.refuse(message)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scope_ends_at_a_slash_and_ignores_how_a_name_is_written() {
        let scopes =
            RepoPattern::parse_list("https://Git.example.com/acme/* git@git.example.com:solo/app.git").unwrap();
        let caller = Caller::new("ci".into(), scopes, Vec::new(), None);
        for (name, expected) in [
            ("git.example.com/acme/a", true),
            ("git@GIT.example.com:acme/sub/b.git", true),
            ("git.example.com/solo/app", true),
            ("git.example.com/acme-evil/a", false),
            ("git.example.com/acme", false),
            ("git.example.com/solo/app2", false),
            ("git.example.com/acme/../other", false),
        ] {
            let is_allowed = name.parse().is_ok_and(|repo| caller.check_scope(&repo).is_ok());
            assert_eq!(is_allowed, expected, "{name}");
        }
    }
}
