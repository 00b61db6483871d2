//! Finds the threads among Gitea's review comments. Its API names none, so as on its pages, one line has one thread.

use std::collections::HashMap;

use precedent_domain::ReviewComment;

use crate::json::Scalar;
use crate::row::CommentRow;

/// The line of a pull request that a comment is on.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct ThreadKey {
    pull_request_url: String,
    path: String,
    new_line: Scalar,
    old_line: Scalar,
    /// The line's marker and text. They are part of the key because a push can give a line's number to another.
    content: Option<(char, String)>,
}

impl ThreadKey {
    /// Returns `None` if the row names no line.
    pub(crate) fn new(row: &CommentRow, comment: &ReviewComment) -> Option<Self> {
        Some(Self {
            pull_request_url: comment.url.split('#').next()?.to_owned(),
            path: comment.path.clone(),
            new_line: row.position.clone()?,
            old_line: row.original_position.clone(),
            content: comment.lines().next_back().map(|(marker, code)| (marker, code.to_owned())),
        })
    }
}

/// Returns whether a review comment's URL has the form that Gitea gives it.
pub(crate) fn is_gitea_url(url: &str) -> bool {
    url.contains("/pulls/") && url.contains("#issuecomment-")
}

/// Makes each comment a reply to the oldest one that has the same key. A comment without a key stays as it is.
pub(crate) fn link_replies<'a>(comments: impl Iterator<Item = (&'a mut ReviewComment, Option<ThreadKey>)>) {
    let mut comments: Vec<_> = comments.filter_map(|(comment, key)| Some((comment, key?))).collect();
    comments.sort_by_key(|(comment, _)| comment.id.parse::<u64>().ok());
    let mut first_ids = HashMap::new();
    for (comment, key) in comments {
        let first_id = first_ids.entry(key).or_insert_with(|| comment.id.clone());
        if *first_id != comment.id {
            comment.in_reply_to.clone_from(first_id);
        }
    }
}
