//! Mattermost's slash command.

use precedent_platform::grpc::bearer::digest;
use precedent_platform::settings::Secret;
use serde_json::{Value, json};

use crate::{Intent, Message, ReplyTarget};

/// None unless the form has the command's token. Of its response URL only the id is kept, never the host.
pub fn read_slash_command(form: &[u8], token: &Secret) -> Option<Message> {
    let field = |name| url::form_urlencoded::parse(form).find(|it| it.0 == name).unwrap_or_default().1.into_owned();
    (digest(&field("token")) == digest(token.expose())).then_some(())?;
    let hook = field("response_url").rsplit('/').next()?.to_owned();
    let intent = Intent::of(&field("text"), "", true)?;
    Some(Message { id: hook.clone(), origin: ReplyTarget::Command { channel: field("channel_id"), hook }, intent })
}

/// What only the command's author sees.
pub fn ephemeral_response(text: &str) -> Value {
    json!({"response_type": "ephemeral", "text": text})
}
