//! One pull request on one of the configured forges.

use std::sync::Arc;

use precedent_domain::{Error, Repo};
use precedent_engine::Deadline;
use precedent_forge::{ForgeKind, Forges, Project, PullRequest};
use precedent_review::report::Dialect;

/// A pull request's number, and the client for its repository.
#[derive(Clone)]
pub(crate) struct PullRequestHandle {
    pub(crate) project: Arc<Project>,
    pub(crate) number: u32,
}

impl PullRequestHandle {
    /// Finds the forge that an address belongs to, without contacting it.
    pub(crate) fn from_url(forges: &Forges, url: &str, deadline: &Deadline) -> Result<Self, Error> {
        let (project, number) = forges.pull_request(url, deadline.answer_due())?;
        Ok(Self { project: project.into(), number })
    }

    /// Returns the pull request's address in its one canonical form. It is also the lane of the jobs that post there.
    pub(crate) fn url(&self) -> String {
        self.project.pull_request_url(self.number)
    }

    pub(crate) fn repo(&self) -> &Repo {
        &self.project.repo
    }

    /// Asks the forge for the pull request's present head and state.
    pub(crate) async fn fetch(&self) -> Result<PullRequest, precedent_forge::Error> {
        self.project.pull_request(self.number).await
    }

    /// Returns the flavour of Markdown in which this forge takes a suggestion.
    pub(crate) fn dialect(&self) -> Dialect {
        match self.project.kind {
            ForgeKind::GitHub => Dialect::GitHub,
            ForgeKind::GitLab => Dialect::GitLab,
            ForgeKind::Gitea => Dialect::Plain,
        }
    }
}
