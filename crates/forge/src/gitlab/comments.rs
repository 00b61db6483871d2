//! Comments on a merge request on GitLab.

use std::collections::HashMap;

use async_trait::async_trait;
use precedent_diff::LinePosition;
use reqwest::Method;
use serde::Serialize;
use serde_json::json;

use super::client::{FULL_PAGES, GitLab};
use super::payloads::{AwardEmoji, Discussion, Identified, Note, User, username_of};
use crate::changes::PullRequest;
use crate::comments::{
    Account, Comments, GeneralComment, LineComment, PendingLineComment, Reaction, recorded_resolvers, were_refused,
};
use crate::error::Error;
use crate::history::{Access, History};
use crate::json::JsonError;

/// The number of threads that may meet a server's error before GitLab is taken to be down.
const MAX_FAILED_THREADS: usize = 3;

/// The place of a thread that is being posted. GitLab wants both paths, and only the lines that exist.
#[derive(Serialize)]
struct NewPosition<'a> {
    position_type: &'static str,
    old_path: &'a str,
    new_path: &'a str,
    base_sha: &'a str,
    start_sha: &'a str,
    head_sha: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_line: Option<u32>,
}

impl<'a> NewPosition<'a> {
    fn new(pull: &'a PullRequest, comment: &'a PendingLineComment) -> Self {
        let old_line = match comment.place {
            LinePosition::Removed(old) | LinePosition::Context(old, _) => Some(old.0),
            LinePosition::Added(_) => None,
        };
        Self {
            position_type: "text",
            old_path: &comment.old_path,
            new_path: &comment.path,
            base_sha: &pull.details.merge_base,
            start_sha: &pull.base,
            head_sha: &pull.head,
            old_line,
            new_line: comment.place.new_line().map(|new| new.0),
        }
    }
}

fn general_comment(note: Note) -> GeneralComment {
    GeneralComment {
        id: note.id.to_string(),
        author: username_of(note.author.as_ref()),
        by_bot: note.is_by_bot(),
        body: note.body.unwrap_or_default(),
        created_at: note.created_at,
    }
}

impl GitLab {
    fn thread_id<'a>(&self, thread: &'a LineComment) -> Result<&'a str, Error> {
        let id = thread.details.thread_id.as_deref();
        id.ok_or_else(|| self.api.invalid_json(JsonError::MissingField("id".to_owned())))
    }

    async fn add_to_thread(&self, number: u32, thread_id: &str, body: &str) -> Result<(), Error> {
        let path = ["merge_requests", &number.to_string(), "discussions", thread_id, "notes"];
        self.api.create(&path, json!({"body": body})).await.map(drop)
    }
}

#[async_trait]
impl Comments for GitLab {
    async fn account(&self) -> Result<Account, Error> {
        let user: Option<User> = self.api.root().get(&["user"], &[]).await?;
        let username = user.map(|user| user.username).filter(|username| !username.is_empty());
        username.map(Account::Login).ok_or_else(|| self.api.unexpected_answer(None))
    }

    async fn may_write(&self, login: &str) -> Result<bool, Error> {
        Ok(self.access(login).await? == Access::Write)
    }

    async fn remarks(&self, number: u32) -> Result<Vec<GeneralComment>, Error> {
        let query = [FULL_PAGES, ("order_by", "created_at"), ("sort", "asc")];
        let mut notes: Vec<Note> = self.api.get_all(&["merge_requests", &number.to_string(), "notes"], &query).await?;
        notes.retain(|note| note.is_public_comment() && note.position.is_none());
        Ok(notes.into_iter().map(general_comment).collect())
    }

    async fn add_remark(&self, number: u32, body: &str) -> Result<String, Error> {
        let response =
            self.api.create(&["merge_requests", &number.to_string(), "notes"], json!({"body": body})).await?;
        Ok(self.api.parse::<Identified>(&response)?.id.to_string())
    }

    async fn edit_remark(&self, number: u32, id: &str, body: &str) -> Result<(), Error> {
        let path = ["merge_requests", &number.to_string(), "notes", id];
        self.api.send(Method::PUT, &path, Some(json!({"body": body}))).await?;
        Ok(())
    }

    /// Posts each comment as a thread of its own. A position that makes GitLab fail does not hold up the later ones.
    async fn add_inline(
        &self,
        pull: &PullRequest,
        _heading: &str,
        comments: &[PendingLineComment],
    ) -> Result<Vec<usize>, Error> {
        let path = ["merge_requests", &pull.number.to_string(), "discussions"];
        let mut refused = Vec::new();
        let mut failures = Vec::new();
        for (index, comment) in comments.iter().enumerate() {
            let thread = json!({"body": comment.body, "position": NewPosition::new(pull, comment)});
            match were_refused(self.api.create(&path, thread).await) {
                Ok(true) => refused.push(index),
                Ok(false) => {}
                Err(error @ Error::Failed(_)) if failures.len() + 1 < MAX_FAILED_THREADS => failures.push(error),
                Err(error) => return Err(error),
            }
        }
        failures.pop().map_or(Ok(refused), Err)
    }

    async fn reply(&self, number: u32, thread: &LineComment, body: &str) -> Result<(), Error> {
        self.add_to_thread(number, self.thread_id(thread)?, body).await
    }

    async fn reply_to_remark(&self, number: u32, id: &str, body: &str) -> Result<(), Error> {
        let path = ["merge_requests", &number.to_string(), "discussions"];
        let threads: Vec<Discussion> = self.api.get_all(&path, &[FULL_PAGES]).await?;
        let thread = threads.into_iter().find(|thread| thread.notes.iter().any(|note| note.id.to_string() == id));
        match thread.and_then(|thread| thread.id) {
            Some(thread_id) => self.add_to_thread(number, &thread_id, body).await,
            None => self.add_remark(number, body).await.map(drop),
        }
    }

    async fn resolve(&self, number: u32, thread: &LineComment) -> Result<bool, Error> {
        let path = ["merge_requests", &number.to_string(), "discussions", self.thread_id(thread)?];
        self.api.send(Method::PUT, &path, Some(json!({"resolved": true}))).await.map(|_| true)
    }

    async fn reactions(&self, number: u32, line: &LineComment) -> Result<Vec<Reaction>, Error> {
        let path = ["merge_requests", &number.to_string(), "notes", &line.comment.id, "award_emoji"];
        let awards: Vec<AwardEmoji> = self.api.get_all(&path, &[FULL_PAGES]).await?;
        let to_thumb = |award: &AwardEmoji| Reaction::from_emoji(username_of(award.user.as_ref()), &award.name);
        Ok(awards.iter().filter_map(to_thumb).collect())
    }

    async fn resolvers(&self, _number: u32, comments: &[LineComment]) -> Result<HashMap<String, String>, Error> {
        Ok(recorded_resolvers(comments))
    }
}
