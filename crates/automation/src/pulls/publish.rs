//! Putting a finished review on its pull request: the findings, the news of earlier ones, the summary and the commit status.

use precedent_domain::{Error, Problem, Review, Stage};
use precedent_store::{PostedReview, PullRequestRecord};

use super::comments::PullComments;
use super::fetch::ReviewedHead;
use super::follow_ups::post_follow_ups;
use super::posting::{Poster, note_posted};
use super::recheck::Rechecked;
use super::run::PullRun;
use super::summary::Standing;
use super::verdict::set_verdict;

/// What became of posting a review.
#[derive(Debug)]
pub(super) enum Posting {
    NotRequested,
    Posted,
    /// The head has moved, so nothing was posted.
    Superseded,
    Failed(Error),
}

pub(super) struct Publication<'a> {
    pub(super) run: &'a PullRun<'a>,
    pub(super) head: &'a ReviewedHead,
    pub(super) rechecked: &'a Rechecked,
    /// Whether the review has followed the settings, and so decides the commit status.
    pub(super) sets_status: bool,
    pub(super) has_outage: bool,
}

impl Publication<'_> {
    /// Posts everything. If that does not happen in full, the review gets a problem that says why.
    pub(super) async fn post(
        &self,
        poster: &mut Poster<'_>,
        review: &mut Review,
        record: &mut PullRequestRecord,
    ) -> Posting {
        let posting = self.run.deadline().run(self.post_unless_superseded(poster, review, record));
        let posting = self.run.forge_step(posting).await.flatten().unwrap_or_else(Posting::Failed);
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
        &self,
        poster: &mut Poster<'_>,
        review: &mut Review,
        record: &mut PullRequestRecord,
    ) -> Result<Posting, Error> {
        let Self { run, head, sets_status, .. } = *self;
        let pull_request = run.pull.fetch().await?;
        if pull_request.head != head.pull_request.head {
            return Ok(Posting::Superseded);
        }
        // The summary is written even if the comments on lines fail. It then reports that, and gives their findings in full.
        let comments = self.post_on_lines(poster, review, record).await;
        if let Err(error) = &comments {
            add_posting_problem(review, error);
        }
        let failure = comments.as_ref().err();
        let will_retry = run.may_retry && failure.map_or(self.has_outage, |error| !error.is_permanent());
        let standing = match &comments {
            Ok(comments) => Standing::read(run, comments, review, &record.posted_findings).await,
            Err(_) => Standing::of_review(review, &record.posted_findings),
        };
        poster.write_summary(&standing.to_comment(will_retry)).await?;
        let dismissed = standing.dismissed.clone();
        record.posted_review =
            Some(PostedReview { id: review.id.clone(), head: review.head.clone(), sets_status, will_retry, dismissed });
        if sets_status {
            // A pull request with the same head reads the record, and may be ending its own review now.
            run.save_state(record, None).await?;
            set_verdict(run, &pull_request, &standing, will_retry).await?;
        }
        comments.map(|_| Posting::Posted)
    }

    /// Posts the follow-ups and the new findings, and returns the pull request's comments as they are then.
    async fn post_on_lines(
        &self,
        poster: &Poster<'_>,
        review: &Review,
        record: &mut PullRequestRecord,
    ) -> Result<PullComments, Error> {
        let Self { run, head, rechecked, .. } = *self;
        // The follow-ups go first, because they decide which findings are new.
        if !rechecked.follow_ups.is_empty() {
            post_follow_ups(run, review, &rechecked.follow_ups).await?;
            note_posted(&PullComments::read(&run.pull).await?, &mut record.posted_findings);
        }
        let posting = poster.post_findings(review, head, &mut record.posted_findings, &rechecked.unrelated).await;
        // Some of the comments may be there in spite of a failure.
        let comments =
            PullComments::read(&run.pull).await.inspect(|comments| note_posted(comments, &mut record.posted_findings));
        Ok(posting.and(comments)?)
    }
}

fn add_posting_problem(review: &mut Review, error: &Error) {
    let problem = Problem::new(Stage::Forge, format!("posting failed: {error}"));
    if !review.problems.contains(&problem) {
        review.add_problem(problem);
    }
}
