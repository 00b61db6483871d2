//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

#[deprecated(note = "renamed to `IntentKind`")]
pub use crate::IntentKind as Wish;
#[deprecated(note = "renamed to `ReplyTarget`")]
pub use crate::ReplyTarget as Origin;
use crate::{Error, Mattermost, MessageStream, ReplyTarget};

#[deprecated(note = "renamed to `MessageStream`")]
pub type Events = MessageStream;

#[deprecated(note = "renamed to `pull_request_links`")]
pub fn links(text: &str) -> Vec<String> {
    crate::pull_request_links(text)
}

#[deprecated(note = "renamed to `ephemeral_response`")]
pub fn slash_answer(text: &str) -> serde_json::Value {
    crate::ephemeral_response(text)
}

impl Mattermost {
    #[deprecated(note = "renamed to `earlier_messages`")]
    pub async fn earlier(&self, origin: &ReplyTarget) -> Result<Vec<String>, Error> {
        self.earlier_messages(origin).await
    }

    #[deprecated(note = "renamed to `reply`")]
    pub async fn answer(&self, origin: &ReplyTarget, key: &str, message: &str) -> Result<(), Error> {
        self.reply(origin, key, message).await
    }
}
