//! Lists past review comments on GitLab.
//!
//! GitLab gives a comment's position but none of its code, so the hunk stays empty here and is cut from the file later.

use std::ops::RangeInclusive;

use async_trait::async_trait;
use precedent_domain::ReviewComment;

use super::client::{FULL_PAGES, GitLab};
use super::payloads::{
    Discussion, Identified, ListedMergeRequest, Member, Note, Position, ProjectDetails, SyncedMergeRequest, username_of,
};
use crate::comments::{LineComment, LineCommentDetails, line_range};
use crate::error::Error;
use crate::history::{ALWAYS_STALE, Access, History, PullRequestComments, SyncState};

const DEVELOPER_ACCESS_LEVEL: u32 = 30;

fn version(state: &str, note_count: u64, updated_at: &str) -> String {
    match state {
        "opened" | "locked" => ALWAYS_STALE.to_owned(),
        _ => format!("{note_count} {updated_at}"),
    }
}

#[async_trait]
impl History for GitLab {
    async fn list_versions(&self, _previous: &SyncState) -> Result<SyncState, Error> {
        let query = [FULL_PAGES, ("state", "all"), ("order_by", "created_at"), ("sort", "asc")];
        let requests: Vec<ListedMergeRequest> = self.api.get_all(&["merge_requests"], &query).await?;
        let versions = requests
            .iter()
            .map(|request| (request.iid, version(&request.state, request.user_notes_count, &request.updated_at)))
            .collect();
        Ok(SyncState { versions, cursor: String::new() })
    }

    async fn pull_request_comments(&self, number: u32) -> Result<Option<PullRequestComments>, Error> {
        let number = number.to_string();
        let Some(request) = self.api.get::<SyncedMergeRequest>(&["merge_requests", &number], &[]).await? else {
            return Ok(None);
        };
        let path = ["merge_requests", &number, "discussions"];
        let threads: Vec<Discussion> = self.api.get_all(&path, &[FULL_PAGES]).await?;
        let comments = threads.iter().flat_map(|thread| line_comments(thread, &request.web_url)).collect();
        Ok(Some(PullRequestComments {
            version: version(&request.state, request.user_notes_count, &request.updated_at),
            author: username_of(request.author.as_ref()),
            is_open: request.state == "opened",
            merged_head: request.sha.filter(|_| request.state == "merged"),
            url: request.web_url,
            comments,
        }))
    }

    async fn access(&self, login: &str) -> Result<Access, Error> {
        let users = self.api.root().get_page::<Identified>(&["users"], &[("username", login)]).await?.items;
        let Some(user) = users.first() else { return Ok(Access::Unknown) };
        match self.api.get::<Member>(&["members", "all", &user.id.to_string()], &[]).await? {
            Some(member) if member.access_level >= DEVELOPER_ACCESS_LEVEL => Ok(Access::Write),
            Some(_) => Ok(Access::ReadOnlyMember),
            None => {
                let project: Option<ProjectDetails> = self.api.get(&[], &[]).await?;
                let is_private = project.is_some_and(|project| project.visibility.as_deref() == Some("private"));
                Ok(if is_private { Access::Unknown } else { Access::Visitor })
            }
        }
    }
}

/// Returns a thread's public comments if the first of them is on the diff. All take the position of the first.
fn line_comments(thread: &Discussion, request_url: &str) -> Vec<Result<LineComment, String>> {
    let notes: Vec<_> = thread.notes.iter().filter(|note| note.is_public_comment()).collect();
    let Some(Note { id: first_id, position: Some(position), .. }) = notes.first() else { return Vec::new() };

    let line_comment = |note: &Note| {
        let Location { commit, path, lines, marker } = locate(position)?;
        let comment = ReviewComment {
            id: note.id.to_string(),
            in_reply_to: if note.id == *first_id { String::new() } else { first_id.to_string() },
            path: path.clone(),
            body: required("body", note.body.as_deref())?,
            author: username_of(note.author.as_ref()),
            url: format!("{request_url}#note_{}", note.id),
            created_at: note.created_at.clone(),
            updated_at: note.updated_at.clone(),
            by_bot: note.is_by_bot(),
            ..ReviewComment::default()
        };
        let details = LineCommentDetails {
            thread_id: thread.id.clone(),
            resolved_by: note.resolver(),
            ..LineCommentDetails::default()
        };
        Ok(LineComment { comment, commit, path, lines, marker, details })
    };
    notes.iter().copied().map(line_comment).collect()
}

/// Some lines of one version of a file. The fields are those of [`LineComment`].
struct Location {
    commit: String,
    path: String,
    lines: RangeInclusive<u32>,
    marker: char,
}

/// Places a comment on a removed line in the old file, and any other in the new one.
fn locate(position: &Position) -> Result<Location, String> {
    let old_line = position.old_line.number();
    let new_line = position.new_line.number();
    let start = position.line_range.as_ref().and_then(|range| range.start.as_ref());
    let is_on_removed_line = old_line > 0 && new_line == 0;
    Ok(if is_on_removed_line {
        Location {
            commit: position.base_sha.clone().unwrap_or_default(),
            path: required("old_path", position.old_path.as_deref())?,
            lines: line_range(start.map_or(0, |start| start.old_line.number()), old_line),
            marker: '-',
        }
    } else {
        Location {
            commit: position.head_sha.clone().unwrap_or_default(),
            path: required("new_path", position.new_path.as_deref())?,
            lines: line_range(start.map_or(0, |start| start.new_line.number()), new_line),
            marker: if old_line == 0 { '+' } else { ' ' },
        }
    })
}

fn required(name: &str, field: Option<&str>) -> Result<String, String> {
    field.filter(|text| !text.is_empty()).map(str::to_owned).ok_or_else(|| format!("it has no `{name}`"))
}
