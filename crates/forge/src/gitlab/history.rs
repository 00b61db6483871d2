//! Lists past review comments on GitLab.
//!
//! GitLab gives a comment's position but none of its code, so the hunk stays empty here and is cut from the file later.

use async_trait::async_trait;
use precedent_domain::ReviewComment;

use super::client::{DEVELOPER_ACCESS_LEVEL, FULL_PAGES, GitLab};
use super::payloads::{
    Discussion, Identified, ListedMergeRequest, Member, Note, ProjectDetails, SyncedMergeRequest, User, username_of,
};
use super::positions::{Heads, Location, locate};
use crate::comments::{LineComment, LineCommentDetails, Origin};
use crate::error::Error;
use crate::history::{ALWAYS_STALE, Access, History, PullRequestComments, SyncState};

fn version(state: &str, note_count: u64, updated_at: &str) -> String {
    match state {
        "opened" | "locked" => ALWAYS_STALE.to_owned(),
        _ => format!("{note_count} {updated_at}"),
    }
}

impl GitLab {
    async fn user_id(&self, login: &str) -> Result<Option<String>, Error> {
        let users = self.api.root().get_page::<Identified>(&["users"], &[("username", login)]).await?.items;
        Ok(users.first().map(|user| user.id.to_string()))
    }

    /// Lists the heads that a merge request has had. They are needed only if it has comments on lines.
    async fn heads(&self, number: &str, current: Option<String>, threads: &[Discussion]) -> Result<Heads, Error> {
        if threads.iter().flat_map(|thread| &thread.notes).all(|note| note.position.is_none()) {
            return Ok(Heads { current, versions: Vec::new() });
        }
        match self.api.get_all(&["merge_requests", number, "versions"], &[FULL_PAGES]).await {
            Err(Error::Refused(..)) => Ok(Heads { current, versions: Vec::new() }),
            versions => Ok(Heads { current, versions: versions? }),
        }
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
        let heads = self.heads(&number, request.sha.clone(), &threads).await?;
        let comments = threads.iter().flat_map(|thread| line_comments(thread, &request.web_url, &heads)).collect();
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
        let Some(id) = self.user_id(login).await? else { return Ok(Access::Unknown) };
        match self.api.get::<Member>(&["members", "all", &id], &[]).await? {
            Some(member) if member.access_level >= DEVELOPER_ACCESS_LEVEL => Ok(Access::Write),
            Some(_) => Ok(Access::ReadOnlyMember),
            None => {
                let project: Option<ProjectDetails> = self.api.get(&[], &[]).await?;
                let is_private = project.is_some_and(|project| project.visibility.as_deref() == Some("private"));
                Ok(if is_private { Access::Unknown } else { Access::Visitor })
            }
        }
    }

    async fn is_bot(&self, login: &str) -> Result<bool, Error> {
        let Some(id) = self.user_id(login).await? else { return Ok(false) };
        let user: Option<User> = self.api.root().get(&["users", &id], &[]).await?;
        Ok(user.is_some_and(|user| user.bot == Some(true)))
    }
}

/// Returns a thread's public comments if the first of them is on the diff. All take the position of the first.
fn line_comments(thread: &Discussion, request_url: &str, heads: &Heads) -> Vec<Result<LineComment, String>> {
    let notes: Vec<_> = thread.notes.iter().filter(|note| note.is_public_comment()).collect();
    let Some(first @ Note { id: first_id, position: Some(position), .. }) = notes.first() else { return Vec::new() };

    let line_comment = |note: &Note| {
        let Location { commit, path, lines, marker } = locate(position)?;
        let comment = ReviewComment {
            id: note.id.to_string(),
            in_reply_to: if note.id == *first_id { String::new() } else { first_id.to_string() },
            path: path.clone(),
            body: note.body.clone().filter(|body| !body.is_empty()).ok_or("it has no `body`")?,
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
            is_applied: note.is_applied(),
            origin: if marker == '-' { Origin::Here } else { heads.origin(first, &commit) },
            ..LineCommentDetails::default()
        };
        Ok(LineComment { comment, commit, path, lines, marker, details })
    };
    notes.iter().copied().map(line_comment).collect()
}
