//! Commenting on GitHub.

use std::collections::HashMap;

use async_trait::async_trait;
use precedent_diff::Place;
use reqwest::Method;
use serde_json::{Value, json};

use super::{FULL_PAGES, GitHub};
use crate::api::{Api, Credential};
use crate::comments::{Issue, is_rejection};
use crate::row::text;
use crate::{Account, Comments, Error, GeneralComment, LineComment, PendingLineComment, PullRequest, Reaction};

/// REST does not say which threads are resolved.
const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved resolvedBy { login } comments(first: 1) { nodes { url } } } } } } }";
const MAX_THREAD_PAGES: usize = 50;

fn inline(PendingLineComment { path, place, start, body, .. }: &PendingLineComment) -> Value {
    let (side, line) = match *place {
        Place::Removed(old) => ("LEFT", old.0),
        Place::Added(new) | Place::Context(_, new) => ("RIGHT", new.0),
    };
    let mut comment = json!({"path": path, "body": body, "side": side, "line": line});
    if let Some(start) = start {
        (comment["start_side"], comment["start_line"]) = (side.into(), (*start).into());
    }
    comment
}

#[async_trait]
impl Comments for GitHub {
    async fn account(&self) -> Result<Account, Error> {
        if let Credential::App(app) = &self.0.credential {
            let slug = text(&app.call(&self.0.top(), Method::GET, &["app"], None).await?["slug"]);
            return Ok(Account::Login(format!("{slug}[bot]")));
        }
        match Account::of(&self.0, "login").await {
            Err(Error::Refused(403, _)) => Ok(Account::SomeBot),
            other => other,
        }
    }

    async fn may_write(&self, login: &str) -> Result<bool, Error> {
        let access = self.0.object(&["collaborators", login, "permission"]).await?.unwrap_or_default();
        Ok(access["permission"] == "write" || access["permission"] == "admin")
    }

    async fn remarks(&self, number: u32) -> Result<Vec<GeneralComment>, Error> {
        self.0.list(&["issues", &number.to_string(), "comments"], &[FULL_PAGES], GeneralComment::read).await
    }

    async fn add_remark(&self, number: u32, body: &str) -> Result<String, Error> {
        Issue(&self.0, number).add(body).await
    }

    async fn edit_remark(&self, number: u32, id: &str, body: &str) -> Result<(), Error> {
        Issue(&self.0, number).edit(id, body).await
    }

    /// One bad comment makes GitHub refuse them all, without saying which.
    async fn add_inline(
        &self,
        pull: &PullRequest,
        heading: &str,
        comments: &[PendingLineComment],
    ) -> Result<Vec<usize>, Error> {
        let list = Value::from_iter(comments.iter().map(inline));
        let review = json!({"commit_id": pull.head, "event": "COMMENT", "body": heading, "comments": list});
        let is_refused = is_rejection(self.0.create(&["pulls", &pull.number.to_string(), "reviews"], review).await)?;
        Ok((0..comments.len()).filter(|_| is_refused).collect())
    }

    async fn reply(&self, number: u32, thread: &LineComment, body: &str) -> Result<(), Error> {
        let path = ["pulls", &number.to_string(), "comments", &thread.comment.id, "replies"];
        self.0.create(&path, json!({"body": body})).await.map(drop)
    }

    async fn reactions(&self, _: u32, note: &LineComment) -> Result<Vec<Reaction>, Error> {
        if note.row["reactions"]["total_count"] == 0 {
            return Ok(Vec::new());
        }
        let read = |it: Value| Reaction::read(&it["user"]["login"], &it["content"]);
        let all = self.0.list(&["pulls", "comments", &note.comment.id, "reactions"], &[FULL_PAGES], read).await?;
        Ok(all.into_iter().flatten().collect())
    }

    async fn resolvers(&self, number: u32, _: &[LineComment]) -> Result<HashMap<String, String>, Error> {
        let credential = match &self.0.credential {
            Credential::App(app) => Credential::Token(app.token(&self.0).await?),
            other => other.clone(),
        };
        // Enterprise Server has it beside `api/v3`.
        let api = Api { prefix: self.0.prefix.get(..1).unwrap_or_default(), credential, ..self.0.top() };
        let (mut resolvers, mut after) = (HashMap::new(), Value::Null);
        for _ in 0..MAX_THREAD_PAGES {
            let variables = json!({"owner": self.0.repo[1], "name": self.0.repo[2], "number": number, "after": after});
            let answer =
                api.send(Method::POST, &["graphql"], Some(json!({"query": THREADS, "variables": variables}))).await?;
            let threads = &answer["data"]["repository"]["pullRequest"]["reviewThreads"];
            for it in
                threads["nodes"].as_array().ok_or_else(|| api.garbled())?.iter().filter(|it| it["isResolved"] == true)
            {
                let url = text(&it["comments"]["nodes"][0]["url"]);
                resolvers.extend(
                    url.rsplit_once("#discussion_r").map(|(_, id)| (id.into(), text(&it["resolvedBy"]["login"]))),
                );
            }
            if threads["pageInfo"]["hasNextPage"] != true {
                break;
            }
            after = threads["pageInfo"]["endCursor"].clone();
        }
        Ok(resolvers)
    }
}
