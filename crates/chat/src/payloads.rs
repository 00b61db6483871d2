//! The fields of Mattermost's answers and events that we act on. Serde skips all others.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub(crate) struct User {
    pub(crate) id: String,
    pub(crate) username: String,
}

#[derive(Deserialize)]
pub(crate) struct ErrorBody {
    pub(crate) message: String,
}

#[derive(Deserialize)]
pub(crate) struct PostList {
    /// The posts by their ids. An empty list may be null.
    pub(crate) posts: Option<BTreeMap<String, ListedPost>>,
}

/// What is needed of an earlier post.
#[derive(Deserialize)]
pub(crate) struct ListedPost {
    pub(crate) message: String,
    pub(crate) create_at: u64,
    props: Option<Props>,
}

impl ListedPost {
    /// Returns whether Precedent posted this as the reply with this key.
    pub(crate) fn has_reply_key(&self, key: &str) -> bool {
        self.props.as_ref().is_some_and(|props| props.precedent_job == key)
    }
}

/// A post's properties. Any client can set them, to any JSON value.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Props {
    from_bot: Value,
    from_webhook: Value,
    /// The key of one of our replies.
    precedent_job: Value,
}

/// The part of a WebSocket frame that names its event.
#[derive(Deserialize)]
pub(crate) struct EventName {
    pub(crate) event: String,
}

#[derive(Deserialize)]
pub(crate) struct PostedEvent {
    pub(crate) data: PostedData,
}

#[derive(Deserialize)]
pub(crate) struct PostedData {
    /// The [`NewPost`], as JSON within a string.
    pub(crate) post: String,
    channel_type: String,
}

impl PostedData {
    pub(crate) fn is_direct_message(&self) -> bool {
        self.channel_type == "D"
    }
}

/// What is needed of a post that has just been made.
#[derive(Deserialize)]
pub(crate) struct NewPost {
    pub(crate) id: String,
    pub(crate) channel_id: String,
    /// The id of the thread's first post. It is empty if this post is the first.
    #[serde(default)]
    pub(crate) root_id: String,
    pub(crate) user_id: String,
    pub(crate) message: String,
    /// The kind of a system message, such as that someone has joined. It is empty for an ordinary post.
    #[serde(default, rename = "type")]
    system_kind: String,
    props: Option<Props>,
}

impl NewPost {
    /// Returns whether a bot, a webhook or Mattermost itself made the post.
    pub(crate) fn is_automatic(&self) -> bool {
        let is_by_program = |props: &Props| props.from_bot == "true" || props.from_webhook == "true";
        !self.system_kind.is_empty() || self.props.as_ref().is_some_and(is_by_program)
    }
}
