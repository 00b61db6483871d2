//! The three ways in which a pull request comes to be reviewed: a call, a webhook or command, and a link in chat.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use precedent_proto::v1::{self, ReviewRequest};
use precedent_review::{Mark, report};
use tonic::Status;

use super::PullRequest;
use super::posting::Poster;
use super::review::{Posting, Reviewed, version};
use crate::Gateway;
use crate::deadline::Deadline;
use crate::jobs::{Lane, Task};
use crate::pipeline::Event;
use crate::run::Run;
use crate::setback::Setback;

/// For how long chat is given the stored review of a head.
const FRESH: Duration = Duration::from_mins(10);
const LOOK_FOR_PUSHES_EVERY: Duration = Duration::from_millis(500);

impl PullRequest {
    /// None if the request is for a diff.
    pub(crate) fn asked_for(
        gateway: &Gateway,
        request: &ReviewRequest,
        deadline: &Deadline,
    ) -> Result<Option<Self>, Status> {
        let ReviewRequest { diff, repo, base, head, commits, files, base_files, base_commits, .. } = request;
        let sizes =
            [repo.len(), base.len(), head.len(), commits.len(), files.len(), base_files.len(), base_commits.len()];
        match (request.pull_request.as_str(), diff.is_some() || sizes != [0; 7]) {
            ("", _) if request.post => Err(Status::invalid_argument("post needs pull_request")),
            ("", _) => Ok(None),
            (_, true) => {
                Err(Status::invalid_argument("with pull_request, send no diff, repo, base, head, commits or files"))
            }
            (address, false) => Ok(Some(Self::at(gateway, address, deadline)?)),
        }
    }

    pub(crate) async fn answer_call(
        &self,
        gateway: &Arc<Gateway>,
        run: Run<'_>,
        request: ReviewRequest,
        tell: impl Fn(Event<'_>) + Sync,
    ) -> Result<v1::Review, Setback> {
        let posts = request.post;
        let reviewing = Box::pin(async {
            let reading = async {
                let past = if posts { Some(self.past(run).await?) } else { None };
                Ok::<_, Setback>((self.project.revision(self.project.pull(self.number).await?).await?, past))
            };
            let (revision, past) = run.deadline.bound(reading).await??;
            Ok(self.review(run, revision, request, past, tell).await?.review)
        });
        if !posts {
            return reviewing.await;
        }
        let lane = Lane::new(gateway, run.id, self);
        lane.hold(&run.deadline.bound(lane.enter()).await??, reviewing).await
    }

    /// A review that a person has asked for reads everything, even of a draft.
    pub(crate) async fn review_by_job(&self, run: Run<'_>, is_asked_for: bool) -> Result<String, Setback> {
        let (gateway, pull) = (run.gateway, self.project.pull(self.number).await?);
        if !pull.is_open || (pull.is_draft && !is_asked_for && !gateway.settings.webhooks.drafts) {
            let reason = if pull.is_open { "it is a draft" } else { "it is closed" };
            self.end_summary(&pull.head, reason).await?;
            return Ok(format!("skipped: {reason}"));
        }
        let (revision, mut past) = (self.project.revision(pull).await?, self.past(run).await?);
        let (head, has_comments) = (revision.pull.head.clone(), !past.record.said.is_empty());
        if is_asked_for {
            past.seen.clear();
        } else if past.record.posted == version(&revision) {
            return Ok("skipped: nothing is new".to_owned());
        }
        // From here on the summary no longer shows that review, whatever becomes of this one.
        past.record.posted.clear();
        gateway
            .store
            .save_pull_request((&self.project.repo, self.number), &past.record, None, SystemTime::now())
            .await?;

        let outage = OnceLock::new();
        let follow = |event: Event<'_>| {
            if let Event::Outage(problem) = event {
                outage.get_or_init(|| problem.clone());
            }
        };
        let reviewing =
            self.review(run, revision, ReviewRequest { post: true, ..Default::default() }, Some(past), follow);
        let reviewed = tokio::select! {
            reviewed = reviewing => Some(reviewed?),
            () = self.until_pushed(gateway, &head) => None,
        };
        let Some(Reviewed { review, posting }) = reviewed.filter(|it| !matches!(it.posting, Ok(Posting::Superseded)))
        else {
            // In case the push's webhook never comes.
            gateway.add_jobs(&[Task::Review.job(run.id, Some(self))]).await?;
            return Ok("superseded by a new push".to_owned());
        };
        if has_comments {
            // The push may have applied a suggestion.
            gateway.add_jobs(&[Task::Discussion.job(run.id, Some(self))]).await?;
        }
        posting?;
        match outage.get() {
            Some(problem) => Err(Status::unavailable(format!("{}: {}", problem.stage, problem.message)).into()),
            None => Ok(review.teaser),
        }
    }

    /// Asks the forge only when another job has come.
    async fn until_pushed(&self, gateway: &Gateway, head: &str) {
        let mut checked = None;
        loop {
            tokio::time::sleep(LOOK_FOR_PUSHES_EVERY).await;
            let latest = gateway.store.last_waiting(&self.link()).await.unwrap_or(checked);
            if latest != checked
                && let Ok(pull) = self.project.pull(self.number).await
            {
                if pull.head != head {
                    return;
                }
                checked = latest;
            }
        }
    }

    /// A review that was cut off must not seem to go on for ever.
    async fn end_summary(&self, head: &str, reason: &str) -> Result<(), Setback> {
        let mut poster = Poster::new(self);
        if poster.own_remarks().await?.iter().any(|it| it.1 == Mark::Summary { is_final: false }) {
            poster.summarise(&report::stopped(head, reason)).await?;
        }
        Ok(())
    }

    /// The stored review if that is fresh, and else a new one, which is not posted.
    pub(crate) async fn fresh_review(&self, run: Run<'_>) -> Result<v1::Review, Setback> {
        let (pull, past) = (self.project.pull(self.number).await?, self.past(run).await?);
        let latest = past.record.latest.as_ref().filter(|it| it.head == pull.head);
        if let Some(latest) = latest.filter(|it| it.finished_at.elapsed().unwrap_or_default() < FRESH)
            && let Some((review, _)) = run.gateway.store.review(&latest.id, SystemTime::now()).await?
        {
            return Ok(review);
        }
        let revision = self.project.revision(pull).await?;
        Ok(self.review(run, revision, ReviewRequest::default(), Some(past), |_| {}).await?.review)
    }
}
