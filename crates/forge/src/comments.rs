//! The [`Comments`] trait, which comments on a pull request and reads what people made of that, and its types.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use async_trait::async_trait;
use precedent_diff::LinePosition;
use precedent_domain::{MARKER_PREFIX, ReviewComment};

use crate::changes::PullRequest;
use crate::error::Error;

/// The account that Precedent posts as, by which it recognises its own comments.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Account {
    /// The account with this login.
    Login(String),
    /// An unknown bot. GitHub does not tell an app's token, such as that of Actions, whose it is.
    SomeBot,
}

impl Account {
    /// Returns whether this account wrote a comment, given its `author` and whether the forge calls that a bot.
    pub fn is_author(&self, author: &str, by_bot: bool) -> bool {
        match self {
            Self::Login(login) => login.eq_ignore_ascii_case(author),
            Self::SomeBot => by_bot,
        }
    }
}

/// A comment on a pull request as a whole.
#[derive(Debug, Clone)]
pub struct GeneralComment {
    pub id: String,
    /// The author's login, which is empty if the account has been deleted.
    pub author: String,
    /// Whether the forge calls the author a bot.
    pub by_bot: bool,
    pub body: String,
    /// The time of creation, in RFC 3339 form.
    pub created_at: String,
}

/// A comment on some lines of a file at one commit.
#[derive(Clone)]
pub struct LineComment {
    pub comment: ReviewComment,
    /// The id of the commit that the comment was made on.
    pub commit: String,
    /// The file's path in that commit.
    pub path: String,
    /// The commented lines in that commit, counted from 1. The range is `0..=0` if the forge gives no line.
    pub lines: RangeInclusive<u32>,
    /// The last line's marker in the diff: `+`, `-` or a space.
    pub marker: char,
    pub(crate) details: LineCommentDetails,
}

/// What a forge said about a comment and its client needs again later. Each forge fills only the fields it uses.
#[derive(Clone, Default)]
pub(crate) struct LineCommentDetails {
    /// The id that a reply is addressed to, where threads have ids of their own.
    pub(crate) thread_id: Option<String>,
    /// The line in the old file that a reply is placed on, or zero.
    pub(crate) old_line: u32,
    /// The login of whoever resolved the thread.
    pub(crate) resolved_by: Option<String>,
    /// The number of reactions. If it is known to be zero, no request is needed to list them.
    pub(crate) reaction_count: Option<u64>,
    /// Whether the forge says that the author has never had a part in the repository.
    pub(crate) is_marked_as_outsiders: bool,
    pub(crate) is_applied: bool,
    /// Whether the comment starts on a removed line and ends on an added one.
    pub(crate) spans_both_sides: bool,
    pub(crate) origin: Origin,
}

/// Where a comment was first written. GitLab moves a comment to the new head at each push that leaves its line alone.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Origin {
    #[default]
    Here,
    /// The comment was written on another commit, and on this line there if that is known.
    Earlier {
        commit: String,
        line: Option<u32>,
    },
    Unknown,
}

impl LineComment {
    /// Returns whether the forge says that someone has applied the comment's suggestion.
    pub fn is_applied(&self) -> bool {
        self.details.is_applied
    }

    /// Returns whether a suggestion in this thread would replace exactly [`Self::lines`].
    pub fn takes_suggestions(&self) -> bool {
        self.marker != '-' && !self.details.spans_both_sides
    }

    /// Returns whether the comment is known to have been written where it now is. See `Project::trace_back`.
    pub fn is_at_origin(&self) -> bool {
        self.details.origin == Origin::Here
    }
}

/// A comment that is yet to be posted on lines of the diff.
#[derive(Debug, Clone)]
pub struct PendingLineComment {
    pub path: String,
    /// The file's path before the change, which equals `path` unless the file was renamed.
    pub old_path: String,
    /// The line that the comment goes on, or the last of several.
    pub place: LinePosition,
    /// The first line in the new file, if a suggestion replaces several.
    pub start: Option<u32>,
    pub body: String,
}

/// A thumbs-up or a thumbs-down on a comment.
pub struct Reaction {
    pub login: String,
    pub is_thumbs_up: bool,
}

