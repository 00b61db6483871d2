//! Setting the status of a review that has ended. It is green only if every pull request with that head is clear.
//!
//! A status belongs to the commit. A pull request into another branch has a smaller diff, and would open the gate for both.

use std::time::SystemTime;

use precedent_domain::Error;
use precedent_forge::{PullRequest, StatusState};

use super::comments::PullComments;
use super::run::PullRun;
use super::status;
use super::summary::{Standing, shown_review};
use crate::pull_request::PullRequestHandle;
use crate::rollout::Skip;

pub(super) async fn set_verdict(
    run: &PullRun<'_>,
    pull_request: &PullRequest,
    standing: &Standing<'_>,
    will_retry: bool,
) -> Result<(), Error> {
    let Some((mut state, mut description)) = standing.verdict(run, will_retry) else { return Ok(()) };
    if state == StatusState::Success
        && let Some((number, blocking_state)) = find_blocker(run, &pull_request.head).await?
    {
        state = blocking_state;
        description = format!(
            "Pull request {number} has this commit too, and is not clear. If you close it, comment /precedent review"
        );
    }
    status::set(run, pull_request, state, &description).await
}

/// Returns the number and the state of another open pull request with this head that is not green, if there is one.
async fn find_blocker(run: &PullRun<'_>, head: &str) -> Result<Option<(u32, StatusState)>, Error> {
    let open = run.pull.project.open_pull_requests(SystemTime::UNIX_EPOCH).await?.pull_requests;
    for listed in open.iter().filter(|listed| listed.head == head && listed.number != run.pull.number) {
        let pull = PullRequestHandle { number: listed.number, ..run.pull.clone() };
        let other = PullRun { pull, context: run.context.clone(), ..*run };
        if let Some(state) = own_state(&other, head).await?.filter(|&state| state != StatusState::Success) {
            return Ok(Some((listed.number, state)));
        }
    }
    Ok(None)
}

/// Returns the state that a pull request alone gives its head, or `None` if it has no say.
async fn own_state(run: &PullRun<'_>, head: &str) -> Result<Option<StatusState>, Error> {
    let record = run.load_state().await?.record;
    if let Some(shown) = record.posted_review.as_ref().filter(|shown| shown.sets_status && shown.head == head)
        && let Some(review) = shown_review(run, &record).await?
    {
        let comments = PullComments::read(&run.pull).await?;
        let standing = Standing::read(run, &comments, &review, &record.posted_findings).await;
        return Ok(standing.verdict(run, shown.will_retry).map(|(state, _)| state));
    }
    let pull_request = run.pull.fetch().await?;
    let skip = run.deps.rollout.skips(run.pull.repo()).find(&pull_request);
    let is_exempt = matches!(skip, Some(Skip::Author | Skip::TargetBranch));
    Ok((!is_exempt).then_some(StatusState::Pending))
}
