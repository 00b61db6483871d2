//! A change as the subject of a question, or of a second look at a finding.

use std::sync::Arc;

use precedent_domain::{Effort, Excerpt, FileReport};

use super::analyse::{AnalysedChange, ChangeDetails};
use super::effort::{check_generator, make_ready};
use super::investigation::Investigation;
use super::run::ReviewRun;
use crate::ports::Snapshot;

/// What [`Engine::answer`](crate::Engine::answer) and [`Engine::recheck`](crate::Engine::recheck) know of a change.
pub struct DiscussedChange {
    pub(super) details: ChangeDetails,
    /// The hunks, most important first.
    pub(super) excerpts: Vec<Excerpt>,
    files: Vec<FileReport>,
    snapshot: Option<Arc<dyn Snapshot>>,
    /// The effort that is asked for by name, or `None` for `auto`.
    effort: Option<Effort>,
}

impl AnalysedChange {
    /// Copies what a discussion needs. This must come before [`Engine::carry_over`](crate::Engine::carry_over).
    pub fn to_discussed(&self) -> DiscussedChange {
        DiscussedChange {
            details: self.details.clone(),
            excerpts: self.excerpts.clone(),
            files: self.builder.files().to_vec(),
            snapshot: self.effort.snapshot.clone().ok(),
            effort: self.effort.named,
        }
    }
}

impl DiscussedChange {
    /// Keeps the model from calling tools, which bounds what an answer costs.
    pub fn limit_to_quick(&mut self) {
        self.effort = Some(Effort::Quick);
    }

    /// Returns whether the model is to call tools. An effort that is asked for by name is always tried.
    pub(super) async fn allows_tools(&self, run: &ReviewRun<'_>) -> bool {
        match self.effort {
            Some(effort) => effort > Effort::Quick,
            None => check_generator(run).await.is_ok(),
        }
    }

    /// Returns the repository once it is ready, if there is one. The error is the cause of a failure.
    pub(super) async fn open_repository(&self, run: &ReviewRun<'_>) -> Result<Option<Arc<dyn Snapshot>>, String> {
        let Some(snapshot) = &self.snapshot else { return Ok(None) };
        make_ready(run, &**snapshot).await.map(|()| Some(snapshot.clone()))
    }

    /// Without a `repository`, the tools read the changed files.
    pub(super) async fn investigation(
        &self,
        run: &ReviewRun<'_>,
        repository: Option<Arc<dyn Snapshot>>,
    ) -> Investigation {
        let window = run.model.uncached.window().await.usable;
        Investigation::new(run, Effort::Standard, true, window, repository, &self.files)
    }
}
