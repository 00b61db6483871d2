//! What a job can be, and who does it.

use precedent_chat::{Origin, Wish};
use serde::{Deserialize, Serialize};
use tonic::Status;
use uuid::Uuid;

use super::installation;
use crate::deadline::Deadline;
use crate::fairness::Tenant;
use crate::pulls::{Command, PullRequest};
use crate::run::Run;
use crate::setback::Setback;
use crate::store::{Claim, NewJob};
use crate::{Gateway, chat};

/// Each has workers of its own, so that a quick job never waits for the models.
pub(super) const POOLS: [&str; 2] = ["model", "quick"];
pub(super) const KINDS: [&str; 6] = ["review", "command", "discussion", "chat_review", "chat_answer", "installation"];

/// It is stored as JSON, so a field may be added only with a default.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Task {
    /// Review and comment, if there is something new.
    Review,
    Command(Command),
    /// Take in commands, feedback and history from the comments.
    Discussion,
    ChatReview {
        origin: Origin,
        is_full: bool,
    },
    /// To a message that names no pull request which its channel may see.
    ChatAnswer {
        origin: Origin,
        wish: Wish,
        is_addressed: bool,
    },
    Installation {
        account: String,
    },
}

impl Task {
    pub(super) fn kind(&self) -> &'static str {
        KINDS[match self {
            Self::Review => 0,
            Self::Command(_) => 1,
            Self::Discussion => 2,
            Self::ChatReview { .. } => 3,
            Self::ChatAnswer { .. } => 4,
            Self::Installation { .. } => 5,
        }]
    }

    /// `cause` names the delivery, comment or message. The same cause gives the same job.
    pub(crate) fn job(&self, cause: &str, pull: Option<&PullRequest>) -> NewJob {
        let (repo, link) = pull.map(|it| (it.project.repo.to_string(), it.link())).unwrap_or_default();
        let id = Uuid::new_v5(&Uuid::NAMESPACE_URL, [self.kind(), cause, &link].join(" ").as_bytes()).to_string();
        let (lane, pool) = match self {
            Self::Review | Self::Command(_) | Self::ChatReview { .. } => (link.clone(), POOLS[0]),
            Self::Discussion => (format!("{link} discussion"), POOLS[1]),
            Self::ChatAnswer { .. } | Self::Installation { .. } => (id.clone(), POOLS[1]),
        };
        let task = serde_json::to_string(self).expect("every key is a string");
        NewJob { id, kind: self.kind(), repo, pull_request: link, lane, pool, task }
    }

    pub(super) fn of(claim: &Claim) -> Result<Self, Setback> {
        // During an upgrade, a newer gateway may take the next try.
        serde_json::from_str(&claim.task)
            .map_err(|_| Status::unimplemented("this job needs a newer version of Precedent").into())
    }

    /// Says what came of it.
    pub(super) async fn run(self, gateway: &Gateway, claim: &Claim, deadline: &Deadline) -> Result<String, Setback> {
        let pull = PullRequest::at(gateway, &claim.pull_request, deadline);
        let tenant = Tenant::new(pull.as_ref().ok().map(|it| &it.project.repo), "");
        let run = Run { gateway, id: &claim.id, owner: "", tenant: &tenant, deadline };
        match self {
            Self::Review => pull?.review_by_job(run, false).await,
            Self::Command(command) => pull?.obey(run, command).await,
            Self::Discussion => {
                gateway.store.absorb_jobs(claim, std::time::SystemTime::now()).await?;
                pull?.follow_discussion(gateway, deadline).await
            }
            Self::ChatReview { origin, is_full } => chat::review(run, &pull?, &origin, is_full).await,
            Self::ChatAnswer { origin, wish, is_addressed } => chat::answer(run, origin, wish, is_addressed).await,
            Self::Installation { account } => installation::announce(gateway, &account).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_keep_their_released_form_and_ids() {
        for stored in [
            r#"{"kind":"review"}"#,
            r#"{"kind":"command","author":"a","text":"review","thread":"7"}"#,
            r#"{"kind":"discussion"}"#,
            r#"{"kind":"chat_review","origin":{"thread":{"channel":"c","root":"r"}},"is_full":true}"#,
            r#"{"kind":"chat_answer","origin":{"command":{"channel":"c","hook":"h"}},"wish":"help","is_addressed":true}"#,
            r#"{"kind":"installation","account":"a"}"#,
        ] {
            let job = serde_json::from_str::<Task>(stored).unwrap().job("cause", None);
            assert!(job.task == stored && stored.starts_with(&format!(r#"{{"kind":"{}""#, job.kind)), "{job:?}");
        }
        assert_eq!(Task::Review.job("cause", None).id, "6a78aeec-4994-56dc-a41a-7c9944dae311");
    }
}
