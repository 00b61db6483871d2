//! Commenting on GitLab.

use std::collections::HashMap;

use async_trait::async_trait;
use precedent_diff::Place;
use reqwest::Method;
use serde_json::{Value, json};

use super::{FULL_PAGES, GitLab, is_public};
use crate::comments::is_rejection;
use crate::row::{number, text};
use crate::{Account, Comments, Error, GeneralComment, LineComment, PendingLineComment, PullRequest, Reaction};

const DEVELOPER: u32 = 30;

fn position(pull: &PullRequest, comment: &PendingLineComment) -> Value {
    let mut position = json!({"position_type": "text", "old_path": comment.old_path, "new_path": comment.path});
    for commit in ["base_sha", "start_sha", "head_sha"] {
        position[commit] = pull.row["diff_refs"][commit].clone();
    }
    if let Place::Removed(old) | Place::Context(old, _) = comment.place {
        position["old_line"] = old.0.into();
    }
    if let Some(new) = comment.place.new_line() {
        position["new_line"] = new.0.into();
    }
    position
}

#[async_trait]
impl Comments for GitLab {
    async fn account(&self) -> Result<Account, Error> {
        Account::of(&self.0, "username").await
    }

    async fn may_write(&self, login: &str) -> Result<bool, Error> {
        let users = self.0.top().page(&["users"], &[("username", login)]).await?.items;
        let Some(user) = users.first() else { return Ok(false) };
        let member = self.0.object(&["members", "all", &text(&user["id"])]).await?.unwrap_or_default();
        Ok(number(&member["access_level"]) >= DEVELOPER)
    }

    async fn remarks(&self, number: u32) -> Result<Vec<GeneralComment>, Error> {
        let query = [FULL_PAGES, ("order_by", "created_at"), ("sort", "asc")];
        let notes = self.0.list(&["merge_requests", &number.to_string(), "notes"], &query, |it| it).await?;
        let remarks =
            notes.iter().filter(is_public).filter(|it| !it["position"].is_object()).map(|row| GeneralComment {
                id: text(&row["id"]),
                author: text(&row["author"]["username"]),
                by_bot: row["author"]["bot"] == true,
                body: text(&row["body"]),
                created_at: text(&row["created_at"]),
            });
        Ok(remarks.collect())
    }

    async fn add_remark(&self, number: u32, body: &str) -> Result<String, Error> {
        Ok(text(&self.0.create(&["merge_requests", &number.to_string(), "notes"], json!({"body": body})).await?["id"]))
    }

    async fn edit_remark(&self, number: u32, id: &str, body: &str) -> Result<(), Error> {
        let path = ["merge_requests", &number.to_string(), "notes", id];
        self.0.send(Method::PUT, &path, Some(json!({"body": body}))).await.map(drop)
    }

    /// Each is a thread of its own.
    async fn add_inline(
        &self,
        pull: &PullRequest,
        _: &str,
        comments: &[PendingLineComment],
    ) -> Result<Vec<usize>, Error> {
        let (index, mut refused) = (pull.number.to_string(), Vec::new());
        for (at, comment) in comments.iter().enumerate() {
            let thread = json!({"body": comment.body, "position": position(pull, comment)});
            if is_rejection(self.0.create(&["merge_requests", &index, "discussions"], thread).await)? {
                refused.push(at);
            }
        }
        Ok(refused)
    }

    async fn reply(&self, number: u32, thread: &LineComment, body: &str) -> Result<(), Error> {
        let path = ["merge_requests", &number.to_string(), "discussions", &text(&thread.row["discussion_id"]), "notes"];
        self.0.create(&path, json!({"body": body})).await.map(drop)
    }

    async fn reactions(&self, number: u32, note: &LineComment) -> Result<Vec<Reaction>, Error> {
        let path = ["merge_requests", &number.to_string(), "notes", &note.comment.id, "award_emoji"];
        let all = self.0.list(&path, &[FULL_PAGES], |it| Reaction::read(&it["user"]["username"], &it["name"])).await?;
        Ok(all.into_iter().flatten().collect())
    }

    async fn resolvers(&self, _: u32, notes: &[LineComment]) -> Result<HashMap<String, String>, Error> {
        let resolved = notes.iter().filter(|it| it.row["resolved"] == true);
        Ok(resolved.map(|it| (it.comment.id.clone(), text(&it.row["resolved_by"]["username"]))).collect())
    }
}
