//! The commit status (`pull_requests.commit_status`). It is green only after a complete review, or for an author whom
//! the operator exempts.

use precedent_domain::{Error, Review, Severity, Status};
use precedent_forge::{PullRequest, StatusState};
use precedent_settings::CommitStatus;
use precedent_text::count;

use super::run::PullRun;
use crate::metrics::METRICS;
use crate::rollout::Skip;

/// Returns the least severity that fails the status, or `None` if no status is set.
pub(super) fn threshold(run: &PullRun<'_>) -> Option<Severity> {
    match run.deps.rollout.commit_status(run.pull.repo()) {
        _ if run.is_shadow() => None,
        CommitStatus::Off => None,
        CommitStatus::Critical => Some(Severity::Critical),
        CommitStatus::Warning => Some(Severity::Warning),
        CommitStatus::Info => Some(Severity::Info),
    }
}

/// Sets a status that is not green. A failure is only logged, because a missing status opens no gate.
pub(super) async fn announce(run: &PullRun<'_>, pull_request: &PullRequest, state: StatusState, description: &str) {
    if threshold(run).is_some()
        && let Err(error) = set(run, pull_request, state, description).await
    {
        tracing::warn!(%error, "the commit status was not set");
    }
}

/// Sets the status of a pull request that gets no review.
pub(super) async fn set_skipped(run: &PullRun<'_>, pull_request: &PullRequest, skip: Skip) -> Result<(), Error> {
    let description = format!("Skipped for {}", skip.reason());
    match skip {
        _ if threshold(run).is_none() => Ok(()),
        Skip::Author => set(run, pull_request, StatusState::Success, &description).await,
        // A status belongs to the commit, so it would also show on a pull request for a branch that is reviewed.
        Skip::TargetBranch => Ok(()),
        Skip::Label | Skip::Title | Skip::Marker => {
            let description = format!("{description}. Comment /precedent review to have it reviewed");
            set(run, pull_request, StatusState::Pending, &description).await
        }
    }
}

/// Returns the status of a review that has ended. `open` has the severity of each open finding.
pub(super) fn verdict(
    review: &Review,
    open: &[Severity],
    threshold: Severity,
    will_retry: bool,
) -> (StatusState, String) {
    let level = format!("at {} or above", threshold.name());
    let failing = open.iter().filter(|&&severity| severity >= threshold).count();
    // The cap leaves out no critical finding, and none that is more serious than one that it keeps.
    let may_hide_failing = review.omitted_findings > 0
        && threshold < Severity::Critical
        && review.findings.iter().all(|finding| finding.severity >= threshold);
    match review.status {
        Status::Partial | Status::Failed if will_retry => {
            (StatusState::Pending, "The review will be tried again".to_owned())
        }
        Status::Partial | Status::Failed => {
            (StatusState::Error, "The review is not complete; its summary says why".to_owned())
        }
        Status::Complete if failing > 0 => {
            (StatusState::Failure, format!("{} {level}", count(failing, "open finding")))
        }
        Status::Complete if may_hide_failing => {
            (StatusState::Failure, "There are more findings than the summary shows".to_owned())
        }
        Status::Complete => (StatusState::Success, format!("No open finding {level}")),
    }
}

pub(super) async fn set(
    run: &PullRun<'_>,
    pull_request: &PullRequest,
    state: StatusState,
    description: &str,
) -> Result<(), Error> {
    run.pull.project.set_status(pull_request, state, description).await?;
    METRICS.commit_statuses.with_label_values(&[<&str>::from(state)]).inc();
    Ok(())
}

#[cfg(test)]
mod tests {
    use precedent_domain::Finding;

    use super::*;

    fn state(review: &Review, open: &[Severity]) -> StatusState {
        verdict(review, open, Severity::Warning, false).0
    }

    #[test]
    fn only_a_complete_review_without_a_serious_open_finding_is_green() {
        let complete = Review { status: Status::Complete, ..Review::default() };
        assert_eq!(state(&complete, &[Severity::Info]), StatusState::Success);
        assert_eq!(state(&complete, &[Severity::Info, Severity::Critical]), StatusState::Failure);
        for status in [Status::Partial, Status::Failed] {
            let review = Review { status, ..Review::default() };
            assert_eq!(state(&review, &[]), StatusState::Error);
            assert_eq!(verdict(&review, &[], Severity::Warning, true).0, StatusState::Pending);
        }
    }

    #[test]
    fn dismissing_what_the_cap_has_kept_does_not_clear_what_it_has_left_out() {
        let capped = |severity| Review {
            status: Status::Complete,
            findings: vec![Finding::from_rule("r", severity, String::new(), "a", 1, "")],
            omitted_findings: 1,
            ..Review::default()
        };
        assert_eq!(state(&capped(Severity::Warning), &[]), StatusState::Failure);
        assert_eq!(state(&capped(Severity::Info), &[]), StatusState::Success);
    }
}
