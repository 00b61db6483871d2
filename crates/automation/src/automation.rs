//! The automation as the gateway sees it.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use futures::future::OptionFuture;
use precedent_analysis::Defaults;
use precedent_chat::Message;
use precedent_domain::{Answer, Error, Repo, Review};
use precedent_engine::{Deadline, Metrics, OnEvent, Question, RequestContext, ReviewOptions};
use precedent_forge::webhook::{Delivery, Event};
use precedent_forge::{ForgeKind, Forges};
use precedent_settings::{CHECK_TIMEOUT, Check, Settings};
use precedent_store::Store;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::catch_up::CatchUp;
use crate::chat::ChatBot;
use crate::dependencies::Dependencies;
use crate::dispatcher::Dispatcher;
use crate::git_cache::GitCache;
use crate::installation::InstallationHook;
use crate::jobs::{self, JobQueue};
use crate::metrics::METRICS;
use crate::pull_request::PullRequestHandle;
use crate::pulls::{self, PullRun, Reach};
use crate::reviewer::Reviewer;
use crate::rollout::{Mode, Rollout};
use crate::task::{POOLS, Task};

/// The longest that a forge takes to send a webhook.
const MAX_DELIVERY_DELAY: Duration = Duration::from_mins(1);

/// The jobs, the forges and the chat bot of one gateway.
pub struct Automation {
    dispatcher: Arc<Dispatcher>,
    catch_up: Option<Arc<CatchUp>>,
}

/// A caller's request for the review of a pull request.
pub struct PullRequestReview {
    pub url: String,
    pub options: ReviewOptions,
    /// Whether the review is also posted on the pull request.
    pub post: bool,
}

/// What became of a webhook.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WebhookOutcome {
    Queued {
        job_id: String,
    },
    /// The same delivery has come before.
    Duplicate {
        job_id: String,
    },
    /// The event is of a kind that needs no work.
    Ignored,
    /// The job could not be stored, and is left to the search for missed webhooks.
    Deferred,
}

impl Automation {
    /// Checks the settings of the forges, the jobs and chat, without contacting anything.
    pub fn new(
        settings: &Settings,
        store: Arc<Store>,
        reviewer: Arc<dyn Reviewer>,
        review_metrics: Arc<dyn Metrics>,
    ) -> Result<Self, Box<dyn std::error::Error>> {
        LazyLock::force(&METRICS);
        let rollout = Rollout::from_settings(settings)?;
        // A forge's check asks for the right to set a status if any repository gets one.
        let mut forge_settings = settings.clone();
        forge_settings.pull_requests.commit_status = rollout.any_commit_status();
        let forges = Forges::configured(&forge_settings)?;
        rollout.check_patterns(&forges.repo_prefixes())?;
        let chat = ChatBot::from_settings(settings)?;
        let installation_hook = InstallationHook::from_settings(settings)?;
        if chat.is_some() && forges.is_empty() {
            let cause = "chat needs a forge, such as one with `github.token`";
            return Err(precedent_settings::Error::bad_value("mattermost.url", cause).into());
        }
        let catch_up = CatchUp::from_settings(settings, &forges)?.map(Arc::new);
        let queue = Arc::new(JobQueue::new(settings, store.clone()));
        let git_cache = GitCache::new(settings).map(Arc::new);
        let deps = Dependencies {
            settings: settings.clone(),
            store,
            forges,
            rollout,
            git_cache,
            queue,
            reviewer,
            review_metrics,
        };
        Ok(Self { dispatcher: Arc::new(Dispatcher { deps, chat, installation_hook }), catch_up })
    }

    pub fn forges(&self) -> &Forges {
        &self.deps().forges
    }

    /// Returns the operator's defaults for a repository's settings. A later one overrides an earlier one.
    pub fn defaults(&self, repo: Option<&Repo>) -> Vec<Defaults> {
        repo.map(|repo| self.deps().rollout.defaults(repo)).unwrap_or_default()
    }

    /// Runs jobs, listens to chat and catches up on missed webhooks, until `drain` is cancelled. Jobs that are running then are handed back.
    pub async fn run(&self, drain: &CancellationToken) {
        // A gateway without a forge would only fail the jobs of the other gateways.
        if self.forges().is_empty() {
            return;
        }
        let working = jobs::run_workers(&self.deps().queue, &POOLS, self.dispatcher.clone(), drain);
        let listening = OptionFuture::from(self.dispatcher.chat.as_ref().map(|chat| chat.listen(self.deps())));
        let Dependencies { git_cache, store, .. } = self.deps();
        let forgetting = OptionFuture::from(git_cache.as_ref().map(|cache| cache.keep_forgetting(store)));
        let catching_up = OptionFuture::from(self.catch_up.as_ref().map(|catch_up| catch_up.run(self.deps())));
        tokio::join!(working, drain.run_until_cancelled(async { tokio::join!(listening, forgetting, catching_up) }));
    }

