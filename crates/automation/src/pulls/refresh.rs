//! Bringing the summary and the commit status up to date without a new review.

use precedent_domain::Error;

use super::comments::PullComments;
use super::posting::Poster;
use super::run::PullRun;
use super::summary::{Standing, shown_review};
use super::verdict::set_verdict;

/// Writes the summary and the commit status again from the stored review. The caller must hold the lane.
pub(crate) async fn refresh_summary(run: &PullRun<'_>) -> Result<String, Error> {
    let mut record = run.load_state().await?.record;
    let (Some(review), Some(shown)) = (shown_review(run, &record).await?, &mut record.posted_review) else {
        return Ok("skipped: no review is stored".to_owned());
    };
    let (comments, pull_request) = tokio::try_join!(PullComments::read(&run.pull), run.pull.fetch())?;
    let standing = Standing::read(run, &comments, &review, &record.posted_findings).await;

    Poster::new(&run.pull).write_summary(&standing.to_comment(shown.will_retry)).await?;
    if shown.sets_status && pull_request.is_open && pull_request.head == shown.head {
        set_verdict(run, &pull_request, &standing, shown.will_retry).await?;
    }
    shown.dismissed = standing.dismissed;
    run.save_state(&record, None).await?;
    Ok("brought the summary up to date".to_owned())
}
