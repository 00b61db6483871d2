//! The objects of Gitea's API that GitHub does not share. The others are in [`crate::github_like::payloads`].
//!
//! Gitea writes an absent object, and often an empty list or map, as null.

use std::collections::HashMap;

use serde::Deserialize;

use crate::github_like::payloads::User;

/// What the list of all pull requests is read for.
#[derive(Deserialize)]
pub(super) struct ListedPullRequest {
    pub(super) number: u32,
    pub(super) state: String,
    /// Gitea leaves this field out if it is zero.
    #[serde(default)]
    pub(super) review_comments: u32,
    pub(super) updated_at: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct ServerVersion {
    pub(super) version: String,
}

#[derive(Deserialize)]
pub(super) struct RepositoryDetails {
    pub(super) private: bool,
}

#[derive(Deserialize)]
pub(super) struct CombinedStatus {
    pub(super) statuses: Option<Vec<CommitStatus>>,
}

#[derive(Deserialize)]
pub(super) struct CommitStatus {
    pub(super) context: String,
    pub(super) status: String,
}

/// A review, as the holder of line comments.
#[derive(Deserialize)]
pub(super) struct Review {
    pub(super) id: u64,
    state: String,
    /// A request for a team's review has no user.
    pub(super) user: Option<User>,
    pub(super) commit_id: String,
    pub(super) comments_count: Option<u32>,
}

impl Review {
    /// Returns whether the review is still being written, so that only its author sees it.
    pub(super) fn is_pending(&self) -> bool {
        self.state == "PENDING"
    }
}

#[derive(Deserialize)]
pub(super) struct PendingComment {
    pub(super) body: String,
}

/// What a sync needs of a review comment besides the fields of a [`CommentRow`](crate::row::CommentRow).
#[derive(Deserialize)]
pub(super) struct CommentDetails {
    /// The line in the new file, or zero.
    pub(super) position: u32,
    /// The line in the old file, or zero.
    pub(super) original_position: u32,
    pub(super) resolver: Option<User>,
}

#[derive(Deserialize)]
pub(super) struct Team {
    pub(super) id: u64,
    /// The team's access level for each part of a repository.
    units_map: Option<HashMap<String, String>>,
}

impl Team {
    pub(super) fn may_write_code(&self) -> bool {
        self.units_map.as_ref().and_then(|units| units.get("repo.code")).is_some_and(|level| allows_writing(level))
    }
}

pub(super) fn allows_writing(access_level: &str) -> bool {
    matches!(access_level, "write" | "admin" | "owner")
}
