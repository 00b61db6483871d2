//! Commenting on a pull request, and what people have made of the comments.

use std::collections::HashMap;

use async_trait::async_trait;
use precedent_diff::Place;
use reqwest::Method;
use serde_json::{Value, json};

use crate::api::Api;
use crate::row::text;
use crate::{Error, LineComment, PullRequest};

/// Whose comments are ours.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Account {
    Login(String),
    /// GitHub does not tell an app's token, such as that of Actions, whose it is.
    SomeBot,
}

/// A comment on the pull request as a whole.
#[derive(Debug, Clone)]
pub struct GeneralComment {
    pub id: String,
    pub author: String,
    pub by_bot: bool,
    pub body: String,
    pub created_at: String,
}

/// A comment to make on lines of the diff.
#[derive(Debug, Clone)]
pub struct PendingLineComment {
    pub path: String,
    /// The same, unless the file was renamed.
    pub old_path: String,
    pub place: Place,
    /// The first new line, if a suggestion replaces several.
    pub start: Option<u32>,
    pub body: String,
}

pub struct Reaction {
    pub login: String,
    pub is_thumbs_up: bool,
}

/// A method that creates something is not sent again after an outage. Its caller must look before it does that.
#[async_trait]
pub trait Comments: Send + Sync {
    async fn account(&self) -> Result<Account, Error>;

    async fn may_write(&self, login: &str) -> Result<bool, Error>;

    /// Oldest first.
    async fn remarks(&self, number: u32) -> Result<Vec<GeneralComment>, Error>;

    /// Gives its id.
    async fn add_remark(&self, number: u32, body: &str) -> Result<String, Error>;

    async fn edit_remark(&self, number: u32, id: &str, body: &str) -> Result<(), Error>;

    /// As one review without a verdict, where the forge has those. Gives the indices of the comments that it refused.
    async fn add_inline(
        &self,
        pull: &PullRequest,
        heading: &str,
        comments: &[PendingLineComment],
    ) -> Result<Vec<usize>, Error>;

    /// `thread` is the first comment of one.
    async fn reply(&self, number: u32, thread: &LineComment, body: &str) -> Result<(), Error>;

    /// Thumbs up and down.
    async fn reactions(&self, number: u32, note: &LineComment) -> Result<Vec<Reaction>, Error>;

    /// Who has resolved each thread, by the id of its first comment.
    async fn resolvers(&self, number: u32, notes: &[LineComment]) -> Result<HashMap<String, String>, Error>;
}

impl Account {
    pub fn is_author(&self, author: &str, by_bot: bool) -> bool {
        match self {
            Self::Login(login) => login.eq_ignore_ascii_case(author),
            Self::SomeBot => by_bot,
        }
    }

    /// The one that `api` has a token of.
    pub(crate) async fn of(api: &Api, field: &str) -> Result<Self, Error> {
        let login = api.top().object(&["user"]).await?.map(|user| text(&user[field])).filter(|it| !it.is_empty());
        login.map(Self::Login).ok_or_else(|| api.garbled())
    }
}

impl GeneralComment {
    /// In the shape that GitHub and Gitea share.
    pub(crate) fn read(row: Value) -> Self {
        Self {
            id: text(&row["id"]),
            author: text(&row["user"]["login"]),
            by_bot: row["user"]["type"] == "Bot",
            body: text(&row["body"]),
            created_at: text(&row["created_at"]),
        }
    }
}

impl Reaction {
    /// `kind` is any forge's name for the emoji.
    pub(crate) fn read(login: &Value, kind: &Value) -> Option<Self> {
        let kind = text(kind);
        let is = |names: [&str; 2]| names.iter().any(|name| kind.starts_with(name));
        let is_thumbs_up = is(["+1", "thumbsup"]);
        (is_thumbs_up || is(["-1", "thumbsdown"])).then(|| Self { login: text(login), is_thumbs_up })
    }
}

/// Whether the forge found fault with what it was sent, rather than with the sender.
pub(crate) fn is_rejection<T>(result: Result<T, Error>) -> Result<bool, Error> {
    match result {
        Err(Error::Refused(400 | 422, cause)) => {
            tracing::warn!(cause, "inline comments were refused, and go into the summary");
            Ok(true)
        }
        other => other.map(|_| false),
    }
}

/// GitHub and Gitea both keep a pull request's remarks as those of an issue.
pub(crate) struct Issue<'a>(pub(crate) &'a Api, pub(crate) u32);

impl Issue<'_> {
    pub(crate) async fn add(self, body: &str) -> Result<String, Error> {
        Ok(text(&self.0.create(&["issues", &self.1.to_string(), "comments"], json!({"body": body})).await?["id"]))
    }

    pub(crate) async fn edit(self, id: &str, body: &str) -> Result<(), Error> {
        self.0.send(Method::PATCH, &["issues", "comments", id], Some(json!({"body": body}))).await.map(drop)
    }
}
