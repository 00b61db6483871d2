//! Lists past review comments on GitHub.
//!
//! GitHub lists the comments of a whole repository, and can limit that to those edited since some time. Nothing lists
//! deletions. So a sync records a [`Tally`] of all comments as its cursor. The next one fetches only what is newer, and
//! falls back on the full list if the number of comments then does not add up.

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use super::client::{FULL_PAGES, GitHub};
use super::payloads::{CommentDetails, ListedComment};
use crate::api::Query;
use crate::comments::{LineComment, LineCommentDetails, last_marker, line_range};
use crate::error::Error;
use crate::github_like::payloads::{Permission, SyncedPullRequest};
use crate::history::{ALWAYS_STALE, Access, GONE, History, PullRequestComments, SyncState};
use crate::json;
use crate::row::CommentRow;

const ALL_COMMENTS: &[&str] = &["pulls", "comments"];
/// The values of `author_association` that mark an outsider. `CONTRIBUTOR` does not, because former staff have it too.
const OUTSIDER_ASSOCIATIONS: [&str; 3] = ["NONE", "FIRST_TIMER", "FIRST_TIME_CONTRIBUTOR"];

/// A summary of some comments that changes when one is added, edited or deleted. It is stored as the cursor.
#[derive(Default, Clone, Serialize, Deserialize)]
struct Tally {
    count: u64,
    last_id: u64,
    last_update: String,
}

impl Tally {
    fn add(&mut self, id: u64, updated_at: &str) {
        self.count += 1;
        self.last_id = self.last_id.max(id);
        self.record_update(updated_at);
    }

    fn record_update(&mut self, updated_at: &str) {
        if updated_at > self.last_update.as_str() {
            updated_at.clone_into(&mut self.last_update);
        }
    }

    /// Returns the version of a closed pull request that has these comments.
    fn to_version(&self) -> String {
        let Self { count, last_id, last_update } = self;
        if *count == 0 { GONE.to_owned() } else { format!("{count} {last_id} {last_update}") }
    }

    fn to_cursor(&self) -> String {
        json!(self).to_string()
    }
}

/// Returns the number of a comment's pull request, or zero if its URL has none.
fn pull_request_number(comment: &ListedComment) -> u32 {
    comment.pull_request_url.rsplit('/').next().and_then(|number| number.parse().ok()).unwrap_or(0)
}

impl GitHub {
    async fn list_comments(&self, filter: Query<'_>) -> Result<Vec<ListedComment>, Error> {
        let query = [&[FULL_PAGES, ("sort", "created"), ("direction", "asc")], filter].concat();
        self.api.get_all(ALL_COMMENTS, &query).await
    }

    /// Counts the repository's comments in one request: with one comment a page, the last page's number is the count.
    async fn count_comments(&self) -> Result<u64, Error> {
        let page = self.api.get_page::<ListedComment>(ALL_COMMENTS, &[("per_page", "1")]).await?;
        Ok(page.linked_page("last").unwrap_or(page.items.len() as u64))
    }

    async fn versions_from_all_comments(&self) -> Result<SyncState, Error> {
        let mut total = Tally::default();
        let mut by_pull_request = BTreeMap::<u32, Tally>::new();
        for comment in self.list_comments(&[]).await? {
            total.add(comment.id, &comment.updated_at);
            by_pull_request.entry(pull_request_number(&comment)).or_default().add(comment.id, &comment.updated_at);
        }
        let versions = by_pull_request.into_iter().map(|(number, tally)| (number, tally.to_version())).collect();
        Ok(SyncState { versions, cursor: total.to_cursor() })
    }

    /// Returns `None` if the cursor cannot be read, or if comments have been deleted since it was recorded.
    async fn versions_from_recent_comments(&self, previous: &SyncState) -> Result<Option<SyncState>, Error> {
        let Some(before) = serde_json::from_str::<Tally>(&previous.cursor).ok().filter(|tally| tally.count > 0) else {
            return Ok(None);
        };
        let mut total = before.clone();
        let mut versions = previous.versions.clone();
        for comment in self.list_comments(&[("since", &before.last_update)]).await? {
            if comment.id > before.last_id {
                total.add(comment.id, &comment.updated_at);
            } else if comment.updated_at > before.last_update {
                total.record_update(&comment.updated_at);
            } else {
                // `since` includes its own second, whose comments were seen last time.
                continue;
            }
            versions.insert(pull_request_number(&comment), ALWAYS_STALE.to_owned());
        }
        let adds_up = self.count_comments().await? == total.count;
        Ok(adds_up.then(|| SyncState { versions, cursor: total.to_cursor() }))
    }
}

#[async_trait]
impl History for GitHub {
    async fn list_versions(&self, previous: &SyncState) -> Result<SyncState, Error> {
        match self.versions_from_recent_comments(previous).await? {
            Some(state) => Ok(state),
            None => self.versions_from_all_comments().await,
        }
    }

    async fn pull_request_comments(&self, number: u32) -> Result<Option<PullRequestComments>, Error> {
        let number = number.to_string();
        let Some(pull) = self.api.get::<SyncedPullRequest>(&["pulls", &number], &[]).await? else { return Ok(None) };
        // Each row is parsed on its own, so that one that cannot be read costs no other.
        let rows: Vec<Box<RawValue>> = self.get_comments(&["pulls", &number, "comments"]).await?;

        let mut tally = Tally::default();
        let mut comments = Vec::new();
        for row in &rows {
            let details = json::parse::<CommentDetails>(row.get()).map_err(|error| error.to_string());
            if let Ok(details) = &details {
                tally.add(details.id, &details.updated_at);
            }
            comments.push(details.and_then(|details| line_comment(row, details)));
        }
        let version =
            if pull.state == "open" && !rows.is_empty() { ALWAYS_STALE.to_owned() } else { tally.to_version() };
        Ok(Some(pull.with_comments(version, comments)))
    }

    async fn access(&self, login: &str) -> Result<Access, Error> {
        let answer: Option<Permission> = self.api.get(&["collaborators", login, "permission"], &[]).await?;
        Ok(match answer.as_ref().map(|answer| answer.permission.as_str()) {
            Some("write" | "admin") => Access::Write,
            Some("read") => Access::Visitor,
            _ => Access::Unknown,
        })
    }
}

fn line_comment(row: &RawValue, details: CommentDetails) -> Result<LineComment, String> {
    let comment = CommentRow::parse(row.get())?.to_comment()?;
    // An old comment has a hunk but no line. It is put on line 1, and the nearest line with its text is taken later.
    let last_line = if comment.diff_hunk.is_empty() { 0 } else { details.original_line.unwrap_or(0).max(1) };
    let reaction_count = details.reactions.map(|reactions| reactions.total_count);
    let is_marked_as_outsiders =
        OUTSIDER_ASSOCIATIONS.contains(&details.author_association.as_deref().unwrap_or_default());
    // The start of such a range is numbered in the old file, and its end in the new one.
    let spans_both_sides = details.start_side.is_some() && details.start_side != details.side;
    let first_line = details.original_start_line.filter(|_| !spans_both_sides);
    Ok(LineComment {
        commit: details.original_commit_id.unwrap_or_default(),
        path: comment.path.clone(),
        lines: line_range(first_line.unwrap_or(0), last_line),
        marker: last_marker(&comment),
        details: LineCommentDetails {
            reaction_count,
            is_marked_as_outsiders,
            spans_both_sides,
            ..LineCommentDetails::default()
        },
        comment,
    })
}
