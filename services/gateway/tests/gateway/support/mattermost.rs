//! A stand-in for the part of Mattermost that sends slash commands and takes their delayed answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use axum::extract::Path;
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::Value;

use super::server::Server;

pub(crate) const COMMAND_TOKEN: &str = "a-token-for-the-slash-command";
/// The channel that has been granted the repository.
pub(crate) const TEAM_CHANNEL: &str = "tttttttttttttttttttttttttt";
pub(crate) const OTHER_CHANNEL: &str = "oooooooooooooooooooooooooo";

pub(crate) struct Mattermost {
    pub(crate) url: String,
    commands_sent: AtomicU32,
    answers: Arc<Mutex<Vec<Value>>>,
}

impl Mattermost {
    pub(crate) async fn start() -> Self {
        let server = Server::bind().await;
        let mattermost = Self { url: server.url(), commands_sent: AtomicU32::new(0), answers: Arc::default() };
        let answers = mattermost.answers.clone();
        let record = async move |Path(_hook): Path<String>, Json(answer)| answers.lock().push(answer);
        server.serve(Router::new().route("/hooks/commands/{hook}", post(record)));
        mattermost
    }

    /// Returns the form that Mattermost posts when someone types `/precedent TEXT` in a channel.
    pub(crate) fn command_form(&self, channel: &str, text: &str) -> String {
        let hook = format!("{:0>26}", self.commands_sent.fetch_add(1, Ordering::Relaxed));
        let fields = [
            ("channel_id", channel),
            ("channel_name", "town-square"),
            ("command", "/precedent"),
            ("response_url", &format!("{}/hooks/commands/{hook}", self.url)),
            ("team_domain", "acme"),
            ("team_id", "aaaaaaaaaaaaaaaaaaaaaaaaaa"),
            ("text", text),
            ("token", COMMAND_TOKEN),
            ("trigger_id", &hook),
            ("user_id", "uuuuuuuuuuuuuuuuuuuuuuuuuu"),
            ("user_name", "reviewer"),
        ];
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
    }

    /// Returns what has been posted to the commands' response URLs, oldest first.
    pub(crate) fn answers(&self) -> Vec<Value> {
        self.answers.lock().clone()
    }
}
