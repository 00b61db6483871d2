//! Making up for webhooks that never came, by comparing each repository's open pull requests with what was reviewed.
//!
//! A repository is watched once it has sent a webhook, or if `catch_up.repos` names it. A pull request that is older
//! than the watch is left alone until it gets a push, so that switching this on floods nobody.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use precedent_domain::{Error, ErrorKind, Repo};
use precedent_engine::Deadline;
use precedent_forge::{Forges, OpenPullRequest};
use precedent_settings::Settings;
use precedent_store::{PullRequestRecord, SeenPullRequest, SeenPullRequests, Store, WatchedRepo};
use tokio::time::{Instant, sleep};

use crate::dependencies::Dependencies;
use crate::metrics::METRICS;
use crate::pull_request::PullRequestHandle;
use crate::rollout::Mode;
use crate::task::Task;

/// How long a repository is watched after its last webhook.
const WATCH_DURATION: Duration = Duration::from_hours(30 * 24);
/// How often a repository's webhooks renew its watch.
const RENEWAL_INTERVAL: Duration = Duration::from_mins(10);
/// How often a gateway looks for a repository that is due, unless `catch_up.interval` is shorter.
const POLL_INTERVAL: Duration = Duration::from_mins(1);
const SWEEP_TIMEOUT: Duration = Duration::from_mins(2);
/// A listing reaches this far back beyond the last one, because the forge's clock is not ours.
const CLOCK_MARGIN: Duration = Duration::from_hours(1);
/// The most pull requests of one repository that one sweep queues jobs for. The next sweep goes on.
const MAX_CAUGHT_UP: usize = 25;
/// The most pull requests that are remembered for one repository. Those that were updated last are kept.
const MAX_SEEN: usize = 2000;

pub(crate) struct CatchUp {
    settings: precedent_settings::CatchUp,
    /// The repositories of `catch_up.repos`.
    named: Vec<Repo>,
    /// When this gateway last renewed the watch of each repository that has sent it a webhook.
    renewed: Mutex<HashMap<Repo, Instant>>,
}

/// How one repository's sweep has ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Sweep {
    Complete,
    /// Some pull requests are left for the next one.
    Unfinished,
    /// The forge's rate limit is near, or the queue is full. No repository is swept for a while.
    Throttled,
}

impl CatchUp {
    /// Returns `None` if `catch_up.enabled` is off.
    pub(crate) fn from_settings(
        settings: &Settings,
        forges: &Forges,
    ) -> Result<Option<Self>, precedent_settings::Error> {
        let addresses = settings.catch_up.repos.as_deref().unwrap_or_default().split([',', '\n']).map(str::trim);
        let projects =
            addresses.filter(|address| !address.is_empty()).map(|address| forges.project(address, Instant::now()));
        let named = projects.map(|project| project.map(|project| project.repo)).collect::<Result<_, _>>();
        let named = named.map_err(|error| precedent_settings::Error::bad_value("catch_up.repos", error.to_string()))?;
        let settings = settings.catch_up.clone();
        Ok(settings.enabled.then(|| Self { settings, named, renewed: Mutex::default() }))
    }

    /// Watches a repository that has sent a webhook. If it is a new one, pull requests count from `since` on.
    pub(crate) async fn watch(&self, store: &Store, repo: &Repo, since: SystemTime) {
        {
            let mut renewed = self.renewed.lock();
            if renewed.get(repo).is_some_and(|at| at.elapsed() < RENEWAL_INTERVAL) {
                return;
            }
            renewed.insert(repo.clone(), Instant::now());
        }
        if let Err(error) = store.watch_repo(repo, since, since + WATCH_DURATION).await {
            tracing::warn!(%repo, %error, "the repository is not yet watched for missed webhooks");
            self.renewed.lock().remove(repo);
        }
    }

