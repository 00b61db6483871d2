//! Commenting on Gitea.

use std::collections::HashMap;

use async_trait::async_trait;
use precedent_diff::Place;
use precedent_history::OWN_MARK;
use reqwest::Method;
use serde_json::{Value, json};

use super::{FULL_PAGES, Gitea};
use crate::comments::{Issue, is_rejection};
use crate::row::text;
use crate::{Account, Comments, Error, GeneralComment, LineComment, PendingLineComment, PullRequest, Reaction};

impl Gitea {
    /// Gitea adds comments one by one to the account's pending review, and then submits that. So what an earlier try left
    /// there has to go first, and a person's unfinished comments must neither go nor be submitted.
    async fn review(&self, number: u32, commit: &str, heading: &str, comments: Value) -> Result<Value, Error> {
        let (index, account) = (number.to_string(), self.account().await?);
        let reviews = self.0.list(&["pulls", &index, "reviews"], &[FULL_PAGES], |it| it).await?;
        for it in reviews
            .iter()
            .filter(|it| it["state"] == "PENDING" && account.is_author(&text(&it["user"]["login"]), false))
        {
            let path = ["pulls", &index, "reviews", &text(&it["id"]), "comments"];
            if self.0.page(&path, &[]).await?.items.iter().any(|it| !text(&it["body"]).contains(OWN_MARK)) {
                return Err(Error::Refused(422, "the account has an unfinished review here".to_owned()));
            }
            self.0.send(Method::DELETE, &path[..4], None).await?;
        }
        let review = json!({"commit_id": commit, "event": "COMMENT", "body": heading, "comments": comments});
        self.0.create(&["pulls", &index, "reviews"], review).await
    }
}

#[async_trait]
impl Comments for Gitea {
    async fn account(&self) -> Result<Account, Error> {
        Account::of(&self.0, "login").await
    }

    /// Gitea has no one answer. Only an administrator is told a collaborator's rights, and those leave teams out. The
    /// assignees are all who can write, and also the members of teams that can only read.
    async fn may_write(&self, login: &str) -> Result<bool, Error> {
        if !self.0.page(&["assignees"], &[]).await?.items.iter().any(|it| it["login"] == login) {
            return Ok(false);
        }
        let teams = match self.0.page(&["teams"], &[]).await {
            // A person's repository has none.
            Err(Error::Refused(405, _)) => return Ok(true),
            teams => teams?.items,
        };
        let is_enough = |level: &Value| ["write", "admin", "owner"].iter().any(|it| level == it);
        let writes = |team: &&Value| is_enough(&team["units_map"]["repo.code"]);
        if teams.iter().all(|team| writes(&team)) {
            return Ok(true);
        }
        let mut answers = vec![
            self.0
                .object(&["collaborators", login, "permission"])
                .await
                .map(|it| is_enough(&it.unwrap_or_default()["permission"])),
        ];
        for team in teams.iter().filter(writes) {
            answers.push(
                self.0.top().object(&["teams", &text(&team["id"]), "members", login]).await.map(|it| it.is_some()),
            );
        }
        if answers.iter().any(|it| matches!(it, Ok(true))) {
            return Ok(true);
        }
        let advice = "with a read-only team on the repository, the account must own the organisation, and have `read:organization`";
        match answers.into_iter().collect::<Result<Vec<_>, _>>() {
            Err(Error::Refused(status, _)) => {
                Err(Error::Refused(status, format!("Gitea does not say whether {login} may write; {advice}")))
            }
            answers => answers.map(|_| false),
        }
    }

    /// This list has no pages.
    async fn remarks(&self, number: u32) -> Result<Vec<GeneralComment>, Error> {
        let rows = self.0.page(&["issues", &number.to_string(), "comments"], &[]).await?.items;
        Ok(rows.into_iter().map(GeneralComment::read).collect())
    }

    async fn add_remark(&self, number: u32, body: &str) -> Result<String, Error> {
        Issue(&self.0, number).add(body).await
    }

    async fn edit_remark(&self, number: u32, id: &str, body: &str) -> Result<(), Error> {
        Issue(&self.0, number).edit(id, body).await
    }

    async fn add_inline(
        &self,
        pull: &PullRequest,
        heading: &str,
        comments: &[PendingLineComment],
    ) -> Result<Vec<usize>, Error> {
        let list = comments.iter().map(|PendingLineComment { path, body, place, .. }| match *place {
            Place::Removed(old) => json!({"path": path, "body": body, "old_position": old.0}),
            Place::Added(new) | Place::Context(_, new) => json!({"path": path, "body": body, "new_position": new.0}),
        });
        let is_refused = is_rejection(self.review(pull.number, &pull.head, heading, list.collect()).await)?;
        Ok((0..comments.len()).filter(|_| is_refused).collect())
    }

    /// A comment in the same place is a reply.
    async fn reply(
        &self,
        number: u32,
        LineComment { path, commit, row, .. }: &LineComment,
        body: &str,
    ) -> Result<(), Error> {
        let comment = json!({"path": path, "body": body, "new_position": row["position"], "old_position": row["original_position"]});
        self.review(number, commit, &format!("{OWN_MARK} -->"), json!([comment])).await.map(drop)
    }

    async fn reactions(&self, _: u32, note: &LineComment) -> Result<Vec<Reaction>, Error> {
        let rows = self.0.page(&["issues", "comments", &note.comment.id, "reactions"], &[]).await?.items;
        Ok(rows.iter().filter_map(|it| Reaction::read(&it["user"]["login"], &it["content"])).collect())
    }

    async fn resolvers(&self, _: u32, notes: &[LineComment]) -> Result<HashMap<String, String>, Error> {
        let resolver =
            |it: &LineComment| Some((it.comment.id.clone(), it.row["resolver"]["login"].as_str()?.to_owned()));
        Ok(notes.iter().filter_map(resolver).collect())
    }
}
