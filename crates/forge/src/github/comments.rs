//! Comments on a pull request on GitHub.

use std::collections::HashMap;

use async_trait::async_trait;
use precedent_diff::LinePosition;
use serde::Serialize;
use serde_json::json;

use super::client::{FULL_PAGES, GitHub};
use super::resolvers::fetch_resolvers;
use crate::api::Credential;
use crate::changes::PullRequest;
use crate::comments::{Account, Comments, GeneralComment, LineComment, PendingLineComment, Reaction, were_refused};
use crate::error::Error;
use crate::github_like::payloads::{IssueComment, thumbs};
use crate::github_like::requests;
use crate::history::{Access, History};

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
        let comments: Vec<IssueComment> = self.api.get_all(&path, &[FULL_PAGES]).await?;
        Ok(comments.into_iter().map(GeneralComment::from).collect())
    }

    async fn add_remark(&self, number: u32, body: &str) -> Result<String, Error> {
        requests::add_issue_comment(&self.api, number, body).await
    }

    async fn edit_remark(&self, _number: u32, id: &str, body: &str) -> Result<(), Error> {
        requests::edit_issue_comment(&self.api, id, body).await
    }

    /// Posts one review. One bad comment makes GitHub refuse them all, without saying which.
    async fn add_inline(
        &self,
        pull: &PullRequest,
        heading: &str,
        comments: &[PendingLineComment],
    ) -> Result<Vec<usize>, Error> {
        let new_comments: Vec<_> = comments.iter().map(NewComment::from).collect();
        let review = json!({"commit_id": pull.head, "event": "COMMENT", "body": heading, "comments": new_comments});
        let result = self.api.create(&["pulls", &pull.number.to_string(), "reviews"], review).await;
        Ok(if were_refused(result)? { (0..comments.len()).collect() } else { Vec::new() })
    }

    async fn reply(&self, number: u32, thread: &LineComment, body: &str) -> Result<(), Error> {
        let path = ["pulls", &number.to_string(), "comments", &thread.comment.id, "replies"];
        self.api.create(&path, json!({"body": body})).await?;
        Ok(())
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
