//! Lists past review comments on Gitea.
//!
//! Editing or deleting a comment leaves no trace on its pull request. So each sync also reads some closed pull requests
//! again, in turn. The cursor is the number of the last of those.

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde_json::value::RawValue;

use super::client::{FULL_PAGES, Gitea};
use super::payloads::{CommentDetails, ListedPullRequest, RepositoryDetails, Review};
use super::threads::{self, ThreadKey};
use crate::comments::{Comments, LineComment, LineCommentDetails, last_marker};
use crate::error::Error;
use crate::github_like::payloads::{SyncedPullRequest, User};
use crate::history::{ALWAYS_STALE, Access, History, PullRequestComments, SyncState};
use crate::json;
use crate::row::CommentRow;

/// The number of closed pull requests that each sync reads again.
const REVISITS_PER_SYNC: usize = 50;

fn version(state: &str, comment_count: u32, updated_at: Option<&str>) -> String {
    if state == "open" {
        return ALWAYS_STALE.to_owned();
    }
    format!("{comment_count} {}", updated_at.unwrap_or_default())
}

#[async_trait]
impl History for Gitea {
    async fn list_versions(&self, previous: &SyncState) -> Result<SyncState, Error> {
        let query = [FULL_PAGES, ("state", "all"), ("sort", "oldest")];
        // Gitea may list a pull request that it cannot load as null.
        let pulls: Vec<Option<ListedPullRequest>> = self.api.get_all(&["pulls"], &query).await?;

        let mut versions = BTreeMap::new();
        let mut revisits = Vec::new();
        for pull in pulls.into_iter().flatten() {
            let version = version(&pull.state, pull.review_comments, pull.updated_at.as_deref());
            if pull.review_comments > 0 && version != ALWAYS_STALE {
                revisits.push(pull.number);
            }
            versions.insert(pull.number, version);
        }

        // The turn goes on after the last pull request that was revisited, and then starts over.
        let last_revisited: u32 = previous.cursor.parse().unwrap_or(0);
        revisits.sort_by_key(|&number| (number <= last_revisited, number));
        revisits.truncate(REVISITS_PER_SYNC);
        versions.extend(revisits.iter().map(|&number| (number, ALWAYS_STALE.to_owned())));
        Ok(SyncState { versions, cursor: revisits.last().map(u32::to_string).unwrap_or_default() })
    }

    async fn pull_request_comments(&self, number: u32) -> Result<Option<PullRequestComments>, Error> {
        let number = number.to_string();
        let Some(pull) = self.api.get::<SyncedPullRequest>(&["pulls", &number], &[]).await? else { return Ok(None) };
        let reviews: Vec<Review> = self.api.get_all(&["pulls", &number, "reviews"], &[FULL_PAGES]).await?;

        let mut comments = Vec::new();
        let mut thread_keys = Vec::new();
        for review in reviews.iter().filter(|review| !review.is_pending() && review.comments_count != Some(0)) {
            let path = ["pulls", &number, "reviews", &review.id.to_string(), "comments"];
            // Each row is parsed on its own, so that one that cannot be read costs no other.
            for row in self.api.get_page::<Box<RawValue>>(&path, &[]).await?.items {
                match line_comment(&row, review) {
                    Ok((comment, key)) => {
                        comments.push(Ok(comment));
                        thread_keys.push(key);
                    }
                    Err(cause) => comments.push(Err(cause)),
                }
            }
        }
        threads::link_replies(comments.iter_mut().flatten().map(|line| &mut line.comment).zip(thread_keys));

        let version = version(&pull.state, pull.review_comments, pull.updated_at.as_deref());
        Ok(Some(pull.with_comments(version, comments)))
    }

    async fn access(&self, login: &str) -> Result<Access, Error> {
        if self.may_write(login).await? {
            return Ok(Access::Write);
        }
        // Only an administrator may ask for a person's permission. Anyone may ask who can be requested to review.
        let members = self.api.get_page::<User>(&["reviewers"], &[]).await?.items;
        if members.iter().any(|member| member.login == login) {
            return Ok(Access::ReadOnlyMember);
        }
        let repository: Option<RepositoryDetails> = self.api.get(&[], &[]).await?;
        Ok(if repository.is_some_and(|repository| repository.private) { Access::Unknown } else { Access::Visitor })
    }
}

fn line_comment(json: &RawValue, review: &Review) -> Result<(LineComment, Option<ThreadKey>), String> {
    let row = CommentRow::parse(json.get())?;
    let comment = row.to_comment()?;
    let key = ThreadKey::new(&row, &comment);
    let details: CommentDetails = json::parse(json.get()).map_err(|error| error.to_string())?;
    let line = LineComment {
        commit: review.commit_id.clone(),
        path: comment.path.clone(),
        lines: details.position..=details.position,
        marker: last_marker(&comment),
        details: LineCommentDetails {
            old_line: details.original_position,
            resolved_by: details.resolver.map(|user| user.login),
            ..LineCommentDetails::default()
        },
        comment,
    };
    Ok((line, key))
}
