//! Receives new posts over Mattermost's WebSocket.

use std::fmt::Display;
use std::time::Duration;

use futures::{SinkExt, StreamExt};
use reqwest::header::{CONNECTION, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use reqwest::{Method, StatusCode, Upgraded};
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use crate::error::Error;
use crate::intent::Intent;
use crate::mattermost::{Mattermost, REQUEST_TIMEOUT};
use crate::message::{Message, ReplyTarget};
use crate::payloads::{EventName, NewPost, PostedEvent, User};

const MAX_EVENT_BYTES: usize = 4 << 20;

/// The silence after which the server is pinged. After as long again, the connection counts as lost.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// The new posts that the bot has something to say to, as they are made.
pub struct MessageStream {
    socket: WebSocketStream<Upgraded>,
    bot: User,
}

impl Mattermost {
    /// Opens the WebSocket as the bot.
    ///
    /// The handshake is an ordinary request, so it uses the same proxy and private authorities as any other.
    pub async fn listen(&self) -> Result<MessageStream, Error> {
        let bot = self.bot().await?;
        let handshake = self
            .api_request(Method::GET, &["websocket"])
            .header(CONNECTION, "Upgrade")
            .header(UPGRADE, "websocket")
            .header(SEC_WEBSOCKET_VERSION, "13")
            .header(SEC_WEBSOCKET_KEY, generate_key());
        let sent = timeout(REQUEST_TIMEOUT, handshake.send()).await.map_err(|_| socket_error("it did not open"))?;
        let response = sent.map_err(|error| self.no_answer(error))?;
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            return Err(self.status_error(response.status(), &[]));
        }
        let connection = response.upgrade().await.map_err(|error| self.no_answer(error))?;
        let config = WebSocketConfig::default().max_message_size(Some(MAX_EVENT_BYTES));
        let socket = WebSocketStream::from_raw_socket(connection, Role::Client, Some(config)).await;
        Ok(MessageStream { socket, bot })
    }
}

impl MessageStream {
    /// Waits for the next message. An error means that the connection is lost.
    pub async fn next(&mut self) -> Result<Message, Error> {
        loop {
            let Frame::Text(event) = self.next_frame().await? else { continue };
            match parse_event(&event, &self.bot) {
                Ok(Some(message)) => return Ok(message),
                Ok(None) => {}
                Err(error) => tracing::warn!(%error, "a post from Mattermost cannot be read, and goes unanswered"),
            }
        }
    }

    async fn next_frame(&mut self) -> Result<Frame, Error> {
        let mut received = timeout(IDLE_TIMEOUT, self.socket.next()).await;
        if received.is_err() {
            self.socket.send(Frame::Ping(Default::default())).await.map_err(socket_error)?;
            received = timeout(IDLE_TIMEOUT, self.socket.next()).await;
        }
        match received {
            Ok(Some(frame)) => frame.map_err(socket_error),
            Ok(None) => Err(socket_error("it was closed")),
            Err(_) => Err(socket_error("it has gone silent")),
        }
    }
}

fn socket_error(cause: impl Display) -> Error {
    Error::Failed(format!("Mattermost's WebSocket failed: {cause}"))
}

/// Returns the message in an event, if it has one for the bot. Events other than a new post may have any shape.
fn parse_event(json: &str, bot: &User) -> serde_json::Result<Option<Message>> {
    let is_new_post = serde_json::from_str::<EventName>(json).is_ok_and(|name| name.event == "posted");
    if !is_new_post {
        return Ok(None);
    }
    let PostedEvent { data } = serde_json::from_str(json)?;
    let post: NewPost = serde_json::from_str(&data.post)?;
    // Only people are answered, so that two bots never talk to each other.
    if post.is_automatic() || post.user_id == bot.id {
        return Ok(None);
    }
    let Some(intent) = Intent::parse(&post.message, &bot.username, data.is_direct_message()) else { return Ok(None) };
    let root = if post.root_id.is_empty() { post.id.clone() } else { post.root_id };
    Ok(Some(Message { id: post.id, origin: ReplyTarget::Thread { channel: post.channel_id, root }, intent }))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn post() -> Value {
        json!({
            "id": "p", "create_at": 1, "edit_at": 0, "is_pinned": false, "user_id": "ann", "channel_id": "c",
            "root_id": "", "message": "@precedent hello", "type": "", "props": null, "participants": null,
            "metadata": {},
        })
    }

    fn parse(event: &Value) -> serde_json::Result<Option<Message>> {
        parse_event(&event.to_string(), &User { id: "bot".into(), username: "precedent".into() })
    }

    fn parse_post(post: &Value) -> serde_json::Result<Option<Message>> {
        let data = json!({"channel_type": "O", "sender_name": "@ann", "post": post.to_string()});
        parse(&json!({"event": "posted", "data": data, "broadcast": {"omit_users": null}, "seq": 2}))
    }

    #[test]
    fn a_post_is_answered_in_its_thread() {
        for (root_id, root) in [("", "p"), ("first", "first")] {
            let mut post = post();
            post["root_id"] = root_id.into();
            let message = parse_post(&post).unwrap().unwrap();
            assert_eq!(message.id, "p");
            assert_eq!(message.origin, ReplyTarget::Thread { channel: "c".into(), root: root.into() });
        }
    }

    #[test]
    fn only_people_are_answered() {
        for (field, value) in [
            ("user_id", json!("bot")),
            ("type", json!("system_join_channel")),
            ("props", json!({"from_bot": "true"})),
            ("props", json!({"from_webhook": "true"})),
        ] {
            let mut post = post();
            post[field] = value;
            assert_eq!(parse_post(&post).unwrap(), None, "{post}");
        }
    }

    #[test]
    fn other_events_are_ignored_whatever_their_shape() {
        for event in [json!({"event": "typing", "data": null}), json!({"status": "OK", "seq_reply": 1}), json!(7)] {
            assert_eq!(parse(&event).unwrap(), None, "{event}");
        }
    }

    #[test]
    fn a_missing_field_is_named() {
        let mut post = post();
        post.as_object_mut().unwrap().remove("channel_id");
        assert!(parse_post(&post).unwrap_err().to_string().contains("missing field `channel_id`"));
    }
}
