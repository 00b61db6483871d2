//! The three ways in which a pull request comes to be reviewed: for a gRPC caller, for a job, and for chat.

use std::time::{Duration, SystemTime};

use precedent_domain::{Error, Review};
use precedent_engine::{OnEvent, ReviewOptions};
use precedent_forge::{PullRequest, StatusState};

use super::comments::PullComments;
use super::feedback::record_feedback;
use super::publish::Posting;
use super::review::{HeadRequest, HeadResult, change_version, review_head};
use super::run::PullRun;
use super::skipping::{NOTHING_NEW, close_unfinished_summary, skip_if_excluded, skip_if_paused};
use super::status;
use crate::jobs::LaneLock;
use crate::task::Task;

/// Chat is given the stored review of a head for this long, rather than a new one.
const MAX_REVIEW_AGE_FOR_CHAT: Duration = Duration::from_mins(10);
const NOT_POSTED: &str = "Nothing was posted, because the repository is in shadow mode.";
const PUSH_POLL_INTERVAL: Duration = Duration::from_millis(500);

/// What has led to a job's review.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trigger {
    /// A webhook, whose job has `waited` this long. Only what is new is read, and a draft is skipped unless
    /// `webhooks.drafts` is set.
    Push { waited: Duration },
    /// `/precedent review`. Everything is read again, also in a draft.
    Command,
}

/// Reviews a pull request for a gRPC caller. To post, it first waits for the pull request's lane.
pub(crate) async fn review_for_caller(
    run: &PullRun<'_>,
    options: ReviewOptions,
    post: bool,
    on_event: OnEvent<'_>,
) -> Result<Review, Error> {
    let is_held_back = post && run.is_shadow();
    let post = post && !is_held_back;
    // The future is boxed because it is too large for the stack of a debug build.
    let reviewing = Box::pin(async {
        let preparing = async {
            let state = if post { Some(run.load_state().await?) } else { None };
            let revision = run.pull.project.revision(run.pull.fetch().await?).await?;
            Ok::<_, Error>(HeadRequest { revision, options, post, state })
        };
        let request = run.deadline().run(preparing).await??;
        let pull_request = request.revision.pull.clone();
        let HeadResult { mut review, has_mends, .. } = review_head(run, request, on_event).await?;
        review.notes.extend(is_held_back.then(|| NOT_POSTED.to_owned()));
        if has_mends {
            // No job follows a call, so a mend is counted here.
            let counting = async { record_feedback(run, &PullComments::read(&run.pull).await?).await };
            if let Err(error) = run.deadline().run(counting).await.flatten() {
                tracing::warn!(%error, "the mended findings were not counted as accepted");
            }
        }
        Ok(with_ci_status(run, &pull_request, review).await)
    });
    if !post {
        return reviewing.await;
    }
    let lane = LaneLock::new(&run.deps.queue, run.id, run.pull.repo(), run.pull.url());
    let claim = run.deadline().run(lane.acquire()).await??;
    lane.run(&claim, reviewing).await
}

/// Reviews a pull request and, except in shadow mode, posts the result, unless a new push comes first. Returns the job's note.
pub(crate) async fn review_for_job(run: &PullRun<'_>, trigger: Trigger) -> Result<String, Error> {
    let pull_request = run.pull.fetch().await?;
    if let Some(reason) = reason_to_skip(run, &pull_request, trigger) {
        close_unfinished_summary(run, &pull_request.head, reason).await?;
        return Ok(format!("skipped: {reason}"));
    }
    let outcome = Box::pin(review_and_post(run, &pull_request, trigger)).await;
    if let Err(JobError::Unreported(error)) = &outcome
        && (error.is_permanent() || !run.may_retry)
    {
        let cause = error.public_message();
        status::announce(
            run,
            &pull_request,
            StatusState::Error,
            "The review has failed. Comment /precedent review to try again",
        )
        .await;
        if let Err(error) = close_unfinished_summary(run, &pull_request.head, cause).await {
            tracing::warn!(%error, "the summary was not brought up to date");
        }
    }
    outcome.map_err(|(JobError::Unreported(error) | JobError::Reported(error))| error)
}

/// Does a [`Task::Reconsider`]. A pull request that was never skipped is left alone, or a new label on an old one would have it reviewed.
pub(crate) async fn reconsider(run: &PullRun<'_>) -> Result<String, Error> {
    if !run.load_state().await?.record.is_skipped {
        return Ok(NOTHING_NEW.to_owned());
    }
    review_for_job(run, Trigger::Push { waited: Duration::MAX }).await
}

/// Why a job's review has not ended well.
enum JobError {
    /// The summary and the commit status say so.
    Reported(Error),
    Unreported(Error),
}

impl<E: Into<Error>> From<E> for JobError {
    fn from(error: E) -> Self {
        Self::Unreported(error.into())
    }
}

