//! A strict stand-in for GitHub Enterprise Server, with one repository.
//!
//! Tests act through [`GitHub`] as people would. Each action changes the newest pull request, and returns the webhook
//! that GitHub would send. A request that the real server would refuse fails the test.

mod api;
mod payloads;
mod repository;
mod webhook;

use std::sync::Arc;

pub(crate) use api::{Outage, TOKEN};
use axum::Router;
use axum::body::Bytes;
use axum::http::request::Parts;
use parking_lot::Mutex;
pub(crate) use repository::{BOT, Comment, GUIDANCE, REVIEWER, STRANGER};
use serde_json::json;
pub(crate) use webhook::{WEBHOOK_SECRET, Webhook};

use self::api::Api;
use self::repository::Reaction;
use super::server::Server;

/// The repository's name at the gateway.
pub(crate) const REPO: &str = "127.0.0.1/acme/widgets";

const SUMMARY_MARK: &str = r#"<!-- precedent v1 {"summary""#;
const FINDING_MARK: &str = r#"<!-- precedent v1 {"finding""#;
const ANSWER_MARK: &str = r#"<!-- precedent v1 {"answer""#;

pub(crate) struct GitHub(Arc<Mutex<Api>>);

/// Starting the server, and making it fail.
impl GitHub {
    pub(crate) async fn start() -> Self {
        let server = Server::bind().await;
        let api = Arc::new(Mutex::new(Api::new(server.url())));
        let github = Self(api.clone());
        server.serve(Router::new().fallback(async move |head: Parts, body: Bytes| api.lock().answer(&head, &body)));
        github
    }

    pub(crate) fn url(&self) -> String {
        self.0.lock().repository.host.clone()
    }

    /// Lets `outage` spoil the next `count` requests whose method and path, such as `GET pulls/1`, equal `request`.
    pub(crate) fn fail(&self, request: &'static str, outage: Outage, count: usize) {
        self.0.lock().outages.extend(vec![(request, outage); count]);
    }

    /// Returns the number of planned outages that no request has met yet.
    pub(crate) fn outages_left(&self) -> usize {
        self.0.lock().outages.len()
    }
}

/// What people do.
impl GitHub {
    /// Opens a pull request that gives the repository's file this content.
    pub(crate) fn open(&self, content: &str) -> Webhook {
        self.0.lock().repository.open_pull(content, false);
        self.pull_event("opened")
    }

    pub(crate) fn open_draft(&self, content: &str) -> Webhook {
        self.0.lock().repository.open_pull(content, true);
        self.pull_event("opened")
    }

    pub(crate) fn mark_ready(&self) -> Webhook {
        self.0.lock().repository.newest_mut().is_draft = false;
        self.pull_event("ready_for_review")
    }

    pub(crate) fn push(&self, content: &str) -> Webhook {
        self.0.lock().repository.push(content);
        self.pull_event("synchronize")
    }

    pub(crate) fn close(&self) -> Webhook {
        self.0.lock().repository.newest_mut().is_open = false;
        self.pull_event("closed")
    }

    /// Returns a new delivery of a `pull_request` event, without changing anything.
    pub(crate) fn pull_event(&self, action: &str) -> Webhook {
        let repository = &self.0.lock().repository;
        let pull = repository.newest();
        let details = json!({"number": pull.number, "pull_request": payloads::pull(repository, pull)});
        Webhook::new("pull_request", &payloads::event(repository, action, repository::AUTHOR, details))
    }

    /// Comments on the pull request as a whole.
    pub(crate) fn comment(&self, author: &str, body: &str) -> Webhook {
        let repository = &mut self.0.lock().repository;
        let comment = repository.add_comment(repository.newest().number, author, body, None);
        let pull = repository.newest();
        let details = json!({
            "issue": payloads::issue(repository, pull),
            "comment": payloads::comment(repository, pull, &comment),
        });
        Webhook::new("issue_comment", &payloads::event(repository, "created", author, details))
    }

