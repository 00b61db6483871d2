//! Handing each job's task to the code that does it.

use std::time::SystemTime;

use async_trait::async_trait;
use precedent_chat::Intent;
use precedent_domain::{Error, ErrorKind};
use precedent_engine::{Deadline, RequestContext};
use precedent_store::Claim;

use crate::chat::ChatBot;
use crate::dependencies::Dependencies;
use crate::installation::{self, InstallationHook};
use crate::jobs::JobHandler;
use crate::pull_request::PullRequestHandle;
use crate::pulls::{self, PullRun, Trigger};
use crate::task::Task;

/// Everything that can do a task.
pub(crate) struct Dispatcher {
    pub(crate) deps: Dependencies,
    pub(crate) chat: Option<ChatBot>,
    pub(crate) installation_hook: Option<InstallationHook>,
}

impl Dispatcher {
    pub(crate) fn chat(&self) -> Result<&ChatBot, Error> {
        self.chat.as_ref().ok_or_else(|| Error::new(ErrorKind::Unavailable, "this gateway has no `mattermost.url`"))
    }

    /// Starts the work of a job that is about a pull request.
    fn pull_run<'a>(&'a self, claim: &'a Claim, deadline: &Deadline) -> Result<PullRun<'a>, Error> {
        let pull = PullRequestHandle::from_url(&self.deps.forges, &claim.pull_request, deadline)?;
        let context =
            RequestContext { repo: Some(pull.repo().clone()), caller: String::new(), deadline: deadline.clone() };
        let may_retry = claim.attempts < self.deps.settings.jobs.attempts.get().into();
        Ok(PullRun { deps: &self.deps, id: &claim.id, pull, context, may_retry })
    }
}

#[async_trait]
impl JobHandler for Dispatcher {
    fn kind(&self, payload: &str) -> &'static str {
        Task::from_payload(payload).map_or("unknown", |task| task.kind())
    }

    async fn run(&self, claim: &Claim, deadline: &Deadline) -> Result<String, Error> {
        let pull_run = || self.pull_run(claim, deadline);
        let task = Task::from_payload(&claim.payload)?;
        if let Ok(run) = pull_run()
            && !task.runs_in(run.mode())
        {
            return Ok(format!("skipped: the repository's mode is {}", run.mode()));
        }
        match task {
            Task::Reconsider => pulls::reconsider(&pull_run()?).await,
            Task::Review => pulls::review_for_job(&pull_run()?, Trigger::Push { waited: claim.waited }).await,
            Task::Command(command) => pulls::run_command(&pull_run()?, command).await,
            Task::Discussion => {
                self.deps.store.coalesce_waiting_jobs(claim, SystemTime::now()).await?;
                pulls::read_discussion(&pull_run()?).await
            }
            Task::Answer(asked) => pulls::answer_comment(&pull_run()?, &asked).await,
            Task::Refresh => pulls::refresh_summary(&pull_run()?).await,
            Task::ChatQuestion { reply_to, question } => {
                self.chat()?.post_answer(pull_run()?, &reply_to, question).await
            }
            Task::ChatReview { reply_to, is_full } => self.chat()?.post_review(pull_run()?, &reply_to, is_full).await,
            Task::ChatAnswer { reply_to, intent, is_addressed, question } => {
                self.chat()?
                    .answer_without_link(
                        &self.deps,
                        &claim.id,
                        reply_to,
                        Intent { wish: intent, links: Vec::new(), is_addressed, question },
                    )
                    .await
            }
            Task::Installation { account } => match &self.installation_hook {
                Some(hook) => hook.announce(&account).await,
                None => Ok(format!("there is no `{}`", installation::URL_SETTING)),
            },
        }
    }
}
