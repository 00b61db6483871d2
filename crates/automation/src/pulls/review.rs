//! One head of a pull request: reviewing what is new in it, posting the result, and remembering both.

use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use precedent_domain::{Error, Problem, Review, Stage, Status};
use precedent_engine::{AnalysedChange, Event, OnEvent, ReviewOptions};
use precedent_forge::Revision;
use precedent_review::{ReviewedHunk, not_yet_posted, report};
use precedent_store::{LatestReview, PullRequestRecord};
use sha2::{Digest, Sha256};
use tokio::sync::watch;

use super::fetch::{ReviewedHead, fetch_change};
use super::posting::Poster;
use super::progress::{Progress, show_progress};
use super::run::{PullRun, PullState};
use super::snapshot::{CACHE_IS_OFF, PullSnapshot, add_links};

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
}

/// What became of posting a review.
#[derive(Debug)]
pub(super) enum Posting {
    NotRequested,
    Posted,
    /// The head has moved, so nothing was posted.
    Superseded,
    Failed(Error),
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

    let (mut change, head) = run.deadline().run(fetch_change(run, revision, options)).await??;
    let snapshot = attach_snapshot(run, &mut change, &head);
    if holds_lane && follows_settings {
        let earlier_hunks = if carries_over { reviewed_hunks } else { Vec::new() };
        change = run.deps.reviewer.carry_over(&run.context, change, earlier_hunks).await;
    }
    let mut poster = Poster::new(&run.pull);
    let progress_poster = post.then_some(&mut poster);
    let (mut review, reviewed_hunks) = review_new_hunks(run, change, &head, progress_poster, on_event).await;
    add_links(&mut review, &run.pull.project, &head.pull_request.head, snapshot.as_deref());
    drop(snapshot);
    if holds_lane {
        // The hunks are saved before posting, so that a second attempt has the same findings.
        remember(run, &mut review, &record, follows_settings.then_some(reviewed_hunks)).await;
    }

    let mut posting = Posting::NotRequested;
    if post {
        posting = post_review(run, &mut poster, &mut review, &head, &mut record).await;
    }
    review.summary += &format!(" {}", head.ci_status);

    let is_reusable = follows_settings && review.status == Status::Complete;
    if matches!(posting, Posting::Posted) {
        record.posted_version = if is_reusable { version } else { String::new() };
    }
    if is_reusable {
        let head = head.pull_request.head;
        record.latest_review = Some(LatestReview { id: review.id.clone(), head, finished_at: SystemTime::now() });
    }
    if holds_lane {
        remember(run, &mut review, &record, None).await;
    }
    Ok(HeadResult { review: run.deps.reviewer.save(&run.context, review).await, posting })
}

/// Lets the review read the repository through the git cache, unless that is turned off.
fn attach_snapshot(run: &PullRun<'_>, change: &mut AnalysedChange, head: &ReviewedHead) -> Option<Arc<PullSnapshot>> {
    let Some(cache) = run.deps.git_cache.clone().filter(|cache| cache.is_enabled()) else {
        change.set_snapshot(Err(CACHE_IS_OFF));
        return None;
    };
    let snapshot =
        Arc::new(PullSnapshot::new(cache, run.pull.project.clone(), head.pull_request.clone(), change.policy()));
    change.set_snapshot(Ok(snapshot.clone()));
    Some(snapshot)
}

/// Reviews the hunks that were not carried over, and shows the progress if there is a `poster`.
///
/// Returns the review, and every hunk of the change that has now been reviewed.
async fn review_new_hunks(
    run: &PullRun<'_>,
    change: AnalysedChange,
    head: &ReviewedHead,
    poster: Option<&mut Poster<'_>>,
    on_event: OnEvent<'_>,
) -> (Review, Vec<ReviewedHunk>) {
    let reviewed_hunks = Mutex::new(Vec::new());
    let mut context = run.context.clone();
    if poster.is_some() {
        context.deadline = context.deadline.leaving_time_to_post();
    }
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
        let review = run.deps.reviewer.review(run.id, &context, change, &follow).await;
        drop(progress_sender);
        review
    };
    let showing_progress = async {
        if let Some(poster) = poster {
            let _ = run.deadline().run(show_progress(poster, progress, head)).await;
        }
    };
    let (review, ()) = tokio::join!(reviewing, showing_progress);
    (Review { pull_request: run.pull.url(), ..review }, reviewed_hunks.into_inner())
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

/// Posts the findings and the summary. If that does not happen in full, the review gets a problem that says why.
async fn post_review(
    run: &PullRun<'_>,
    poster: &mut Poster<'_>,
    review: &mut Review,
    head: &ReviewedHead,
    record: &mut PullRequestRecord,
) -> Posting {
    let posting = run.deadline().run(post_unless_superseded(run, poster, review, head, record));
    let posting = run.forge_step(posting).await.flatten().unwrap_or_else(Posting::Failed);
    match &posting {
        Posting::Superseded => {
            review.add_problem(Problem::new(Stage::Forge, "a new push came, so this was not posted"))
        }
        Posting::Failed(error) => add_posting_problem(review, error),
        Posting::Posted | Posting::NotRequested => {}
    }
    posting
}

async fn post_unless_superseded(
    run: &PullRun<'_>,
    poster: &mut Poster<'_>,
    review: &mut Review,
    head: &ReviewedHead,
    record: &mut PullRequestRecord,
) -> Result<Posting, Error> {
    if run.pull.fetch().await?.head != head.pull_request.head {
        return Ok(Posting::Superseded);
    }
    // The summary is written even if the comments on lines fail. It then reports that, and gives their findings in full.
    let on_lines = poster.post_findings(review, head, &mut record.posted_findings).await.map_err(Error::from);
    if let Err(error) = &on_lines {
        add_posting_problem(review, error);
    }
    let unposted = not_yet_posted(review, &record.posted_findings);
    poster.write_summary(&report::summary_comment(review, &head.ci_status, &unposted)).await?;
    on_lines?;
    Ok(Posting::Posted)
}

fn add_posting_problem(review: &mut Review, error: &Error) {
    let problem = Problem::new(Stage::Forge, format!("posting failed: {error}"));
    if !review.problems.contains(&problem) {
        review.add_problem(problem);
    }
}