    /// Replies in the thread that starts with the comment `thread`.
    pub(crate) fn reply(&self, author: &str, thread: &Comment, body: &str) -> Webhook {
        let repository = &mut self.0.lock().repository;
        let reply = repository.add_comment(repository.newest().number, author, body, thread.place_of_reply());
        let pull = repository.newest();
        let details = json!({
            "comment": payloads::comment(repository, pull, &reply),
            "pull_request": payloads::pull(repository, pull),
        });
        Webhook::new("pull_request_review_comment", &payloads::event(repository, "created", author, details))
    }

    pub(crate) fn resolve(&self, login: &'static str, thread: &Comment) -> Webhook {
        let repository = &mut self.0.lock().repository;
        repository.comment_mut(thread.id).unwrap().resolver = Some(login);
        let pull = repository.newest();
        let details = json!({
            "thread": {"node_id": format!("PRRT_{}", thread.id), "comments": [payloads::comment(repository, pull, thread)]},
            "pull_request": payloads::pull(repository, pull),
        });
        Webhook::new("pull_request_review_thread", &payloads::event(repository, "resolved", login, details))
    }

    /// Reacts to a comment with an emoji such as `+1`. GitHub sends no webhook for a reaction.
    pub(crate) fn react(&self, login: &'static str, comment: &Comment, emoji: &'static str) {
        self.0.lock().repository.comment_mut(comment.id).unwrap().reactions.push(Reaction { login, emoji });
    }

    /// Returns the event that GitHub sends when a webhook is set up.
    pub(crate) fn ping(&self) -> Webhook {
        let repository = payloads::repository(&self.0.lock().repository);
        let hook = json!({"type": "Repository", "id": 7, "name": "web", "active": true, "events": ["*"]});
        let sender = payloads::user(REVIEWER);
        let payload = json!({"zen": "Design for failure.", "hook_id": 7, "hook": hook, "repository": repository, "sender": sender});
        Webhook::new("ping", &payload)
    }
}

/// What people see on the newest pull request.
impl GitHub {
    pub(crate) fn link(&self) -> String {
        let repository = &self.0.lock().repository;
        repository.link(repository.newest())
    }

    pub(crate) fn head(&self) -> String {
        self.0.lock().repository.newest().head().sha.clone()
    }

    /// Returns the comments of everyone, on lines or not, oldest first.
    pub(crate) fn comments(&self) -> Vec<Comment> {
        self.0.lock().repository.newest().comments.clone()
    }

    /// Returns the text of the bot's summary, if there is one. A second summary fails the test.
    pub(crate) fn try_summary(&self) -> Option<String> {
        let mut summaries = self.marked(SUMMARY_MARK);
        assert!(summaries.len() <= 1, "{summaries:#?}");
        summaries.pop().map(|summary| summary.body)
    }

    pub(crate) fn summary(&self) -> String {
        self.try_summary().expect("the bot has posted a summary")
    }

    /// Returns the bot's comments on findings, oldest first.
    pub(crate) fn findings(&self) -> Vec<Comment> {
        self.marked(FINDING_MARK)
    }

    /// Returns the line of each of the bot's comments on findings, in ascending order.
    pub(crate) fn finding_lines(&self) -> Vec<u32> {
        let mut lines = Vec::from_iter(self.findings().into_iter().map(|finding| finding.place.unwrap().line));
        lines.sort_unstable();
        lines
    }

    /// Returns the bot's answers to commands, oldest first.
    pub(crate) fn answers(&self) -> Vec<Comment> {
        self.marked(ANSWER_MARK)
    }

    /// Returns the method and path of every request so far.
    pub(crate) fn requests(&self) -> Vec<String> {
        self.0.lock().requests.clone()
    }

    fn marked(&self, mark: &str) -> Vec<Comment> {
        self.comments().into_iter().filter(|comment| comment.author == BOT && comment.body.contains(mark)).collect()
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        let complaints = self.0.lock().complaints.join("\n");
        if !complaints.is_empty() {
            // A second panic would abort the process, and hide the first one's message.
            eprintln!("GitHub would have refused:\n{complaints}");
            assert!(std::thread::panicking(), "the gateway sent requests that GitHub would refuse");
        }
    }
}
