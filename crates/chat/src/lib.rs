//! What a chat message asks for, and talking to Mattermost. No model has a part in either.

mod events;
mod guard;
mod intent;
mod mattermost;
mod slash;

pub use events::Events;
pub use intent::{Intent, Wish, links};
pub use mattermost::{Error, MAX_POST_BYTES, Mattermost, Message, Origin};
pub use slash::{read_slash_command, slash_answer};
