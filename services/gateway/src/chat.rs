//! The Mattermost bot: turning messages into jobs, and answering with what a channel may see.

use std::sync::Arc;
use std::time::Duration;

use precedent_chat::{Intent, MAX_POST_BYTES, Mattermost, Message, Origin, Wish};
use precedent_platform::Check;
use precedent_platform::grpc::CHECK_TIMEOUT;
use precedent_platform::settings::{self, Settings};
use precedent_platform::telemetry::metrics::Counted;
use precedent_review::report;
use precedent_text::markdown::{code_span, link, text};
use precedent_wire::decode;
use tokio::time::Instant;
use tonic::Status;

use crate::deadline::Deadline;
use crate::jobs::metrics::DELIVERY;
use crate::jobs::{Task, enqueue};
use crate::pattern::Pattern;
use crate::pulls::PullRequest;
use crate::run::Run;
use crate::setback::Setback;
use crate::{Gateway, bad_setting};

const RECONNECT: (Duration, Duration) = (Duration::from_secs(1), Duration::from_mins(1));
const DECLINE: &str = "I only read and comment. I cannot merge, approve, close, push or deploy anything.";
const HELP: &str = "Paste a pull request's link for a one-line verdict, or ask for the full review of one.";
/// The same whether or not there is such a repository.
const NOT_GRANTED: &str = "I see no pull request here that this channel has been granted in `mattermost.channels`.";

pub(crate) struct Chat {
    client: Mattermost,
    /// A channel's id or `*`, and what it may see.
    grants: Vec<(String, Vec<Pattern>)>,
}

impl Chat {
    pub(crate) fn new(settings: &Settings) -> Result<Option<Self>, settings::Error> {
        let settings::Mattermost { url, token, command_token, channels } = &settings.mattermost;
        let url = match (url, token.is_some() || command_token.is_some()) {
            (None, false) => return Ok(None),
            (Some(url), true) => url.clone(),
            _ => {
                return Err(bad_setting(
                    "mattermost.url",
                    "it needs, and is needed by, `mattermost.token` or `mattermost.command_token`",
                ));
            }
        };
        let grant = |entry: &str| {
            let (channel, patterns) = entry.split_once('=').map(|(channel, patterns)| (channel.trim(), patterns))?;
            let is_id = channel == "*" || (channel.len() == 26 && channel.bytes().all(|it| it.is_ascii_alphanumeric()));
            Some((is_id.then(|| channel.to_lowercase())?, Pattern::read_list(patterns)?))
        };
        let entries = channels.as_deref().unwrap_or_default().split([';', '\n']).filter(|it| !it.trim().is_empty());
        let form = "it must be like `CHANNEL = github.com/acme/*, example.com/a/app; …`, with a channel's 26-character id or `*`";
        let grants = entries.map(grant).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty());
        let client =
            Mattermost::new(url, token.clone(), &settings.tls).map_err(|cause| bad_setting("mattermost.url", cause))?;
        Ok(Some(Self { client, grants: grants.ok_or_else(|| bad_setting("mattermost.channels", form))? }))
    }

    pub(crate) async fn check(&self) -> Check {
        if !self.client.has_bot() {
            return Check::passed("mattermost", "only the slash command, which has nothing to check");
        }
        let checking = tokio::time::timeout(CHECK_TIMEOUT, self.client.check());
        checking.await.unwrap_or_else(|_| Check::failed("mattermost", "it did not answer; check `mattermost.url`"))
    }

    fn of(gateway: &Gateway) -> Result<&Self, Status> {
        gateway.chat.as_ref().ok_or_else(|| Status::unavailable("this gateway has no `mattermost.url`"))
    }

    fn shows(&self, origin: &Origin, repo: &str) -> bool {
        let own = self.grants.iter().filter(|(channel, _)| channel == "*" || channel == origin.channel());
        own.flat_map(|(_, patterns)| patterns).any(|pattern| pattern.covers(repo))
    }

    /// Those of the links that are pull requests which the channel may see.
    fn granted(&self, gateway: &Gateway, origin: &Origin, links: &[String]) -> Vec<PullRequest> {
        let pulls = links.iter().flat_map(|it| PullRequest::at(gateway, it, &Deadline::from_now(CHECK_TIMEOUT)));
        pulls.filter(|it| self.shows(origin, it.project.repo.as_str())).collect()
    }
}

