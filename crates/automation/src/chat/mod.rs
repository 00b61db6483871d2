//! The Mattermost bot: it turns messages into jobs, and answers with what a channel may see.

mod bot;
mod grants;
mod messages;

pub(crate) use bot::ChatBot;
