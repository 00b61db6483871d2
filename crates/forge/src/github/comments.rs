//! Comments on a pull request on GitHub.

use std::collections::HashMap;

use async_trait::async_trait;
use precedent_diff::LinePosition;
use serde::Serialize;
use serde_json::json;

use super::client::{FULL_PAGES, GitHub};
use super::threads::{fetch_resolvers, resolve_thread};
use crate::api::Credential;
use crate::changes::PullRequest;
use crate::comments::{
    Account, Comments, GeneralComment, LineComment, PendingLineComment, Reaction, invisible_heading, were_refused,
};
use crate::error::Error;
use crate::github_like::payloads::{IssueComment, thumbs};
use crate::github_like::requests;
use crate::history::{Access, History};

/// The most reviews that are tried for one set of comments. GitHub limits how fast an account may create things.
const MAX_REVIEW_TRIES: usize = 16;

/// One comment of a review that is being posted.
#[derive(Serialize)]
struct NewComment<'a> {
    path: &'a str,
    body: &'a str,
    side: &'static str,
    line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_side: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_line: Option<u32>,
}

impl<'a> From<&'a PendingLineComment> for NewComment<'a> {
    fn from(PendingLineComment { path, place, start, body, .. }: &'a PendingLineComment) -> Self {
        let (side, line) = match *place {
            LinePosition::Removed(old) => ("LEFT", old.0),
            LinePosition::Added(new) | LinePosition::Context(_, new) => ("RIGHT", new.0),
        };
        Self { path, body, side, line, start_side: start.and(Some(side)), start_line: *start }
    }
}

#[async_trait]
impl Comments for GitHub {
    async fn account(&self) -> Result<Account, Error> {
        if let Credential::App(app) = &self.api.credential {
            return app.login(&self.api).await.map(Account::Login);
        }
        match requests::token_account(&self.api).await {
            Err(Error::Refused(403, _)) => Ok(Account::SomeBot),
            result => result,
        }
    }

    async fn may_write(&self, login: &str) -> Result<bool, Error> {
        Ok(self.access(login).await? == Access::Write)
    }

    async fn remarks(&self, number: u32) -> Result<Vec<GeneralComment>, Error> {
        let path = ["issues", &number.to_string(), "comments"];
        let comments: Vec<IssueComment> = self.get_comments(&path).await?;
        Ok(comments.into_iter().map(GeneralComment::from).collect())
    }

    async fn add_remark(&self, number: u32, body: &str) -> Result<String, Error> {
        requests::add_issue_comment(&self.api, number, body).await
    }

    async fn edit_remark(&self, _number: u32, id: &str, body: &str) -> Result<(), Error> {
        requests::edit_issue_comment(&self.api, id, body).await
    }

    /// Posts one review. One bad comment makes GitHub refuse them all without saying which, so each half is tried then.
    async fn add_inline(
        &self,
        pull: &PullRequest,
        heading: &str,
        comments: &[PendingLineComment],
    ) -> Result<Vec<usize>, Error> {
        let path = ["pulls", &pull.number.to_string(), "reviews"];
        let mut heading = heading.to_owned();
        let mut refused = Vec::new();
        let mut untried = Vec::from_iter(Some(0..comments.len()));
        for _ in 0..MAX_REVIEW_TRIES {
            let Some(batch) = untried.pop() else { break };
            let new_comments: Vec<_> = comments[batch.clone()].iter().map(NewComment::from).collect();
            let review = json!({"commit_id": pull.head, "event": "COMMENT", "body": heading, "comments": new_comments});
            let result = self.api.create(&path, review).await;
            if matches!(&result, Err(Error::Refused(422, cause)) if cause.contains("pending review")) {
                let advice = "the account has a pending review on this pull request; submit or delete it there";
                return Err(Error::Refused(422, advice.to_owned()));
            }
            if !were_refused(result)? {
                heading = invisible_heading();
            } else if batch.len() > 1 {
                let middle = batch.start.midpoint(batch.end);
                untried.extend([middle..batch.end, batch.start..middle]);
            } else {
                refused.extend(batch);
            }
        }
        refused.extend(untried.into_iter().flatten());
        Ok(refused)
    }

    async fn reply(&self, number: u32, thread: &LineComment, body: &str) -> Result<(), Error> {
        let path = ["pulls", &number.to_string(), "comments", &thread.comment.id, "replies"];
        self.api.create(&path, json!({"body": body})).await?;
        Ok(())
    }

    async fn resolve(&self, number: u32, thread: &LineComment) -> Result<bool, Error> {
        resolve_thread(&self.api, number, &thread.comment.id).await
    }

    async fn reactions(&self, _number: u32, line: &LineComment) -> Result<Vec<Reaction>, Error> {
        if line.details.reaction_count == Some(0) {
            return Ok(Vec::new());
        }
        let path = ["pulls", "comments", &line.comment.id, "reactions"];
        self.api.get_all(&path, &[FULL_PAGES]).await.map(thumbs)
    }

    async fn resolvers(&self, number: u32, _comments: &[LineComment]) -> Result<HashMap<String, String>, Error> {
        fetch_resolvers(&self.api, number).await
    }
}
