//! One head of a pull request: reviewing what is new in it, posting the result, and remembering both.

use std::sync::OnceLock;
use std::time::SystemTime;

use parking_lot::Mutex;
use precedent_domain::{Error, ErrorKind, Problem, Review, Stage, Status};
use precedent_engine::{AnalysedChange, Event, OnEvent, RequestContext, ReviewOptions};
use precedent_forge::{Revision, StatusState};
use precedent_review::ReviewedHunk;
use precedent_store::{LatestReview, PullRequestRecord};
use sha2::{Digest, Sha256};
use tokio::sync::watch;

use super::fetch::{ReviewedHead, fetch_change};
use super::follow_ups::FollowUp;
use super::posting::Poster;
use super::progress::{Progress, show_progress};
use super::publish::{Posting, Publication};
use super::recheck::{Rechecked, recheck_findings};
use super::run::{PullRun, PullState};
use super::snapshot::{add_links, attach_snapshot};
use super::status;

/// What is to be reviewed, and how.
pub(super) struct HeadRequest {
    pub(super) revision: Revision,
    pub(super) options: ReviewOptions,
    pub(super) post: bool,
    /// The state, if the caller holds the pull request's lane. Without it, nothing is carried over or remembered.
    pub(super) state: Option<PullState>,
}

pub(super) struct HeadResult {
    pub(super) review: Review,
    pub(super) posting: Posting,
    /// The first failure that may pass, and has cost the review or the check of earlier findings something.
    pub(super) outage: Option<Error>,
    pub(super) has_mends: bool,
}

/// Identifies what a review has read. It changes with the head, and with the target branch if that changes the diff.
pub(super) fn change_version(revision: &Revision) -> String {
    hex::encode(Sha256::new().chain_update(&revision.pull.head).chain_update(&revision.diff.bytes).finalize())
}

pub(super) async fn review_head(
    run: &PullRun<'_>,
    request: HeadRequest,
    on_event: OnEvent<'_>,
) -> Result<HeadResult, Error> {
    let HeadRequest { revision, mut options, post, state } = request;
    // The diff is held twice: once for the review, and once to place the comments.
    let _reservation = run.deps.reviewer.reserve_bytes(2 * revision.diff.bytes.len())?;
    // What the holder of the lane finds is remembered, and so may be posted by a later review.
    options.may_be_posted = post || state.is_some();
    // A review that departs from the settings says nothing about what the next one has to read.
    let follows_settings =
        !options.no_model && options.focus.is_none() && options.method.is_none() && options.effort.is_none();
    let carries_over = follows_settings && !options.no_cache && !options.explain;
    let holds_lane = state.is_some();
    let PullState { mut record, reviewed_hunks } = state.unwrap_or_default();
    let version = change_version(&revision);

    if post && follows_settings {
        run.deadline()
            .run(status::announce(run, &revision.pull, StatusState::Pending, "The review is under way"))
            .await?;
    }
    let (mut change, head) = run.deadline().run(fetch_change(run, revision, options)).await??;
    let snapshot = attach_snapshot(run, &mut change, &head);
    let discussed = (post && follows_settings).then(|| change.to_discussed());
    if holds_lane && follows_settings {
        let earlier_hunks = if carries_over { reviewed_hunks } else { Vec::new() };
        change = run.deps.reviewer.carry_over(&run.context, change, earlier_hunks).await;
    }

    let mut context = run.context.clone();
    if post {
        context.deadline = context.deadline.leaving_time_to_post();
    }
    let first_outage = OnceLock::new();
    let note_outage = |event: Event<'_>| {
        if let Event::Outage(Problem { stage, message }) = event {
            first_outage.get_or_init(|| Error::new(ErrorKind::Unavailable, format!("{stage}: {message}")));
        }
        on_event(event);
    };
    let mut poster = Poster::new(&run.pull);
    let progress_poster = post.then_some(&mut poster);
    let (mut review, reviewed_hunks) =
        review_new_hunks(run, &context, change, &head, progress_poster, &note_outage).await;
    for finding in &mut review.findings {
        for citations in [&mut finding.evidence, &mut finding.other_places] {
            add_links(citations, &run.pull.project, &head.pull_request.head, snapshot.as_deref());
        }
    }
    if holds_lane {
        // The hunks are saved before posting, so that a second attempt has the same findings.
        remember(run, &mut review, &record, follows_settings.then_some(reviewed_hunks)).await;
    }

    let mut rechecked = Rechecked::default();
    if let Some(change) = discussed {
        match context.deadline.run(Box::pin(recheck_findings(run, &context, change, &review, &head))).await.flatten() {
            Ok(found) => rechecked = found,
            Err(error) if !record.posted_findings.is_empty() => {
                review.add_failure_note("Earlier findings were not checked again", &error.message);
                rechecked.outage = Some(error).filter(|error| error.kind == ErrorKind::Unavailable);
            }
            Err(_) => {}
        }
    }
    drop(snapshot);
    let outage = first_outage.into_inner().or(rechecked.outage.take());

    let mut posting = Posting::NotRequested;
    if post {
        let publication = Publication {
            run,
            head: &head,
            rechecked: &rechecked,
            sets_status: follows_settings,
            has_outage: outage.is_some(),
        };
        posting = Box::pin(publication.post(&mut poster, &mut review, &mut record)).await;
    }
    let is_reusable = follows_settings && review.status == Status::Complete;
    let reviewed_version = if is_reusable && outage.is_none() { version } else { String::new() };
    if matches!(posting, Posting::Posted) {
        record.posted_version = reviewed_version;
    } else if review.shadow {
        record.shadow_version = reviewed_version;
    }
    if is_reusable {
        let head = head.pull_request.head;
        record.latest_review = Some(LatestReview { id: review.id.clone(), head, finished_at: SystemTime::now() });
    }
    if holds_lane {
        remember(run, &mut review, &record, None).await;
    }
    let review = run.deps.reviewer.save(&run.context, review).await;
    Ok(HeadResult { review, posting, outage, has_mends: rechecked.follow_ups.iter().any(FollowUp::is_mend) })
}

