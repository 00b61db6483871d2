//! Mattermost's REST API: reading a conversation, and replying in it. Only the configured host is ever contacted.

use std::cmp::Reverse;
use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use precedent_settings::{Check, HttpUrl, Secret, Tls};
use precedent_text::abbreviate;
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::error::Error;
use crate::message::ReplyTarget;
use crate::payloads::{ErrorBody, ListedPost, PostList, User};

/// The length of the longest post. Mattermost counts characters, so this many bytes always fit.
pub const MAX_POST_BYTES: usize = 16_383;

pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_RESPONSE_BYTES: usize = 128 << 20;
const MAX_ERROR_MESSAGE_CHARS: usize = 200;

const MAX_RATE_LIMIT_RETRIES: usize = 3;
/// The wait after a rate limit that has no `Retry-After`.
const DEFAULT_RATE_LIMIT_WAIT: Duration = Duration::from_secs(1);
const MAX_RATE_LIMIT_WAIT: Duration = Duration::from_secs(30);

/// A client for one Mattermost server.
pub struct Mattermost {
    client: Client,
    url: HttpUrl,
    token: Option<Secret>,
}

/// The failure of one sending of a request.
struct AttemptError {
    error: Error,
    /// The wait that a rate limit asks for. Only then is a request sent again, because Mattermost has not acted on it.
    rate_limit_wait: Option<Duration>,
}

impl Mattermost {
    /// Creates a client for the server at `url`. `token` is that of the bot's account, if there is one.
    pub fn new(url: HttpUrl, token: Option<Secret>, tls: &Tls) -> Result<Self, String> {
        Ok(Self { client: precedent_http::client(&url, tls)?, url, token })
    }

    /// Returns whether there is a bot account. Without one, only the slash command works.
    pub fn has_bot(&self) -> bool {
        self.token.is_some()
    }

    /// Checks that the server accepts the bot's token.
    pub async fn check(&self) -> Check {
        match self.bot().await {
            Ok(bot) => Check::passed("mattermost", format!("{} as {}", self.url, bot.username)),
            Err(error) => Check::failed("mattermost", error),
        }
    }

    pub(crate) async fn bot(&self) -> Result<User, Error> {
        self.get(&["users", "me"]).await
    }

