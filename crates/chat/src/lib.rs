//! Works out what a chat message asks for, and talks to Mattermost. No model has a part in either.
//!
//! A [`Message`] arrives on a [`MessageStream`] or as a [slash command](read_slash_command). It carries an [`Intent`],
//! which is what its author wants, and a [`ReplyTarget`], which is where [`Mattermost::reply`] posts the answer.

mod compat;
mod error;
mod guard;
mod intent;
mod mattermost;
mod message;
mod payloads;
mod slash;
mod stream;

pub use compat::*;
pub use error::Error;
pub use intent::{Intent, IntentKind, pull_request_links};
pub use mattermost::{MAX_POST_BYTES, Mattermost};
pub use message::{Message, ReplyTarget};
pub use slash::{ephemeral_response, read_slash_command};
pub use stream::MessageStream;