/// Every gateway listens, and all make the same job of a message.
pub(crate) async fn listen(gateway: &Arc<Gateway>) {
    let Some(chat) = gateway.chat.as_ref().filter(|it| it.client.has_bot()) else { return };
    let mut pause = RECONNECT.0;
    loop {
        let started = Instant::now();
        let hearing = async {
            let (mut events, _connected) = (chat.client.listen().await?, Counted::new(&DELIVERY.connected));
            tracing::info!("listening to Mattermost");
            loop {
                if let Err(status) = hear(gateway, events.next().await?).await {
                    tracing::warn!(cause = status.message(), "a chat message goes unanswered");
                }
            }
        };
        let Err::<std::convert::Infallible, precedent_chat::Error>(error) = hearing.await;
        pause = if started.elapsed() > RECONNECT.1 { RECONNECT.0 } else { pause };
        tracing::warn!(%error, "not listening to Mattermost; trying again in {} s", pause.as_secs());
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(RECONNECT.1);
    }
}

/// Makes the message's jobs. For a slash command, gives what its author is told at once.
pub(crate) async fn hear(
    gateway: &Arc<Gateway>,
    Message { id, origin, intent }: Message,
) -> Result<&'static str, Status> {
    let Intent { wish, links, is_addressed } = intent;
    let pulls = Chat::of(gateway)?.granted(gateway, &origin, &links);
    let wish = match wish {
        _ if !is_addressed && pulls.is_empty() && !links.is_empty() => return Ok(""),
        // An answer to a teaser is that there is nothing to tease.
        Wish::Review if pulls.is_empty() && !links.is_empty() => Wish::Teaser,
        wish => wish,
    };
    let jobs = match (wish, &origin) {
        (Wish::Teaser | Wish::Review, _) if !pulls.is_empty() => {
            let task = Task::ChatReview { origin, is_full: wish == Wish::Review };
            pulls.iter().map(|pull| task.job(&id, Some(pull))).collect()
        }
        (Wish::Change | Wish::Help | Wish::Teaser, Origin::Command { .. }) => return Ok(fixed_answer(counted(wish))),
        _ => vec![Task::ChatAnswer { origin, wish, is_addressed }.job(&id, None)],
    };
    let mut is_new = false;
    for job in jobs {
        is_new |= enqueue(gateway, job).await?;
    }
    is_new.then(|| counted(wish));
    Ok("Reviewing. The answer will appear in this channel.")
}

fn counted(wish: Wish) -> Wish {
    DELIVERY.messages.with_label_values(&[&format!("{wish:?}").to_lowercase()]).inc();
    wish
}

fn fixed_answer(wish: Wish) -> &'static str {
    match wish {
        Wish::Change => DECLINE,
        Wish::Help => HELP,
        Wish::Teaser | Wish::Review => NOT_GRANTED,
    }
}

/// An ask without a link is about the pull request that was last linked.
pub(crate) async fn answer(run: Run<'_>, origin: Origin, wish: Wish, is_addressed: bool) -> Result<String, Setback> {
    let chat = Chat::of(run.gateway)?;
    if wish == Wish::Review {
        let earlier = chat.client.earlier(&origin).await?;
        let links = earlier.iter().map(|text| precedent_chat::links(text)).find(|links| !links.is_empty());
        let task = Task::ChatReview { origin: origin.clone(), is_full: true };
        let pulls = chat.granted(run.gateway, &origin, &links.unwrap_or_default());
        if !pulls.is_empty() || !is_addressed {
            run.gateway.add_jobs(&Vec::from_iter(pulls.iter().map(|pull| task.job(run.id, Some(pull))))).await?;
            return Ok(format!("found {}", precedent_text::count(pulls.len(), "pull request")));
        }
    }
    chat.client.answer(&origin, run.id, fixed_answer(wish)).await?;
    Ok(fixed_answer(wish).to_owned())
}

/// Someone is waiting, so a review that cannot be had is said to be so at once.
pub(crate) async fn review(
    run: Run<'_>,
    pull: &PullRequest,
    origin: &Origin,
    is_full: bool,
) -> Result<String, Setback> {
    let chat = Chat::of(run.gateway)?;
    if !chat.shows(origin, pull.project.repo.as_str()) {
        return Ok("skipped: the channel is no longer granted this repository".to_owned());
    }
    let name = link(&code_span(&format!("{}#{}", pull.project.repo, pull.number)), &pull.link());
    let mut review =
        pull.fresh_review(Run { deadline: &run.deadline.before_posting(), ..run }).await.map(decode::review);
    for finding in review.iter_mut().flat_map(|it| &mut it.findings) {
        finding.precedents.retain(|it| chat.shows(origin, &it.repo));
    }
    let words = match &review {
        Err(setback) => format!("{name} could not be reviewed: {}", text(setback.message())),
        Ok(review) if is_full => {
            format!("{name}\n\n{}", report::markdown_within(review, MAX_POST_BYTES.saturating_sub(name.len() + 2)))
        }
        Ok(review) => format!("{name}: {}", text(&review.teaser)),
    };
    chat.client.answer(origin, run.id, &words).await?;
    review.map(|it| it.teaser).map_err(|setback| Status::failed_precondition(setback.message()).into())
}