/// Reviews the hunks that were not carried over, and shows the progress if there is a `poster`.
///
/// Returns the review, and every hunk of the change that has now been reviewed.
async fn review_new_hunks(
    run: &PullRun<'_>,
    context: &RequestContext,
    change: AnalysedChange,
    head: &ReviewedHead,
    poster: Option<&mut Poster<'_>>,
    on_event: OnEvent<'_>,
) -> (Review, Vec<ReviewedHunk>) {
    let reviewed_hunks = Mutex::new(Vec::new());
    let poster = poster.filter(|_| change.hunk_count() > 0);
    let (progress_sender, progress) = watch::channel(Progress::new(&change));

    let reviewing = async {
        let follow = |event: Event<'_>| {
            if let Event::HunkReviewed(hunk) = event {
                reviewed_hunks.lock().push(hunk.clone());
            }
            progress_sender.send_if_modified(|progress| progress.update(event));
            on_event(event);
        };
        let review = run.deps.reviewer.review(run.id, context, change, &follow).await;
        drop(progress_sender);
        review
    };
    let showing_progress = async {
        if let Some(poster) = poster {
            let _ = run.deadline().run(show_progress(poster, progress, head)).await;
        }
    };
    let (review, ()) = tokio::join!(reviewing, showing_progress);
    (Review { pull_request: run.pull.url(), shadow: run.is_shadow(), ..review }, reviewed_hunks.into_inner())
}

/// Saves the pull request's state, also shortly after the deadline. A failure of the store makes the review partial.
async fn remember(
    run: &PullRun<'_>,
    review: &mut Review,
    record: &PullRequestRecord,
    hunks: Option<Vec<ReviewedHunk>>,
) {
    let saving = tokio::time::timeout_at(run.deadline().answer_due(), run.save_state(record, hunks));
    if let Ok(Err(error)) = saving.await {
        review.add_problem(Problem::new(Stage::Store, error.to_string()));
    }
}
