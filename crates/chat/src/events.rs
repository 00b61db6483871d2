//! Hearing what is posted, over Mattermost's WebSocket.

use futures::{SinkExt, StreamExt};
use reqwest::header::{CONNECTION, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use reqwest::{Method, StatusCode, Upgraded};
use serde_json::Value;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use crate::mattermost::{PATIENCE, text};
use crate::{Error, Intent, Mattermost, Message, ReplyTarget};

const MAX_EVENT_BYTES: usize = 4 << 20;

pub struct MessageStream {
    socket: WebSocketStream<Upgraded>,
    /// Its id and its name.
    bot: (String, String),
}

impl Mattermost {
    /// The handshake is an ordinary request, so the proxy and the private authorities are the same as for any other.
    pub async fn listen(&self) -> Result<MessageStream, Error> {
        let bot = self.bot().await?;
        let request = self.api(Method::GET, &["websocket"]).header(CONNECTION, "Upgrade").header(UPGRADE, "websocket");
        let request = request.header(SEC_WEBSOCKET_VERSION, "13").header(SEC_WEBSOCKET_KEY, generate_key());
        let response = tokio::time::timeout(PATIENCE, request.send()).await.map_err(|_| lost("it did not open"))?;
        let response = response.map_err(|error| self.silent(error))?;
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            return Err(self.refusal(response.status(), &Value::Null));
        }
        let stream = response.upgrade().await.map_err(|error| self.silent(error))?;
        let config = WebSocketConfig::default().max_message_size(Some(MAX_EVENT_BYTES));
        Ok(MessageStream { socket: WebSocketStream::from_raw_socket(stream, Role::Client, Some(config)).await, bot })
    }
}

fn lost(cause: impl std::fmt::Display) -> Error {
    Error::Failed(format!("Mattermost's WebSocket failed: {cause}"))
}

impl MessageStream {
    /// The next message that the bot has something to say to.
    pub async fn next(&mut self) -> Result<Message, Error> {
        let mut is_pinged = false;
        loop {
            let Ok(frame) = tokio::time::timeout(PATIENCE, self.socket.next()).await else {
                if std::mem::replace(&mut is_pinged, true) {
                    return Err(lost("it has gone silent"));
                }
                self.socket.send(Frame::Ping(Default::default())).await.map_err(lost)?;
                continue;
            };
            is_pinged = false;
            if let Frame::Text(event) = frame.ok_or_else(|| lost("it was closed"))?.map_err(lost)?
                && let Some(message) = self.read(&event)
            {
                return Ok(message);
            }
        }
    }

    /// Only people are heard, so that two bots never talk to each other.
    fn read(&self, event: &str) -> Option<Message> {
        let event = serde_json::from_str::<Value>(event).ok().filter(|it| it["event"] == "posted")?;
        let post: Value = serde_json::from_str(event["data"]["post"].as_str()?).ok()?;
        let is_automatic = ["from_bot", "from_webhook"].iter().any(|it| post["props"][it] == "true");
        (!is_automatic && post["user_id"] != self.bot.0 && text(&post["type"]).is_empty()).then_some(())?;
        let intent = Intent::of(post["message"].as_str()?, &self.bot.1, event["data"]["channel_type"] == "D")?;
        let id = text(&post["id"]);
        let root = Some(text(&post["root_id"])).filter(|it| !it.is_empty()).unwrap_or_else(|| id.clone());
        Some(Message { id, origin: ReplyTarget::Thread { channel: text(&post["channel_id"]), root }, intent })
    }
}
