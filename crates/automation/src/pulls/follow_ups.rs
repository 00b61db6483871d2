//! Saying in a finding's thread what a push has done to it.

use precedent_domain::{Citation, Error, Finding, Review};
use precedent_review::report::{self, Dialect};
use precedent_review::{PostedFinding, PostedReply, ReplyKind};

use super::comments::{FindingThread, PullComments};
use super::posting::count_reply;
use super::run::PullRun;

pub(super) struct FollowUp {
    /// The id of the finding's comment.
    pub(super) thread_id: String,
    pub(super) news: News,
}

pub(super) enum News {
    Mended {
        commit: String,
        evidence: Vec<Citation>,
    },
    /// The line has been edited, and this new finding is the same. It gets no comment of its own.
    StillOpen(Box<Finding>),
}

impl FollowUp {
    pub(super) fn is_mend(&self) -> bool {
        matches!(self.news, News::Mended { .. })
    }
}

/// Posts each follow-up, and resolves the thread of a mended finding if `pull_requests.resolve_mended` is set.
pub(super) async fn post_follow_ups(run: &PullRun<'_>, review: &Review, follow_ups: &[FollowUp]) -> Result<(), Error> {
    let comments = PullComments::read(&run.pull).await?;
    for thread in comments.findings().iter().filter(|thread| thread.mended_in().is_none()) {
        let Some(follow_up) = follow_ups.iter().find(|follow_up| follow_up.thread_id == *thread.id()) else { continue };
        post_news(run, review, thread, &follow_up.news).await?;
        if follow_up.is_mend()
            && run.deps.settings.pull_requests.resolve_mended
            && let Err(error) = run.pull.project.comments().resolve(run.pull.number, thread.comment).await
        {
            tracing::warn!(%error, "the thread of a mended finding was not resolved");
        }
    }
    Ok(())
}

async fn post_news(run: &PullRun<'_>, review: &Review, thread: &FindingThread<'_>, news: &News) -> Result<(), Error> {
    let kind = match news {
        News::Mended { commit, .. } => ReplyKind::Mended(commit.clone()),
        News::StillOpen(again) => ReplyKind::StillOpen(PostedFinding::new(review, again)),
    };
    let reply = PostedReply { thread: Some(thread.id().clone()), ..PostedReply::new(kind, run.id) };
    let body = |quotes_finding: bool| {
        let finding = quotes_finding.then_some(thread.comment.comment.body.as_str());
        match news {
            News::Mended { commit, evidence } => {
                report::mended_comment(reply.clone(), finding, &run.pull.project.commit_url(commit), evidence)
            }
            News::StillOpen(again) => report::still_open_comment(reply.clone(), finding, &review.head, again),
        }
    };

    let forge = run.pull.project.comments();
    // Gitea's conversation shows a reply that comes through its API apart from the thread.
    if let Err(error) = forge.reply(run.pull.number, thread.comment, &body(run.pull.dialect() == Dialect::Plain)).await
    {
        // A forge may take no reply on a line that is gone. A request that has failed may also have worked.
        tracing::warn!(%error, "a reply did not reach its thread");
        if PullComments::read(&run.pull).await?.own_replies().all(|posted| *posted != reply) {
            forge.add_remark(run.pull.number, &body(true)).await?;
        }
    }
    count_reply(&reply.kind);
    Ok(())
}