    /// Deletes this gateway's copy of a repository. The other gateways learn from the store that it is forgotten.
    pub async fn erase_git_cache(&self, repo: &Repo) -> Result<(), Error> {
        match &self.deps().git_cache {
            Some(cache) => cache.erase(repo).await,
            None => Ok(()),
        }
    }

    /// Turns a verified webhook into a job, and returns once that is on disk.
    pub async fn accept_webhook(&self, delivery: Delivery, deadline: &Deadline) -> Result<WebhookOutcome, Error> {
        let pull_at = |url: &str| PullRequestHandle::from_url(self.forges(), url, deadline);
        let (task, pull) = match delivery.event {
            Event::Changed(url) => (Task::Review, Some(pull_at(&url)?)),
            Event::Edited(url) => (Task::Reconsider, Some(pull_at(&url)?)),
            Event::Discussed(url) => (Task::Discussion, Some(pull_at(&url)?)),
            Event::Installed(account) if self.dispatcher.installation_hook.is_some() => {
                (Task::Installation { account }, None)
            }
            Event::Installed(_) | Event::Other => return Ok(WebhookOutcome::Ignored),
        };
        let rollout = &self.deps().rollout;
        if let Some(repo) = pull.as_ref().map(PullRequestHandle::repo) {
            if rollout.mode(repo) == Mode::Off {
                tracing::info!(%repo, "a webhook was ignored, because the repository's mode is off");
                return Ok(WebhookOutcome::Ignored);
            }
            if task == Task::Reconsider && !rollout.skips(repo).reads_edits() {
                return Ok(WebhookOutcome::Ignored);
            }
        }
        let job = task.to_job(&delivery.id, pull.as_ref());
        let job_id = job.id.clone();
        let is_new = self.deps().queue.enqueue(job).await;

        if let Some((catch_up, pull)) = self.catch_up.clone().zip(pull) {
            let since = SystemTime::now() - if is_new.is_err() { MAX_DELIVERY_DELAY } else { Duration::ZERO };
            // GitLab stops sending webhooks after a few failures, and never sends one again by itself.
            let is_deferred = is_new.is_err() && pull.project.kind == ForgeKind::GitLab;
            let store = self.deps().store.clone();
            tokio::spawn(async move { catch_up.watch(&store, pull.repo(), since).await });
            if is_deferred {
                return Ok(WebhookOutcome::Deferred);
            }
        }
        Ok(if is_new? { WebhookOutcome::Queued { job_id } } else { WebhookOutcome::Duplicate { job_id } })
    }

    /// Turns a verified slash command into jobs, and returns what its author is told at once.
    pub async fn accept_slash_command(&self, message: Message) -> Result<&'static str, Error> {
        self.dispatcher.chat()?.accept_message(self.deps(), message).await
    }

    /// Returns the repository of a pull request's address, if that is on a configured forge.
    pub fn repo_of(&self, url: &str, deadline: &Deadline) -> Result<Repo, Error> {
        Ok(PullRequestHandle::from_url(self.forges(), url, deadline)?.repo().clone())
    }

    /// Reviews a pull request for a caller who waits for the result, and gives that this `id`.
    pub async fn review_pull_request(
        &self,
        id: &str,
        context: &RequestContext,
        request: PullRequestReview,
        on_event: OnEvent<'_>,
    ) -> Result<Review, Error> {
        let pull = PullRequestHandle::from_url(self.forges(), &request.url, &context.deadline)?;
        let run = PullRun { deps: self.deps(), id, pull, context: context.clone(), may_retry: false };
        pulls::review_for_caller(&run, request.options, request.post, on_event).await
    }

    /// Answers a question about the pull request at `url`, for a caller who waits. Nothing is posted.
    pub async fn answer(
        &self,
        context: &RequestContext,
        url: &str,
        question: Question,
        options: ReviewOptions,
        on_event: OnEvent<'_>,
    ) -> Result<Answer, Error> {
        let pull = PullRequestHandle::from_url(self.forges(), url, &context.deadline)?;
        let run = PullRun { deps: self.deps(), id: "", pull, context: context.clone(), may_retry: false };
        Box::pin(pulls::answer_question(&run, question, options, Reach::Repository, on_event)).await
    }

    /// Gives a failed job all its attempts again. Returns false if the job had not failed.
    pub async fn retry_job(&self, id: &str) -> Result<bool, Error> {
        self.deps().queue.retry_failed(id).await
    }

    /// Checks each forge, and then the chat server, for `precedent doctor`.
    pub async fn checks(&self) -> Vec<Check> {
        let forges = self.forges().check(Instant::now() + CHECK_TIMEOUT);
        let chat = OptionFuture::from(self.dispatcher.chat.as_ref().map(ChatBot::check));
        let (mut checks, chat) = tokio::join!(forges, chat);
        checks.extend(chat);
        checks
    }

    fn deps(&self) -> &Dependencies {
        &self.dispatcher.deps
    }
}