impl Reaction {
    /// Returns the reaction if `emoji` is any forge's name for a thumb, in any skin tone.
    pub(crate) fn from_emoji(login: String, emoji: &str) -> Option<Self> {
        let is_thumbs_up = emoji.starts_with("+1") || emoji.starts_with("thumbsup");
        let is_thumbs_down = emoji.starts_with("-1") || emoji.starts_with("thumbsdown");
        (is_thumbs_up || is_thumbs_down).then_some(Self { login, is_thumbs_up })
    }
}

/// Commenting on one repository's pull requests. `number` is always the pull request's, and a *remark* is a
/// [`GeneralComment`].
///
/// A method that creates something does not repeat its request after an outage, because the forge may have acted on it.
/// The caller must look at what is there before it calls again.
#[async_trait]
pub trait Comments: Send + Sync {
    /// Asks the forge which account the credential belongs to.
    async fn account(&self) -> Result<Account, Error>;

    /// Returns whether the person has write access to the repository.
    async fn may_write(&self, login: &str) -> Result<bool, Error>;

    /// Lists the general comments, oldest first.
    async fn remarks(&self, number: u32) -> Result<Vec<GeneralComment>, Error>;

    /// Posts a general comment, and returns its id.
    async fn add_remark(&self, number: u32, body: &str) -> Result<String, Error>;

    /// Replaces the text of the general comment `id`.
    async fn edit_remark(&self, number: u32, id: &str, body: &str) -> Result<(), Error>;

    /// Posts line comments, and returns the indices of those that the forge refused.
    ///
    /// Where the forge has reviews, the comments form one, with `heading` as its text and without a verdict.
    async fn add_inline(
        &self,
        pull: &PullRequest,
        heading: &str,
        comments: &[PendingLineComment],
    ) -> Result<Vec<usize>, Error>;

    /// Posts a reply in the thread whose first comment is `thread`.
    async fn reply(&self, number: u32, thread: &LineComment, body: &str) -> Result<(), Error>;

    /// Answers the general comment `id`: in its thread, where such comments have threads.
    async fn reply_to_remark(&self, number: u32, _id: &str, body: &str) -> Result<(), Error> {
        self.add_remark(number, body).await.map(drop)
    }

    /// Marks a thread as resolved. Returns false if the forge has no way to do that.
    async fn resolve(&self, _number: u32, _thread: &LineComment) -> Result<bool, Error> {
        Ok(false)
    }

    /// Lists the thumbs up and down on a line comment.
    async fn reactions(&self, number: u32, comment: &LineComment) -> Result<Vec<Reaction>, Error>;

    /// Returns the login of whoever resolved each resolved thread, by the id of the thread's first comment.
    async fn resolvers(&self, number: u32, comments: &[LineComment]) -> Result<HashMap<String, String>, Error>;
}

/// Returns the text of a review that has nothing to say besides its comments.
pub(crate) fn invisible_heading() -> String {
    format!("{MARKER_PREFIX} -->")
}

/// Returns whether the forge found fault with the line comments that it was sent. Any other failure stays an error.
pub(crate) fn were_refused<T>(result: Result<T, Error>) -> Result<bool, Error> {
    match result {
        Ok(_) => Ok(false),
        Err(Error::Refused(400 | 422, cause)) => {
            tracing::warn!(cause, "the forge refused a comment on a line; such findings go into the summary");
            Ok(true)
        }
        Err(error) => Err(error),
    }
}

/// Implements [`Comments::resolvers`] for a forge that names the resolver on each comment.
pub(crate) fn recorded_resolvers(comments: &[LineComment]) -> HashMap<String, String> {
    comments.iter().filter_map(|line| Some((line.comment.id.clone(), line.details.resolved_by.clone()?))).collect()
}

/// Returns the lines from `first` to `last`, or `last` alone if `first` is not a line before it.
pub(crate) fn line_range(first: u32, last: u32) -> RangeInclusive<u32> {
    if (1..last).contains(&first) { first..=last } else { last..=last }
}

/// Returns the marker of the commented line, which is the last line of the comment's hunk.
pub(crate) fn last_marker(comment: &ReviewComment) -> char {
    comment.lines().next_back().map_or(' ', |(marker, _)| marker)
}
