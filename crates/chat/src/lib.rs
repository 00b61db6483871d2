//! What a chat message asks for, and talking to Mattermost. No model has a part in either.

mod compat;
mod events;
mod guard;
mod intent;
mod mattermost;
mod slash;

pub use compat::*;
pub use events::MessageStream;
pub use intent::{Intent, IntentKind, pull_request_links};
pub use mattermost::{Error, MAX_POST_BYTES, Mattermost, Message, ReplyTarget};
pub use slash::{ephemeral_response, read_slash_command};
