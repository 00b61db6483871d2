//! Mattermost's REST API: reading a conversation, and answering in it. Only the configured host is ever contacted.

use std::time::Duration;

use precedent_platform::settings::{HttpUrl, Secret, Tls};
use precedent_platform::{Check, http};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Intent;

/// A post holds this many characters.
pub const MAX_POST_BYTES: usize = 16_383;
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);
/// The property of a post that says what it answers.
const KEY: &str = "precedent_job";
const MAX_PAUSES: usize = 3;

pub struct Mattermost {
    client: Client,
    url: HttpUrl,
    token: Option<Secret>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It would be refused again.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Failed(String),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Message {
    /// The same on every gateway that hears it.
    pub id: String,
    pub origin: ReplyTarget,
    pub intent: Intent,
}

/// Where an answer goes. It is stored with a job.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplyTarget {
    /// `root` is the first post of the thread.
    Thread { channel: String, root: String },
    /// `hook` ends the command's response URL.
    Command { channel: String, hook: String },
}

impl ReplyTarget {
    pub fn channel(&self) -> &str {
        let (Self::Thread { channel, .. } | Self::Command { channel, .. }) = self;
        channel
    }
}

pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Mattermost {
    pub fn new(url: HttpUrl, token: Option<Secret>, tls: &Tls) -> Result<Self, String> {
        Ok(Self { client: http::client(&url, tls)?, url, token })
    }

    /// Without a token there is only the slash command.
    pub fn has_bot(&self) -> bool {
        self.token.is_some()
    }

    pub async fn check(&self) -> Check {
        match self.bot().await {
            Ok((_, name)) => Check::passed("mattermost", format!("{} as {name}", self.url)),
            Err(error) => Check::failed("mattermost", error),
        }
    }

    /// Its id and its name.
    pub(crate) async fn bot(&self) -> Result<(String, String), Error> {
        let user = self.send(|| self.api(Method::GET, &["users", "me"])).await?;
        let garbled =
            || Error::Failed(format!("{} does not answer as Mattermost does; check `mattermost.url`", self.url));
        Ok((user["id"].as_str().ok_or_else(garbled)?.to_owned(), text(&user["username"])))
    }

    /// What was said before: in the thread and then in the channel, each with the latest first.
    pub async fn earlier_messages(&self, origin: &ReplyTarget) -> Result<Vec<String>, Error> {
        let mut posts = Vec::new();
        if let ReplyTarget::Thread { root, .. } = origin {
            posts = self.posts(&["posts", root, "thread"]).await?;
        }
        if self.has_bot() {
            match self.posts(&["channels", origin.channel(), "posts"]).await {
                // A slash command also works where the bot is no member.
                Err(Error::Refused(_)) => {}
                others => posts.extend(others?),
            }
        }
        Ok(posts.iter().map(|post| text(&post["message"])).collect())
    }

    /// In a thread, nothing is posted if an earlier try has posted under the same `key`.
    pub async fn reply(&self, origin: &ReplyTarget, key: &str, message: &str) -> Result<(), Error> {
        match origin {
            ReplyTarget::Thread { channel, root } => {
                if self.posts(&["posts", root, "thread"]).await?.iter().all(|post| post["props"][KEY] != key) {
                    let post = json!({"channel_id": channel, "root_id": root, "message": message, "props": {KEY: key}});
                    self.send(|| self.api(Method::POST, &["posts"]).json(&post)).await?;
                }
            }
            ReplyTarget::Command { hook, .. } => {
                let answer = json!({"response_type": "in_channel", "text": message, "skip_slack_parsing": true});
                self.send(|| self.client.post(self.url.join(["hooks", "commands", hook])).json(&answer)).await?;
            }
        }
        Ok(())
    }

    /// The latest first.
    async fn posts(&self, path: &[&str]) -> Result<Vec<Value>, Error> {
        let list = self.send(|| self.api(Method::GET, path)).await?;
        let mut posts: Vec<_> = list["posts"].as_object().into_iter().flat_map(|it| it.values().cloned()).collect();
        posts.sort_by_key(|post| std::cmp::Reverse(post["create_at"].as_u64()));
        Ok(posts)
    }

    pub(crate) fn api(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let request = self.client.request(method, self.url.join(["api", "v4"].iter().chain(path).copied()));
        self.token.iter().fold(request, |request, token| request.bearer_auth(token.expose()))
    }

    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Value, Error> {
        for pauses in 0.. {
            let response = request().timeout(PATIENCE).send().await.map_err(|error| self.silent(error))?;
            let status = response.status();
            if status == StatusCode::TOO_MANY_REQUESTS && pauses < MAX_PAUSES {
                let asked = response.headers().get("retry-after").and_then(|it| it.to_str().ok()?.parse().ok());
                tokio::time::sleep(Duration::from_secs(asked.unwrap_or(1)).min(PATIENCE)).await;
                continue;
            }
            let body = response.json::<Value>().await.unwrap_or_default();
            return if status.is_success() { Ok(body) } else { Err(self.refusal(status, &body)) };
        }
        unreachable!("the last try returns")
    }

    pub(crate) fn silent(&self, error: reqwest::Error) -> Error {
        Error::Failed(format!("{} gave no answer: {}", self.url, http::explain(error, "`mattermost.url`")))
    }

    pub(crate) fn refusal(&self, status: StatusCode, body: &Value) -> Error {
        let said = body["message"].as_str().map(|it| format!(" ({})", precedent_text::abbreviate(it, 200)));
        let advice = if matches!(status.as_u16(), 401 | 403) {
            "; check `mattermost.token`, and that the bot is in the channel"
        } else {
            ""
        };
        let message = format!("{} answered {status}{}{advice}", self.url, said.unwrap_or_default());
        let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        if may_pass { Error::Failed(message) } else { Error::Refused(message) }
    }
}
