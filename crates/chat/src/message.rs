//! A chat message that the bot has something to say to.

use serde::{Deserialize, Serialize};

use crate::intent::Intent;

/// A post or a slash command that the bot has something to say to.
#[derive(Debug, PartialEq, Eq)]
pub struct Message {
    /// An id that is the same on every gateway that receives the message, so that it is answered once.
    pub id: String,
    /// The place where the message was written, and where its answer goes.
    pub origin: ReplyTarget,
    pub intent: Intent,
}

/// The place where an answer goes. It is stored with a job, so its JSON must not change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplyTarget {
    /// A thread in a channel. `root` is the id of the thread's first post.
    Thread { channel: String, root: String },
    /// The response URL of a slash command. `hook` is the id that ends that URL.
    Command { channel: String, hook: String },
}

impl ReplyTarget {
    /// Returns the channel's id.
    pub fn channel(&self) -> &str {
        let (Self::Thread { channel, .. } | Self::Command { channel, .. }) = self;
        channel
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::intent::IntentKind;

    #[test]
    fn what_jobs_store_keeps_its_json() {
        let thread = ReplyTarget::Thread { channel: "c".into(), root: "r".into() };
        let command = ReplyTarget::Command { channel: "c".into(), hook: "h".into() };
        let expected = r#"[{"thread":{"channel":"c","root":"r"}},{"command":{"channel":"c","hook":"h"}}]"#;
        assert_eq!(serde_json::to_string(&[thread, command]).unwrap(), expected);

        let kinds = [IntentKind::Change, IntentKind::Teaser, IntentKind::Review, IntentKind::Help];
        assert_eq!(serde_json::to_string(&kinds).unwrap(), r#"["change","teaser","review","help"]"#);
    }
}