async fn review_and_post(run: &PullRun<'_>, pull_request: &PullRequest, trigger: Trigger) -> Result<String, JobError> {
    let mut state = run.load_state().await?;
    if trigger != Trigger::Command {
        if let Some(note) = skip_if_paused(run, pull_request, &state.record).await? {
            return Ok(note);
        }
        if let Some(note) = skip_if_excluded(run, pull_request, &mut state.record).await? {
            return Ok(note);
        }
    }
    let reviewed_version = if run.is_shadow() { &state.record.shadow_version } else { &state.record.posted_version };
    let head = &pull_request.head;
    let revision = run.pull.project.revision(pull_request.clone()).await?;
    match trigger {
        Trigger::Command => state.reviewed_hunks.clear(),
        Trigger::Push { .. } if *reviewed_version == change_version(&revision) => return Ok(NOTHING_NEW.to_owned()),
        Trigger::Push { waited } => {
            // Pushes in quick succession cost one review, because each but the last is superseded here.
            let quiet_left = run.deps.settings.webhooks.quiet_period.0.saturating_sub(waited);
            if tokio::time::timeout(quiet_left, until_head_moves(run, head)).await.is_ok() {
                return Ok(supersede(run).await?);
            }
            // A bot labels its pull request just after it has opened it.
            if run.deps.rollout.skips(run.pull.repo()).reads_edits()
                && let Some(note) = skip_if_excluded(run, &run.pull.fetch().await?, &mut state.record).await?
            {
                return Ok(note);
            }
        }
    }
    let has_earlier_comments = !state.record.posted_findings.is_empty();
    // The summary is about to stop showing the last review, whatever becomes of this one.
    state.record.posted_version.clear();
    state.record.posted_review = None;
    state.record.is_skipped = false;
    run.save_state(&state.record, None).await?;

    let request =
        HeadRequest { revision, options: ReviewOptions::default(), post: !run.is_shadow(), state: Some(state) };
    let result = tokio::select! {
        result = review_head(run, request, &|_| {}) => Some(result?),
        () = until_head_moves(run, head) => None,
    };
    let result = result.filter(|result| !matches!(result.posting, Posting::Superseded));
    let Some(HeadResult { review, posting, outage, .. }) = result else {
        status::announce(run, pull_request, StatusState::Error, "A later push came before the review had ended").await;
        return Ok(supersede(run).await?);
    };

    if has_earlier_comments {
        // The push may have mended a finding, which counts as feedback.
        run.queue_follow_up(&Task::Discussion).await?;
    }
    match (posting, outage) {
        (Posting::Failed(error), _) => Err(JobError::Unreported(error)),
        // A review that an outage has left partial is posted, and then tried again.
        (_, Some(outage)) => Err(JobError::Reported(outage)),
        (_, None) if review.shadow => Ok(format!("not posted, in shadow mode: {}", review.teaser)),
        (_, None) => Ok(review.teaser),
    }
}

/// Gives a new push a job, in case its webhook never comes. Returns the note of the job that it ends.
async fn supersede(run: &PullRun<'_>) -> Result<String, Error> {
    run.queue_follow_up(&Task::Review).await?;
    Ok("superseded by a new push".to_owned())
}

/// Adds the present state of CI and of approvals, for someone who reads the review at once. A comment would outlive it.
async fn with_ci_status(run: &PullRun<'_>, pull_request: &PullRequest, mut review: Review) -> Review {
    if let Ok(ci_status) = run.deadline().run(run.pull.project.ci_and_review_status(pull_request)).await {
        review.summary += &format!(" {ci_status}");
    }
    review
}

/// Returns the head's stored review if that is recent, and else a new one, which is not posted.
pub(crate) async fn review_for_chat(run: &PullRun<'_>) -> Result<Review, Error> {
    let pull_request = run.pull.fetch().await?;
    let state = run.load_state().await?;
    if let Some(latest) = &state.record.latest_review
        && latest.head == pull_request.head
        && latest.finished_at.elapsed().unwrap_or_default() < MAX_REVIEW_AGE_FOR_CHAT
        && let Some(stored) = run.deps.store.review(&latest.id, SystemTime::now()).await?
    {
        return Ok(with_ci_status(run, &pull_request, stored.review).await);
    }
    let revision = run.pull.project.revision(pull_request.clone()).await?;
    let request = HeadRequest { revision, options: ReviewOptions::default(), post: false, state: Some(state) };
    let review = review_head(run, request, &|_| {}).await?.review;
    Ok(with_ci_status(run, &pull_request, review).await)
}

fn reason_to_skip(run: &PullRun<'_>, pull_request: &PullRequest, trigger: Trigger) -> Option<&'static str> {
    if !pull_request.is_open {
        Some("it is closed")
    } else if pull_request.is_draft && trigger != Trigger::Command && !run.deps.settings.webhooks.drafts {
        Some("it is a draft")
    } else {
        None
    }
}

/// Returns once the pull request's head is no longer `head`. It asks the forge only when another job has arrived.
async fn until_head_moves(run: &PullRun<'_>, head: &str) {
    let lane = run.pull.url();
    let mut last_checked_job = None;
    loop {
        tokio::time::sleep(PUSH_POLL_INTERVAL).await;
        if let Ok(newest_job) = run.deps.store.newest_waiting_job(&lane).await
            && newest_job != last_checked_job
            && let Ok(pull_request) = run.pull.fetch().await
        {
            if pull_request.head != head {
                return;
            }
            last_checked_job = newest_job;
        }
    }
}
