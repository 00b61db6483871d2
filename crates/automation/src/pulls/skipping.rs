//! Leaving a pull request without a review, because it is paused or the operator has said so.

use precedent_domain::Error;
use precedent_forge::{PullRequest, StatusState};
use precedent_review::{CommentMarker, report};
use precedent_store::PullRequestRecord;

use super::posting::Poster;
use super::review::change_version;
use super::run::PullRun;
use super::status;
use crate::metrics::METRICS;

pub(super) const NOTHING_NEW: &str = "skipped: nothing is new";

/// Returns the job's note if the pull request is paused.
pub(super) async fn skip_if_paused(
    run: &PullRun<'_>,
    pull_request: &PullRequest,
    record: &PullRequestRecord,
) -> Result<Option<String>, Error> {
    if !record.is_paused {
        return Ok(None);
    }
    // Saving the record keeps it, and with it the pause, from expiring.
    run.save_state(record, None).await?;
    if record.posted_review.as_ref().is_none_or(|shown| shown.head != pull_request.head) {
        let description = "Paused. Comment /precedent resume to have this reviewed";
        status::announce(run, pull_request, StatusState::Pending, description).await;
    }
    close_unfinished_summary(run, &pull_request.head, "it is paused").await?;
    Ok(Some("skipped: it is paused".to_owned()))
}

/// Returns the job's note if `rollout.file` skips the pull request.
pub(super) async fn skip_if_excluded(
    run: &PullRun<'_>,
    pull_request: &PullRequest,
    record: &mut PullRequestRecord,
) -> Result<Option<String>, Error> {
    let Some(skip) = run.deps.rollout.skips(run.pull.repo()).find(pull_request) else { return Ok(None) };
    // The verdict on this very change stands, whether it came before the skip or by a command.
    if record.posted_review.as_ref().is_some_and(|shown| shown.head == pull_request.head)
        && record.posted_version == change_version(&run.pull.project.revision(pull_request.clone()).await?)
    {
        return Ok(Some(NOTHING_NEW.to_owned()));
    }
    record.is_skipped = true;
    record.posted_version.clear();
    // Otherwise a dismissal could turn the status green for a diff that nobody has reviewed.
    if let Some(shown) = &mut record.posted_review {
        shown.sets_status = false;
    }
    run.save_state(record, None).await?;
    status::set_skipped(run, pull_request, skip).await?;
    close_unfinished_summary(run, &pull_request.head, &format!("it is skipped for {}", skip.reason())).await?;
    METRICS.skips.with_label_values(&[<&str>::from(skip)]).inc();
    Ok(Some(format!("skipped: for {}", skip.reason())))
}

/// Ends the summary of a review that was cut off, which would otherwise seem to go on for ever.
pub(super) async fn close_unfinished_summary(run: &PullRun<'_>, head: &str, reason: &str) -> Result<(), Error> {
    if run.is_shadow() {
        return Ok(());
    }
    let mut poster = Poster::new(&run.pull);
    let own = poster.own_general_comments().await?;
    if own.iter().any(|comment| comment.marker == CommentMarker::Summary { is_final: false }) {
        poster.write_summary(&report::stopped_comment(head, reason)).await?;
    }
    Ok(())
}
