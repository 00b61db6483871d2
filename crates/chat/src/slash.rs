//! Reads and answers Mattermost's slash command.

use precedent_settings::{Secret, token_digest};
use serde_json::{Value, json};

use crate::intent::Intent;
use crate::message::{Message, ReplyTarget};

/// Reads the form that Mattermost posts for a slash command. Returns `None` unless it has the command's `token`.
///
/// Only the id at the end of the response URL is kept, never the host.
pub fn read_slash_command(form: &[u8], token: &Secret) -> Option<Message> {
    if token_digest(&form_field(form, "token")) != token_digest(token.expose()) {
        return None;
    }
    let hook = form_field(form, "response_url").rsplit('/').next()?.to_owned();
    let intent = Intent::parse(&form_field(form, "text"), "", true)?;
    let origin = ReplyTarget::Command { channel: form_field(form, "channel_id"), hook: hook.clone() };
    Some(Message { id: hook, origin, intent })
}

/// Returns a field's value, which is empty if the form has no such field.
fn form_field(form: &[u8], name: &str) -> String {
    let field = url::form_urlencoded::parse(form).find(|(key, _)| key == name);
    field.map(|(_, value)| value.into_owned()).unwrap_or_default()
}

/// Returns the immediate response to a slash command, which only the command's author sees.
pub fn ephemeral_response(text: &str) -> Value {
    json!({"response_type": "ephemeral", "text": text})
}
