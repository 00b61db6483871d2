//! What a job can ask for.

use precedent_chat::{IntentKind, ReplyTarget};
use precedent_domain::{Error, ErrorKind};
use precedent_store::NewJob;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::pull_request::PullRequestHandle;
use crate::rollout::Mode;

/// The pools of workers. Jobs that need no model have their own, so that they never wait behind a review.
pub(crate) const POOLS: [&str; 2] = [MODEL_POOL, QUICK_POOL];
const MODEL_POOL: &str = "model";
const QUICK_POOL: &str = "quick";

/// A job's payload. It is stored as JSON, so no name may change, and a new field needs a default.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Task {
    /// Review a pull request and comment on it, if it has something new.
    Review,
    /// Review a pull request that was skipped, if an edit has ended the reason for that.
    Reconsider,
    /// Carry out a `/precedent` command.
    Command(Command),
    /// Take commands, questions, feedback and history from a pull request's comments.
    Discussion,
    /// Answer a reply to a finding, or a mention.
    Answer(AskedComment),
    /// Bring the summary and the commit status up to date with what people have dismissed.
    Refresh,
    /// Answer a question about a pull request in chat.
    ChatQuestion {
        #[serde(rename = "origin")]
        reply_to: ReplyTarget,
        question: String,
    },
    /// Review a pull request, and answer in chat with the whole review or with one line.
    ChatReview {
        #[serde(rename = "origin")]
        reply_to: ReplyTarget,
        is_full: bool,
    },
    /// Answer a chat message that links no pull request which its channel may see.
    ChatAnswer {
        #[serde(rename = "origin")]
        reply_to: ReplyTarget,
        #[serde(rename = "wish")]
        intent: IntentKind,
        /// Whether the message mentions the bot.
        is_addressed: bool,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        question: String,
    },
    /// Tell the operator that the GitHub App has been installed for an account.
    Installation { account: String },
}

/// A `/precedent` command in a pull request's comments.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Command {
    pub(crate) author: String,
    /// The text after `/precedent`.
    pub(crate) text: String,
    /// The id of the first comment in the command's thread, if that is on lines of code.
    pub(crate) thread: Option<String>,
}

/// A comment that is to be answered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct AskedComment {
    pub(crate) id: String,
    pub(crate) is_on_lines: bool,
    /// Whether its thread gets no further answer.
    pub(crate) is_last: bool,
}

impl Task {
    pub(crate) fn from_payload(payload: &str) -> Result<Self, Error> {
        // The error is not permanent, because during an upgrade a newer gateway may take the next attempt.
        serde_json::from_str(payload)
            .map_err(|_| Error::new(ErrorKind::Unimplemented, "this job needs a newer version of Precedent"))
    }

    pub(crate) fn kind(&self) -> &'static str {
        self.into()
    }

    /// Whether the task is done for a repository in this mode. Chat answers wherever a channel has been granted access.
    pub(crate) fn runs_in(&self, mode: Mode) -> bool {
        match self {
            Self::Review | Self::Reconsider | Self::Discussion => mode != Mode::Off,
            Self::Command(_) | Self::Answer(_) | Self::Refresh => mode == Mode::Live,
            Self::ChatQuestion { .. }
            | Self::ChatReview { .. }
            | Self::ChatAnswer { .. }
            | Self::Installation { .. } => true,
        }
    }

    /// Makes the job for this task.
    ///
    /// `cause` names the delivery, comment or message that led to it. The same cause gives the same id, so that a
    /// repeated webhook, or a message that several gateways hear, makes one job.
    pub(crate) fn to_job(&self, cause: &str, pull: Option<&PullRequestHandle>) -> NewJob {
        let kind = self.kind();
        let repo = pull.map(|pull| pull.repo().to_string()).unwrap_or_default();
        let url = pull.map(PullRequestHandle::url).unwrap_or_default();
        let id = Uuid::new_v5(&Uuid::NAMESPACE_URL, format!("{kind} {cause} {url}").as_bytes()).to_string();
        let (lane, pool) = match self {
            Self::Review | Self::Reconsider | Self::Command(_) | Self::Answer(_) | Self::ChatReview { .. } => {
                (url.clone(), MODEL_POOL)
            }
            Self::Refresh => (url.clone(), QUICK_POOL),
            Self::ChatQuestion { .. } => (id.clone(), MODEL_POOL),
            Self::Discussion => (format!("{url} discussion"), QUICK_POOL),
            Self::ChatAnswer { .. } | Self::Installation { .. } => (id.clone(), QUICK_POOL),
        };
        let payload = serde_json::to_string(self).expect("every key is a string");
        NewJob { id, kind, repo, pull_request: url, lane, pool, payload }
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
            let job = Task::from_payload(stored).unwrap().to_job("cause", None);
            assert_eq!(job.payload, stored);
            assert!(stored.starts_with(&format!(r#"{{"kind":"{}""#, job.kind)), "{job:?}");
        }
        assert_eq!(Task::Review.to_job("cause", None).id, "6a78aeec-4994-56dc-a41a-7c9944dae311");
    }

    #[test]
    fn a_task_of_a_newer_version_is_left_for_another_attempt() {
        let error = Task::from_payload(r#"{"kind":"unheard_of"}"#).unwrap_err();
        assert!(!error.is_permanent());
    }
}
