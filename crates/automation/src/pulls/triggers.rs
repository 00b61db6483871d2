//! The three ways in which a pull request comes to be reviewed: for a gRPC caller, for a job, and for chat.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use precedent_domain::{Error, ErrorKind, Problem, Review};
use precedent_engine::{Event, OnEvent, ReviewOptions};
use precedent_forge::PullRequest;
use precedent_review::{CommentMarker, report};

use super::posting::Poster;
use super::review::{HeadRequest, HeadResult, Posting, change_version, review_head};
use super::run::PullRun;
use crate::jobs::LaneLock;
use crate::task::Task;

/// Chat is given the stored review of a head for this long, rather than a new one.
const MAX_REVIEW_AGE_FOR_CHAT: Duration = Duration::from_mins(10);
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
    // The future is boxed because it is too large for the stack of a debug build.
    let reviewing = Box::pin(async {
        let preparing = async {
            let state = if post { Some(run.load_state().await?) } else { None };
            let revision = run.pull.project.revision(run.pull.fetch().await?).await?;
            Ok::<_, Error>(HeadRequest { revision, options, post, state })
        };
        let request = run.deadline().run(preparing).await??;
        Ok(review_head(run, request, on_event).await?.review)
    });
    if !post {
        return reviewing.await;
    }
    let lane = LaneLock::new(&run.deps.queue, run.id, run.pull.repo(), run.pull.url());
    let claim = run.deadline().run(lane.acquire()).await??;
    lane.run(&claim, reviewing).await
}

/// Reviews a pull request and posts the result, unless a new push comes first. Returns the job's note.
pub(crate) async fn review_for_job(run: &PullRun<'_>, trigger: Trigger) -> Result<String, Error> {
    let pull_request = run.pull.fetch().await?;
    if let Some(reason) = reason_to_skip(run, &pull_request, trigger) {
        close_unfinished_summary(run, &pull_request.head, reason).await?;
        return Ok(format!("skipped: {reason}"));
    }
    let head = pull_request.head.clone();
    let revision = run.pull.project.revision(pull_request).await?;
    let mut state = run.load_state().await?;
    match trigger {
        Trigger::Command => state.reviewed_hunks.clear(),
        Trigger::Push { .. } if state.record.posted_version == change_version(&revision) => {
            return Ok("skipped: nothing is new".to_owned());
        }
        Trigger::Push { waited } => {
            // Pushes in quick succession cost one review, because each but the last is superseded here.
            let quiet_left = run.deps.settings.webhooks.quiet_period.0.saturating_sub(waited);
            if tokio::time::timeout(quiet_left, until_head_moves(run, &head)).await.is_ok() {
                return supersede(run).await;
            }
        }
    }
    let has_earlier_comments = !state.record.posted_findings.is_empty();
    // The summary is about to stop showing the last review, whatever becomes of this one.
    state.record.posted_version.clear();
    run.save_state(&state.record, None).await?;

    let first_outage = OnceLock::new();
    let note_outage = |event: Event<'_>| {
        if let Event::Outage(problem) = event {
            first_outage.get_or_init(|| problem.clone());
        }
    };
    let request = HeadRequest { revision, options: ReviewOptions::default(), post: true, state: Some(state) };
    let result = tokio::select! {
        result = review_head(run, request, &note_outage) => Some(result?),
        () = until_head_moves(run, &head) => None,
    };
    let result = result.filter(|result| !matches!(result.posting, Posting::Superseded));
    let Some(HeadResult { review, posting }) = result else { return supersede(run).await };

    if has_earlier_comments {
        // The push may have applied a suggestion, which counts as feedback.
        run.queue_follow_up(&Task::Discussion).await?;
    }
    if let Posting::Failed(error) = posting {
        return Err(error);
    }
    // A review that an outage has left partial is posted, and then tried again.
    if let Some(Problem { stage, message }) = first_outage.get() {
        return Err(Error::new(ErrorKind::Unavailable, format!("{stage}: {message}")));
    }
    Ok(review.teaser)
}

/// Gives a new push a job, in case its webhook never comes. Returns the note of the job that it ends.
async fn supersede(run: &PullRun<'_>) -> Result<String, Error> {
    run.queue_follow_up(&Task::Review).await?;
    Ok("superseded by a new push".to_owned())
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
        return Ok(stored.review);
    }
    let revision = run.pull.project.revision(pull_request).await?;
    let request = HeadRequest { revision, options: ReviewOptions::default(), post: false, state: Some(state) };
    Ok(review_head(run, request, &|_| {}).await?.review)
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

/// Ends the summary of a review that was cut off, which would otherwise seem to go on for ever.
async fn close_unfinished_summary(run: &PullRun<'_>, head: &str, reason: &str) -> Result<(), Error> {
    let mut poster = Poster::new(&run.pull);
    let own = poster.own_general_comments().await?;
    if own.iter().any(|comment| comment.marker == CommentMarker::Summary { is_final: false }) {
        poster.write_summary(&report::stopped_comment(head, reason)).await?;
    }
    Ok(())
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