    /// Sweeps every watched repository now, and then each again after `catch_up.interval`. This never returns.
    pub(crate) async fn run(&self, deps: &Dependencies) {
        let interval = self.settings.interval.0;
        let mut min_age = Duration::ZERO;
        loop {
            let mut pause = interval.min(POLL_INTERVAL);
            // An error is dropped here, because the workers report a store that is down.
            if let Ok(is_throttled) = self.sweep_due_repos(deps, min_age).await {
                min_age = interval;
                pause = if is_throttled { interval } else { pause };
            }
            sleep(pause).await;
        }
    }

    /// Sweeps the repositories whose last sweep is `min_age` old. Returns whether it has stopped early.
    async fn sweep_due_repos(&self, deps: &Dependencies, min_age: Duration) -> Result<bool, Error> {
        let now = SystemTime::now();
        for repo in &self.named {
            deps.store.watch_repo(repo, now, now + 2 * (self.settings.interval.0 + SWEEP_TIMEOUT)).await?;
        }
        let due = now.checked_sub(min_age).unwrap_or(UNIX_EPOCH);
        while let Some(watched) = deps.store.claim_sweep(due, SystemTime::now()).await? {
            let repo = watched.repo.clone();
            let deadline = Deadline::from_now(SWEEP_TIMEOUT);
            let sweep = deadline.run(self.sweep(deps, watched, &deadline)).await.flatten();
            let outcome = match &sweep {
                Ok(Sweep::Complete) => "complete",
                Ok(Sweep::Unfinished | Sweep::Throttled) => "postponed",
                Err(_) => "failed",
            };
            METRICS.sweeps.with_label_values(&[outcome]).inc();
            match sweep {
                Ok(Sweep::Throttled) => return Ok(true),
                Ok(_) => {}
                Err(error) => {
                    tracing::warn!(repo, %error, "the repository was not checked for missed webhooks");
                    // The repository is gone, or the account has been taken off it.
                    if error.kind == ErrorKind::NotFound {
                        deps.store.unwatch_repo(&repo).await?;
                    }
                }
            }
        }
        Ok(false)
    }

    async fn sweep(&self, deps: &Dependencies, watched: WatchedRepo, deadline: &Deadline) -> Result<Sweep, Error> {
        let WatchedRepo { repo, watched_since, mut seen } = watched;
        let started_at = SystemTime::now();
        let project = Arc::new(deps.forges.project(&repo, deadline.answer_due())?);
        if deps.rollout.mode(&project.repo) == Mode::Off {
            return Ok(Sweep::Complete);
        }
        let updated_since = seen.complete_at.and_then(|time| time.checked_sub(CLOCK_MARGIN)).unwrap_or(UNIX_EPOCH);
        let listing = project.open_pull_requests(updated_since).await?;
        if listing.is_quota_low {
            return Ok(Sweep::Throttled);
        }

        let mut sweep = Sweep::Complete;
        let mut caught_up = 0;
        for listed in listing.pull_requests {
            let now =
                SeenPullRequest { head: listed.head.clone(), is_draft: listed.is_draft, updated_at: listed.updated_at };
            let before = seen.by_number.get(&listed.number);
            if before == Some(&now) {
                continue;
            }
            if listed.updated_at.elapsed().unwrap_or_default() <= self.settings.max_age.0 {
                let pull = PullRequestHandle { project: project.clone(), number: listed.number };
                let (record, _) = deps.store.pull_request(pull.repo(), pull.number).await?;
                let tasks = missed_tasks(&listed, before, &record, watched_since, deps.settings.webhooks.drafts);
                if !tasks.is_empty() {
                    if caught_up == MAX_CAUGHT_UP || deps.store.is_lane_busy(&pull.url()).await? {
                        sweep = Sweep::Unfinished;
                        continue;
                    }
                    if !queue(deps, &pull, &listed, &tasks).await? {
                        sweep = Sweep::Throttled;
                        break;
                    }
                    caught_up += 1;
                }
            }
            seen.by_number.insert(listed.number, now);
        }

        if sweep == Sweep::Complete {
            seen.complete_at = Some(started_at);
        }
        forget_oldest(&mut seen);
        deps.store.save_sweep(&repo, &seen).await?;
        Ok(sweep)
    }
}

