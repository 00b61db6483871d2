//! Gitea.

mod change;
mod comments;

use std::collections::HashMap;

use async_trait::async_trait;
use precedent_history::ReviewComment;
use serde_json::Value;

use crate::api::{Api, Error};
use crate::project::{Forge, LineComment, PullRequestComments, SyncState};
use crate::row::{number, read_row, text};

const FULL_PAGES: (&str, &str) = ("limit", "50");
/// Editing or deleting a comment leaves no trace on its pull request. So each sync reads this many closed ones again, in turn.
const REVISITS: usize = 50;

pub(crate) struct Gitea(pub(crate) Api);

fn version(pull: &Value) -> String {
    if pull["state"] == "open" {
        String::new()
    } else {
        format!("{} {}", number(&pull["review_comments"]), text(&pull["updated_at"]))
    }
}

#[async_trait]
impl Forge for Gitea {
    async fn survey(&self, synced: &SyncState) -> Result<SyncState, Error> {
        let query = [FULL_PAGES, ("state", "all"), ("sort", "oldest")];
        let read = |it: Value| (number(&it["number"]), version(&it), number(&it["review_comments"]) > 0);
        let pulls = self.0.list(&["pulls"], &query, read).await?;
        let reviewed = pulls.iter().filter(|(_, version, has_reviews)| *has_reviews && !version.is_empty());
        let (mut due, last) = (Vec::from_iter(reviewed.map(|it| it.0)), synced.cursor.parse().unwrap_or(0));
        due.sort_by_key(|&number| (number <= last, number));
        due.truncate(REVISITS);
        let versions = pulls.into_iter().map(|(number, version, _)| (number, version));
        let versions = versions.chain(due.iter().map(|&number| (number, String::new()))).collect();
        Ok(SyncState { versions, cursor: due.last().map(u32::to_string).unwrap_or_default() })
    }

    async fn pull_request(&self, index: u32) -> Result<Option<PullRequestComments>, Error> {
        let index = index.to_string();
        let Some(pull) = self.0.object(&["pulls", &index]).await? else { return Ok(None) };
        let reviews = self.0.list(&["pulls", &index, "reviews"], &[FULL_PAGES], |it| it).await?;
        let (mut notes, mut places) = (Vec::new(), Vec::new());
        for review in reviews.iter().filter(|it| it["state"] != "PENDING" && it["comments_count"] != 0) {
            for row in self.0.page(&["pulls", &index, "reviews", &text(&review["id"]), "comments"], &[]).await?.items {
                let note = read_row(&row).map(|comment| {
                    let (line, path) = (number(&row["position"]), comment.path.clone());
                    let marker = comment.lines().next_back().map_or(' ', |(marker, _)| marker);
                    places.push(place(&row, &comment).unwrap_or_else(|| comment.id.clone()));
                    LineComment {
                        commit: text(&review["commit_id"]),
                        path,
                        lines: line..=line,
                        marker,
                        comment,
                        row: row.clone(),
                    }
                });
                notes.push(note);
            }
        }
        join_by_place(notes.iter_mut().flatten().map(|note| &mut note.comment).zip(places));
        Ok(Some(PullRequestComments {
            version: version(&pull),
            url: text(&pull["html_url"]),
            author: text(&pull["user"]["login"]),
            merged_head: (pull["merged"] == true).then(|| text(&pull["head"]["sha"])),
            notes,
        }))
    }
}

pub(crate) fn is_its(comment: &ReviewComment) -> bool {
    comment.url.contains("/pulls/") && comment.url.contains("#issuecomment-")
}

/// A line of a pull request. Its text is part of it, because a push can give its number to another.
pub(crate) fn place(row: &Value, comment: &ReviewComment) -> Option<String> {
    let (page, lines) = (comment.url.split('#').next(), (row.get("position")?, &row["original_position"]));
    Some(format!("{:?}", (page, &comment.path, lines, comment.lines().next_back())))
}

/// Gitea's API names no threads. As on its pages, the comments in one place are one.
pub(crate) fn join_by_place<'a>(comments: impl Iterator<Item = (&'a mut ReviewComment, String)>) {
    let mut comments: Vec<_> = comments.collect();
    comments.sort_by_key(|(comment, _)| comment.id.parse::<u64>().ok());
    let mut firsts = HashMap::new();
    for (comment, place) in comments {
        let first = firsts.entry(place).or_insert_with(|| comment.id.clone());
        if *first != comment.id {
            comment.in_reply_to.clone_from(first);
        }
    }
}
