//! Hearing messages, and the jobs that answer them.

use std::convert::Infallible;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use precedent_chat::{Intent, IntentKind, Mattermost, Message, ReplyTarget, pull_request_links};
use precedent_domain::{Error, ErrorKind};
use precedent_engine::{Deadline, Question, ReviewOptions};
use precedent_settings::{CHECK_TIMEOUT, Check, Settings};
use precedent_telemetry::metrics::GaugeGuard;
use precedent_text::{abbreviate, count};
use tokio::time::Instant;

use super::grants::ChannelGrants;
use super::messages::{answer_message, for_chat, review_message};
use crate::dependencies::Dependencies;
use crate::metrics::METRICS;
use crate::pull_request::PullRequestHandle;
use crate::pulls::{self, PullRun, Reach};
use crate::task::Task;

const MIN_RECONNECT_DELAY: Duration = Duration::from_secs(1);
const MAX_RECONNECT_DELAY: Duration = Duration::from_mins(1);
const MAX_QUESTION_CHARS: usize = 4000;

const REVIEWING: &str = "Reviewing. The answer will appear in this channel.";
const READING: &str = "Reading. The answer will appear in this channel.";
const READ_ONLY: &str = "I only read and comment. I cannot merge, approve, close, push or deploy anything.";
const HELP: &str =
    "Paste a pull request's link for a one-line verdict. Then ask for its full review, or ask me a question about it.";
/// This reply is the same whether or not the repository exists, so that it gives nothing away.
const NOT_GRANTED: &str = "I see no pull request here that this channel has been granted in `mattermost.channels`.";

pub(crate) struct ChatBot {
    client: Mattermost,
    grants: ChannelGrants,
    /// The repositories of which a channel's questions may read more than a pull request's changed files.
    ask_grants: Option<ChannelGrants>,
}

impl ChatBot {
    /// Returns `None` if the settings name no chat server.
    pub(crate) fn from_settings(settings: &Settings) -> Result<Option<Self>, precedent_settings::Error> {
        let precedent_settings::Mattermost { url, token, command_token, channels, ask_channels } = &settings.mattermost;
        let bad_url = |cause: &str| precedent_settings::Error::bad_value("mattermost.url", cause);
        let has_token = token.is_some() || command_token.is_some();
        let url = match url {
            None if !has_token => return Ok(None),
            Some(url) if has_token => url.clone(),
            _ => return Err(bad_url("it needs, and is needed by, `mattermost.token` or `mattermost.command_token`")),
        };
        let client = Mattermost::new(url, token.clone(), &settings.tls).map_err(|cause| bad_url(&cause))?;
        let grants = ChannelGrants::parse("mattermost.channels", channels.as_deref().unwrap_or_default())?;
        let ask_grants = ask_channels.as_ref().map(|setting| ChannelGrants::parse("mattermost.ask_channels", setting));
        Ok(Some(Self { client, grants, ask_grants: ask_grants.transpose()? }))
    }

    pub(crate) async fn check(&self) -> Check {
        if !self.client.has_bot() {
            return Check::passed("mattermost", "only the slash command, which has nothing to check");
        }
        let check = tokio::time::timeout(CHECK_TIMEOUT, self.client.check()).await;
        check.unwrap_or_else(|_| Check::failed("mattermost", "it did not answer; check `mattermost.url`"))
    }

    /// Listens for ever, reconnecting as needed. Every gateway listens, and all make the same job of a message.
    pub(crate) async fn listen(&self, deps: &Dependencies) {
        if !self.client.has_bot() {
            return;
        }
        let backoff = ExponentialBuilder::new()
            .with_min_delay(MIN_RECONNECT_DELAY)
            .with_max_delay(MAX_RECONNECT_DELAY)
            .without_max_times();
        let mut delays = backoff.build();
        loop {
            let connected_at = Instant::now();
            let Err(error) = self.listen_until_disconnected(deps).await;
            if connected_at.elapsed() > MAX_RECONNECT_DELAY {
                delays = backoff.build();
            }
            let delay = delays.next().unwrap_or(MAX_RECONNECT_DELAY);
            tracing::warn!(%error, "not listening to Mattermost; trying again in {} s", delay.as_secs());
            tokio::time::sleep(delay).await;
        }
    }

    async fn listen_until_disconnected(&self, deps: &Dependencies) -> Result<Infallible, precedent_chat::Error> {
        let mut messages = self.client.listen().await?;
        let _connected = GaugeGuard::new(&METRICS.chat_connected);
        tracing::info!("listening to Mattermost");
        loop {
            if let Err(error) = self.accept_message(deps, messages.next().await?).await {
                tracing::warn!(cause = error.to_string(), "a chat message goes unanswered");
            }
        }
    }

    /// Queues the jobs that answer a message. Returns what the author of a slash command is told at once.
    pub(crate) async fn accept_message(&self, deps: &Dependencies, message: Message) -> Result<&'static str, Error> {
        let Message { id, origin: reply_to, intent: Intent { wish: mut intent, links, is_addressed, question } } =
            message;
        let question = abbreviate(&question, MAX_QUESTION_CHARS);
        let pulls = self.visible_pull_requests(deps, &reply_to, &links);
        if pulls.is_empty() && !links.is_empty() {
            if !is_addressed {
                return Ok("");
            }
            // The channel may see none of the links. A teaser is refused, where a review would look for an earlier link.
            if needs_pull_request(intent) {
                intent = IntentKind::Teaser;
            }
        }

