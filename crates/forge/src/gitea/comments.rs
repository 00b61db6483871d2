//! Comments on a pull request on Gitea.

use std::collections::HashMap;

use async_trait::async_trait;
use precedent_diff::LinePosition;
use precedent_domain::MARKER_PREFIX;
use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::client::{FULL_PAGES, Gitea};
use super::payloads::{PendingComment, Review, Team, allows_writing};
use crate::changes::PullRequest;
use crate::comments::{
    Account, Comments, GeneralComment, LineComment, PendingLineComment, Reaction, invisible_heading,
    recorded_resolvers, were_refused,
};
use crate::error::Error;
use crate::github_like::payloads::{IssueComment, Permission, User, thumbs};
use crate::github_like::requests;

impl Gitea {
    async fn post_review(&self, number: u32, commit: &str, heading: &str, comments: Vec<Value>) -> Result<(), Error> {
        let number = number.to_string();
        self.discard_pending_reviews(&number).await?;
        let review = json!({"commit_id": commit, "event": "COMMENT", "body": heading, "comments": comments});
        self.api.create(&["pulls", &number, "reviews"], review).await?;
        Ok(())
    }

    /// Deletes what an earlier attempt left in the account's pending review.
    ///
    /// Gitea adds a review's comments one by one to the pending review, and then submits that. If a person shares the
    /// account, their unfinished comments must be neither deleted nor submitted, so those are an error.
    async fn discard_pending_reviews(&self, number: &str) -> Result<(), Error> {
        let account = self.account().await?;
        let is_ours = |review: &Review| review.user.as_ref().is_some_and(|user| account.is_author(&user.login, false));
        let reviews: Vec<Review> = self.api.get_all(&["pulls", number, "reviews"], &[FULL_PAGES]).await?;
        for review in reviews.iter().filter(|review| review.is_pending() && is_ours(review)) {
            let id = review.id.to_string();
            let page = self.api.get_page::<PendingComment>(&["pulls", number, "reviews", &id, "comments"], &[]).await?;
            if page.items.iter().any(|comment| !comment.body.contains(MARKER_PREFIX)) {
                return Err(Error::Refused(422, "the account has an unfinished review here".to_owned()));
            }
            self.api.send(Method::DELETE, &["pulls", number, "reviews", &id], None).await?;
        }
        Ok(())
    }

    /// Asks whether an assignee may write as a collaborator or through a team. One yes outweighs any refusal to answer.
    async fn has_write_grant(&self, login: &str, teams: &[Team]) -> Result<bool, Error> {
        let mut answers = vec![self.is_writing_collaborator(login).await];
        for team in teams.iter().filter(|team| team.may_write_code()) {
            answers.push(self.is_team_member(team, login).await);
        }
        if answers.iter().any(|answer| matches!(answer, Ok(true))) {
            return Ok(true);
        }
        match answers.into_iter().find_map(Result::err) {
            None => Ok(false),
            Some(Error::Refused(status, _)) => {
                let advice = "with a read-only team on the repository, the account must own the organisation, \
                              and have `read:organization`";
                Err(Error::Refused(status, format!("Gitea does not say whether {login} may write; {advice}")))
            }
            Some(error) => Err(error),
        }
    }

    async fn is_writing_collaborator(&self, login: &str) -> Result<bool, Error> {
        let access: Option<Permission> = self.api.get(&["collaborators", login, "permission"], &[]).await?;
        Ok(access.is_some_and(|access| allows_writing(&access.permission)))
    }

    async fn is_team_member(&self, team: &Team, login: &str) -> Result<bool, Error> {
        let path = ["teams", &team.id.to_string(), "members", login];
        Ok(self.api.root().get::<IgnoredAny>(&path, &[]).await?.is_some())
    }
}

fn new_comment(PendingLineComment { path, body, place, .. }: &PendingLineComment) -> Value {
    match *place {
        LinePosition::Removed(old) => json!({"path": path, "body": body, "old_position": old.0}),
        LinePosition::Added(new) | LinePosition::Context(_, new) => {
            json!({"path": path, "body": body, "new_position": new.0})
        }
    }
}

#[async_trait]
impl Comments for Gitea {
    async fn account(&self) -> Result<Account, Error> {
        requests::token_account(&self.api).await
    }

    /// Combines several answers, because Gitea has no single one.
    ///
    /// Only an administrator is told a collaborator's rights, and those leave teams out. The possible assignees are all
    /// who can write, and also the members of teams that can only read. So they suffice unless there is such a team.
    async fn may_write(&self, login: &str) -> Result<bool, Error> {
        let assignees = self.api.get_page::<User>(&["assignees"], &[]).await?.items;
        if assignees.iter().all(|assignee| assignee.login != login) {
            return Ok(false);
        }
        let teams = match self.api.get_page::<Team>(&["teams"], &[]).await {
            Ok(page) => page.items,
            // A person's repository has no teams.
            Err(Error::Refused(405, _)) => Vec::new(),
            Err(error) => return Err(error),
        };
        if teams.iter().all(Team::may_write_code) {
            return Ok(true);
        }
        self.has_write_grant(login, &teams).await
    }

    async fn remarks(&self, number: u32) -> Result<Vec<GeneralComment>, Error> {
        // Gitea does not page this list.
        let page = self.api.get_page::<IssueComment>(&["issues", &number.to_string(), "comments"], &[]).await?;
        Ok(page.items.into_iter().map(GeneralComment::from).collect())
    }

    async fn add_remark(&self, number: u32, body: &str) -> Result<String, Error> {
        requests::add_issue_comment(&self.api, number, body).await
    }

    async fn edit_remark(&self, _number: u32, id: &str, body: &str) -> Result<(), Error> {
        requests::edit_issue_comment(&self.api, id, body).await
    }

    async fn add_inline(
        &self,
        pull: &PullRequest,
        heading: &str,
        comments: &[PendingLineComment],
    ) -> Result<Vec<usize>, Error> {
        let new_comments = comments.iter().map(new_comment).collect();
        let result = self.post_review(pull.number, &pull.head, heading, new_comments).await;
        Ok(if were_refused(result)? { (0..comments.len()).collect() } else { Vec::new() })
    }

    /// Posts a review with one comment on the thread's line, which Gitea shows as a reply.
    async fn reply(&self, number: u32, thread: &LineComment, body: &str) -> Result<(), Error> {
        let comment = json!({
            "path": thread.path,
            "body": body,
            "new_position": thread.lines.end(),
            "old_position": thread.details.old_line,
        });
        self.post_review(number, &thread.commit, &format!("A reply:\n\n{}", invisible_heading()), vec![comment]).await
    }

    /// Gitea 1.25 and older have no route for this.
    async fn resolve(&self, _number: u32, thread: &LineComment) -> Result<bool, Error> {
        match self.api.send(Method::POST, &["pulls", "comments", &thread.comment.id, "resolve"], None).await {
            Err(Error::Refused(404 | 405, _)) => Ok(false),
            answer => answer.map(|_| true),
        }
    }

    async fn reactions(&self, _number: u32, line: &LineComment) -> Result<Vec<Reaction>, Error> {
        let page = self.api.get_page(&["issues", "comments", &line.comment.id, "reactions"], &[]).await?;
        Ok(thumbs(page.items))
    }

    async fn resolvers(&self, _number: u32, comments: &[LineComment]) -> Result<HashMap<String, String>, Error> {
        Ok(recorded_resolvers(comments))
    }
}
