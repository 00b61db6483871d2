//! Keeping the commit status from turning green while another pull request with the same head is not clear.
//!
//! A status belongs to the commit. A pull request into another branch has a smaller diff, and would open the gate for both.

use std::time::SystemTime;

use precedent_domain::Error;
use precedent_forge::StatusState;

use super::comments::PullComments;
use super::run::PullRun;
use super::status;
use super::summary::{Standing, shown_review};
use crate::pull_request::PullRequestHandle;
use crate::rollout::Skip;

/// Returns the number and the state of another open pull request with this head that is not green, if there is one.
pub(super) async fn find_blocker(run: &PullRun<'_>, head: &str) -> Result<Option<(u32, StatusState)>, Error> {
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
        return Ok(status::own_state(run, &review, &standing.open_severities(), shown.will_retry));
    }
    let pull_request = run.pull.fetch().await?;
    let skip = run.deps.rollout.skips(run.pull.repo()).find(&pull_request);
    let is_exempt = matches!(skip, Some(Skip::Author | Skip::TargetBranch));
    Ok((!is_exempt).then_some(StatusState::Pending))
}