        let wants_review = matches!(intent, IntentKind::Teaser | IntentKind::Review);
        let jobs = if wants_review && !pulls.is_empty() {
            let task = Task::ChatReview { reply_to, is_full: intent == IntentKind::Review };
            pulls.iter().map(|pull| task.to_job(&id, Some(pull))).collect()
        } else if let Some(pull) = pulls.first().filter(|_| intent == IntentKind::Question) {
            vec![Task::ChatQuestion { reply_to, question }.to_job(&id, Some(pull))]
        } else if !needs_pull_request(intent) && matches!(reply_to, ReplyTarget::Command { .. }) {
            count_message(intent);
            return Ok(fixed_reply(intent));
        } else {
            vec![Task::ChatAnswer { reply_to, intent, is_addressed, question }.to_job(&id, None)]
        };

        let mut is_new = false;
        for job in jobs {
            is_new |= deps.queue.enqueue(job).await?;
        }
        if is_new {
            count_message(intent);
        }
        Ok(if intent == IntentKind::Question { READING } else { REVIEWING })
    }

    /// Does a [`Task::ChatAnswer`]. A request for a review, or a question, is taken to mean the pull requests that were last linked.
    pub(crate) async fn answer_without_link(
        &self,
        deps: &Dependencies,
        job_id: &str,
        reply_to: ReplyTarget,
        Intent { wish: intent, is_addressed, question, .. }: Intent,
    ) -> Result<String, Error> {
        if needs_pull_request(intent) {
            let earlier = self.client.earlier_messages(&reply_to).await?;
            let last_links = earlier.iter().map(|text| pull_request_links(text)).find(|links| !links.is_empty());
            let mut pulls = self.visible_pull_requests(deps, &reply_to, &last_links.unwrap_or_default());
            if !pulls.is_empty() || !is_addressed {
                let task = if intent == IntentKind::Question {
                    pulls.truncate(1);
                    Task::ChatQuestion { reply_to, question }
                } else {
                    Task::ChatReview { reply_to, is_full: true }
                };
                let jobs: Vec<_> = pulls.iter().map(|pull| task.to_job(job_id, Some(pull))).collect();
                deps.queue.insert(&jobs).await?;
                return Ok(format!("found {}", count(pulls.len(), "pull request")));
            }
        }
        let reply = fixed_reply(intent);
        self.client.reply(&reply_to, job_id, reply).await?;
        Ok(reply.to_owned())
    }

    /// Does a [`Task::ChatReview`]. Someone is waiting, so a failure is reported to them and not retried.
    pub(crate) async fn post_review(
        &self,
        mut run: PullRun<'_>,
        reply_to: &ReplyTarget,
        is_full: bool,
    ) -> Result<String, Error> {
        let channel = reply_to.channel();
        if !self.grants.allow(channel, run.pull.repo().as_str()) {
            return Ok("skipped: the channel is no longer granted this repository".to_owned());
        }
        run.context.deadline = run.context.deadline.leaving_time_to_post();
        let mut review = pulls::review_for_chat(&run).await;
        for finding in review.iter_mut().flat_map(|review| &mut review.findings) {
            finding.precedents.retain(|precedent| self.grants.allow(channel, &precedent.repo));
        }
        self.client
            .reply(reply_to, run.id, &for_chat(|max_bytes| review_message(&run.pull, &review, is_full, max_bytes)))
            .await?;
        review.map(|review| review.teaser).map_err(|error| Error::new(ErrorKind::FailedPrecondition, error))
    }

    /// Does a [`Task::ChatQuestion`]. As for a review, a failure is reported and not retried.
    pub(crate) async fn post_answer(
        &self,
        mut run: PullRun<'_>,
        reply_to: &ReplyTarget,
        text: String,
    ) -> Result<String, Error> {
        let is_granted = |grants: &ChannelGrants| grants.allow(reply_to.channel(), run.pull.repo().as_str());
        if !is_granted(&self.grants) {
            return Ok("skipped: the channel is no longer granted this repository".to_owned());
        }
        let reach =
            if self.ask_grants.as_ref().is_some_and(is_granted) { Reach::Repository } else { Reach::ChangedFiles };
        run.context.deadline = run.context.deadline.leaving_time_to_post();
        let question = Question { text, ..Question::default() };
        let answer = Box::pin(pulls::answer_question(&run, question, ReviewOptions::default(), reach, &|_| {})).await;
        self.client
            .reply(reply_to, run.id, &for_chat(|max_bytes| answer_message(&run.pull, &answer, reach, max_bytes)))
            .await?;
        answer.map(|_| "answered".to_owned()).map_err(|error| Error::new(ErrorKind::FailedPrecondition, error))
    }

    /// Returns the pull requests among `links` that the channel may see.
    fn visible_pull_requests(
        &self,
        deps: &Dependencies,
        reply_to: &ReplyTarget,
        links: &[String],
    ) -> Vec<PullRequestHandle> {
        let deadline = Deadline::from_now(CHECK_TIMEOUT);
        links
            .iter()
            .filter_map(|link| PullRequestHandle::from_url(&deps.forges, link, &deadline).ok())
            .filter(|pull| self.grants.allow(reply_to.channel(), pull.repo().as_str()))
            .collect()
    }
}

fn needs_pull_request(intent: IntentKind) -> bool {
    matches!(intent, IntentKind::Review | IntentKind::Question)
}

fn fixed_reply(intent: IntentKind) -> &'static str {
    match intent {
        IntentKind::Change => READ_ONLY,
        IntentKind::Help | IntentKind::Question => HELP,
        IntentKind::Teaser | IntentKind::Review => NOT_GRANTED,
    }
}

fn count_message(intent: IntentKind) {
    METRICS.chat_messages.with_label_values(&[<&str>::from(intent)]).inc();
}
