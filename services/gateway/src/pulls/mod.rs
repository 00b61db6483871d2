//! Reviewing pull requests, commenting on them, and following what people say there.

mod commands;
mod discussion;
mod fetch;
mod posting;
mod progress;
mod review;
mod triggers;

pub(crate) use commands::Command;
use precedent_forge::{Kind, Project};
use precedent_review::report::Dialect;

use crate::Gateway;
use crate::deadline::Deadline;
use crate::setback::Setback;

pub(crate) struct PullRequest {
    pub(crate) project: Project,
    pub(crate) number: u32,
}

impl PullRequest {
    /// Contacts nobody.
    pub(crate) fn at(gateway: &Gateway, address: &str, deadline: &Deadline) -> Result<Self, Setback> {
        let (project, number) = gateway.forges.pull_request(address, deadline.answer_due)?;
        Ok(Self { project, number })
    }

    /// The same however its address was written.
    pub(crate) fn link(&self) -> String {
        self.project.link(self.number)
    }

    fn dialect(&self) -> Dialect {
        match self.project.kind {
            Kind::GitHub => Dialect::GitHub,
            Kind::GitLab => Dialect::GitLab,
            Kind::Gitea => Dialect::Plain,
        }
    }
}