/// Returns what the webhooks of a pull request that has changed since `before` would have asked for.
fn missed_tasks(
    listed: &OpenPullRequest,
    before: Option<&SeenPullRequest>,
    record: &PullRequestRecord,
    watched_since: SystemTime,
    reviews_drafts: bool,
) -> Vec<Task> {
    // Forges give their times in whole seconds.
    let is_since_watched = |time: SystemTime| time + Duration::from_secs(1) > watched_since;
    let complete_review = record
        .latest_review
        .as_ref()
        .filter(|_| !record.posted_version.is_empty() || !record.shadow_version.is_empty());
    let reviewed_head =
        record.posted_review.as_ref().map(|shown| &shown.head).or(complete_review.map(|review| &review.head));
    let is_ours = is_since_watched(listed.created_at) || reviewed_head.is_some();
    let has_news = before.map_or(is_ours, |before| before.head != listed.head || (before.is_draft && !listed.is_draft));

    let needs_review = has_news && reviewed_head != Some(&listed.head) && (reviews_drafts || !listed.is_draft);
    let may_have_comments = (is_ours || before.is_some()) && is_since_watched(listed.updated_at);
    let review = if needs_review { Some(Task::Review) } else { record.is_skipped.then_some(Task::Reconsider) };
    review.into_iter().chain(may_have_comments.then_some(Task::Discussion)).collect()
}

/// Queues the tasks, and returns false if the queue is full.
async fn queue(
    deps: &Dependencies,
    pull: &PullRequestHandle,
    listed: &OpenPullRequest,
    tasks: &[Task],
) -> Result<bool, Error> {
    let updated_at = listed.updated_at.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
    let cause = format!("catch-up {} {updated_at}", listed.head);
    for task in tasks {
        match deps.queue.enqueue(task.to_job(&cause, Some(pull))).await {
            Err(error) if error.kind == ErrorKind::Overloaded => return Ok(false),
            is_new => METRICS.caught_up.with_label_values(&[task.kind()]).inc_by(is_new?.into()),
        }
    }
    Ok(true)
}

fn forget_oldest(seen: &mut SeenPullRequests) {
    let mut by_age: Vec<_> = std::mem::take(&mut seen.by_number).into_iter().collect();
    by_age.sort_by_key(|(_, pull)| std::cmp::Reverse(pull.updated_at));
    seen.by_number = by_age.into_iter().take(MAX_SEEN).collect();
}

#[cfg(test)]
mod tests {
    use precedent_store::PostedReview;

    use super::*;

    fn at(hour: u64) -> SystemTime {
        UNIX_EPOCH + Duration::from_hours(hour)
    }

    /// Returns whether a pull request with the head `new` gets a review, in a repository that is watched from hour 10.
    fn is_reviewed(created_at: u64, seen_head: Option<&str>, reviewed_head: Option<&str>) -> bool {
        let listed = OpenPullRequest {
            number: 1,
            head: "new".into(),
            is_draft: false,
            created_at: at(created_at),
            updated_at: at(20),
        };
        let before = seen_head.map(|head| SeenPullRequest { head: head.into(), is_draft: false, updated_at: at(15) });
        let posted_review = reviewed_head.map(|head| PostedReview { head: head.into(), ..PostedReview::default() });
        let record = PullRequestRecord { posted_review, ..PullRequestRecord::default() };
        missed_tasks(&listed, before.as_ref(), &record, at(10), false).contains(&Task::Review)
    }

    #[test]
    fn a_new_pull_request_and_a_new_push_are_reviewed() {
        assert!(is_reviewed(11, None, None));
        assert!(is_reviewed(1, Some("old"), None));
        assert!(is_reviewed(1, None, Some("old")));
    }

    #[test]
    fn an_old_pull_request_and_a_reviewed_head_are_left_alone() {
        assert!(!is_reviewed(1, None, None));
        assert!(!is_reviewed(1, Some("new"), None), "a label or a comment is no push");
        assert!(!is_reviewed(11, Some("old"), Some("new")));
    }
}