    /// Returns the text of the posts in the target's thread and then of those in its channel, each with the latest first.
    pub async fn earlier_messages(&self, target: &ReplyTarget) -> Result<Vec<String>, Error> {
        let mut posts = match target {
            ReplyTarget::Thread { root, .. } => self.thread_posts(root).await?,
            ReplyTarget::Command { .. } => Vec::new(),
        };
        if self.has_bot() {
            match self.latest_posts(&["channels", target.channel(), "posts"]).await {
                Ok(channel_posts) => posts.extend(channel_posts),
                // A slash command also works in a channel that the bot is no member of.
                Err(Error::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(posts.into_iter().map(|post| post.message).collect())
    }

    /// Posts `message`. In a thread, nothing is posted if an earlier attempt has posted under the same `key`.
    pub async fn reply(&self, target: &ReplyTarget, key: &str, message: &str) -> Result<(), Error> {
        match target {
            ReplyTarget::Thread { channel, root } => {
                if self.thread_posts(root).await?.iter().any(|post| post.has_reply_key(key)) {
                    return Ok(());
                }
                let props = json!({"precedent_job": key});
                let post = json!({"channel_id": channel, "root_id": root, "message": message, "props": props});
                self.send(|| self.api_request(Method::POST, &["posts"]).json(&post)).await?;
            }
            ReplyTarget::Command { channel, hook } => {
                let response = json!({"response_type": "in_channel", "text": message, "skip_slack_parsing": true});
                match self.send(|| self.client.post(self.url.join(["hooks", "commands", hook])).json(&response)).await {
                    // A command's hook lasts for 30 minutes. The bot can post in its place, if it is in the channel.
                    Err(Error::Refused(_)) if self.has_bot() => {
                        let post = json!({"channel_id": channel, "message": message, "props": {"precedent_job": key}});
                        self.send(|| self.api_request(Method::POST, &["posts"]).json(&post)).await?
                    }
                    sent => sent?,
                };
            }
        }
        Ok(())
    }

    async fn thread_posts(&self, root: &str) -> Result<Vec<ListedPost>, Error> {
        self.latest_posts(&["posts", root, "thread"]).await
    }

    /// Fetches a list of posts, and returns it with the latest first.
    async fn latest_posts(&self, path: &[&str]) -> Result<Vec<ListedPost>, Error> {
        let list: PostList = self.get(path).await?;
        let mut posts: Vec<_> = list.posts.unwrap_or_default().into_values().collect();
        posts.sort_by_key(|post| Reverse(post.create_at));
        Ok(posts)
    }

    async fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T, Error> {
        let body = self.send(|| self.api_request(Method::GET, path)).await?;
        serde_json::from_slice(&body).map_err(|error| {
            let detail = if error.is_data() { format!(" ({error})") } else { String::new() };
            Error::Failed(format!("{} does not answer as Mattermost does{detail}; check `mattermost.url`", self.url))
        })
    }

    pub(crate) fn api_request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let request = self.client.request(method, self.url.join(["api", "v4"].iter().chain(path).copied()));
        match &self.token {
            Some(token) => request.bearer_auth(token.expose()),
            None => request,
        }
    }

    /// Sends a request, and again after a rate limit. Returns the response's body.
    async fn send(&self, build_request: impl Fn() -> RequestBuilder) -> Result<Vec<u8>, Error> {
        let attempt = || self.try_once(build_request());
        attempt
            .retry(ConstantBuilder::new().with_max_times(MAX_RATE_LIMIT_RETRIES))
            .adjust(|failure, next_retry| next_retry.and(failure.rate_limit_wait))
            .await
            .map_err(|failure| failure.error)
    }

    async fn try_once(&self, request: RequestBuilder) -> Result<Vec<u8>, AttemptError> {
        let sent = request.timeout(REQUEST_TIMEOUT).send().await;
        let mut response =
            sent.map_err(|error| AttemptError { error: self.no_answer(error), rate_limit_wait: None })?;
        // The status alone says whether a post was made, so a body that cannot be read counts as empty.
        let body =
            precedent_http::read_body(&mut response, MAX_RESPONSE_BYTES).await.ok().flatten().unwrap_or_default();
        let status = response.status();
        if status.is_success() {
            return Ok(body);
        }
        let rate_limit_wait = (status == StatusCode::TOO_MANY_REQUESTS).then(|| {
            precedent_http::retry_after(response.headers()).unwrap_or(DEFAULT_RATE_LIMIT_WAIT).min(MAX_RATE_LIMIT_WAIT)
        });
        Err(AttemptError { error: self.status_error(status, &body), rate_limit_wait })
    }

    pub(crate) fn no_answer(&self, error: reqwest::Error) -> Error {
        Error::Failed(format!("{} gave no answer: {}", self.url, precedent_http::explain(error, "`mattermost.url`")))
    }

    pub(crate) fn status_error(&self, status: StatusCode, body: &[u8]) -> Error {
        let detail = serde_json::from_slice::<ErrorBody>(body)
            .map(|error| format!(" ({})", abbreviate(&error.message, MAX_ERROR_MESSAGE_CHARS)))
            .unwrap_or_default();
        let advice = match status.as_u16() {
            401 | 403 => "; check `mattermost.token`, and that the bot is in the channel",
            _ => "",
        };
        let message = format!("{} answered {status}{detail}{advice}", self.url);
        let is_transient = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        if is_transient { Error::Failed(message) } else { Error::Refused(message) }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    /// Starts a server that gives every request the same answer. Returns a client for it, and its count of requests.
    async fn serve(status: u16, body: &'static str) -> (Mattermost, Arc<AtomicUsize>) {
        let requests = Arc::new(AtomicUsize::new(0));
        let counter = requests.clone();
        let answer = move || {
            counter.fetch_add(1, Ordering::Relaxed);
            std::future::ready((StatusCode::from_u16(status).unwrap(), [("retry-after", "0")], body))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        (Mattermost::new(url.parse().unwrap(), None, &Tls::default()).unwrap(), requests)
    }

    fn thread() -> ReplyTarget {
        ReplyTarget::Thread { channel: "c".into(), root: "r".into() }
    }

    #[tokio::test]
    async fn a_reply_is_sent_again_only_after_a_rate_limit() {
        for (status, expected_requests) in [(429, 4), (502, 1)] {
            let (client, requests) = serve(status, "limit exceeded").await;
            let command = ReplyTarget::Command { channel: "c".into(), hook: "h".into() };
            let reply = tokio::spawn(async move { client.reply(&command, "key", "Hello").await });
            assert!(matches!(reply.await.unwrap(), Err(Error::Failed(_))));
            assert_eq!(requests.load(Ordering::Relaxed), expected_requests, "{status}");
        }
    }

    #[tokio::test]
    async fn a_thread_is_read_latest_first_and_a_reply_is_posted_once() {
        let posts = r#"{"order": ["b", "a"], "posts": {
            "a": {"message": "First", "create_at": 1, "props": null},
            "b": {"message": "Second", "create_at": 2, "props": {"precedent_job": "key", "attachments": []}}}}"#;
        let (client, requests) = serve(200, posts).await;
        client.reply(&thread(), "key", "Second").await.unwrap();
        assert_eq!(requests.load(Ordering::Relaxed), 1, "only the thread is read");
        assert_eq!(client.earlier_messages(&thread()).await.unwrap(), ["Second", "First"]);
    }

    #[tokio::test]
    async fn a_missing_field_is_named() {
        let (client, _) = serve(200, r#"{"id": "b"}"#).await;
        let message = tokio::spawn(async move { client.check().await }).await.unwrap().message;
        assert!(message.contains("missing field `username`"), "{message}");
    }
}
